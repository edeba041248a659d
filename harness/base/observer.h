#pragma once

#include <cstdint>
#include <string_view>

namespace assay {

// Told how a run is getting on, never during a timed stretch. This one ignores everything.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  virtual void status(std::string_view /*message*/) {}
  virtual void warning(std::string_view /*message*/) {}
  virtual void downloaded(std::string_view /*file*/, std::uint64_t /*done*/, std::uint64_t /*total*/) {}
  // `activity` is "warming up" or "measuring".
  virtual void progressed(std::string_view /*activity*/, std::size_t /*done*/, std::size_t /*total*/) {}
};

}  // namespace assay
