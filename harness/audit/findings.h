// Collects what an audit finds, without letting one fault that repeats bury the others.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "harness/base/check_result.h"

namespace assay {

// A message is "<file>: <what>". `kind` names faults of its sort in the plural, as in "wrong grades": past
// the first few of a kind, they are only counted.
class Findings {
 public:
  static constexpr std::size_t kShownOfAKind = 5;

  // Failures are bounded for each folder, so every run that fails is named.
  void fail(std::string_view kind, const std::filesystem::path& file, std::string_view what);
  void note(std::string_view kind, const std::filesystem::path& file, std::string_view what);

  std::size_t failure_count() const { return failure_count_; }
  CheckResult result() const;

 private:
  CheckResult shown_;
  std::size_t failure_count_ = 0;
  std::map<std::pair<std::string, std::string>, std::size_t> failures_;  // by folder and kind
  std::map<std::string, std::size_t> notes_;                             // by kind
};

}  // namespace assay
