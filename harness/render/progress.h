// Progress and messages on stderr: a bar on a terminal, and otherwise a line for each quarter.
#pragma once

#include <memory>
#include <string>

#include "harness/base/observer.h"
#include "harness/base/stopwatch.h"

namespace indicators {
class ProgressBar;
}

namespace assay {

class ConsoleProgress final : public Observer {
 public:
  ConsoleProgress();
  ~ConsoleProgress() override;

  void status(std::string_view message) override;
  void warning(std::string_view message) override;
  void downloaded(std::string_view file, std::uint64_t done, std::uint64_t total) override;
  void progressed(std::string_view activity, std::size_t done, std::size_t total) override;

 private:
  void show(std::string_view activity, std::uint64_t done, std::uint64_t total, std::string_view unit);
  void erase_bar();

  bool on_terminal_;
  std::string activity_;
  std::uint64_t quarter_ = 0;
  Stopwatch since_drawn_;
  std::unique_ptr<indicators::ProgressBar> bar_;
};

}  // namespace assay
