#include "harness/audit/findings.h"

#include <fmt/format.h>

namespace assay {

void Findings::fail(std::string_view kind, const std::filesystem::path& file, std::string_view what) {
  ++failure_count_;
  if (++failures_[{file.parent_path().string(), std::string(kind)}] > kShownOfAKind) return;
  // A reader's message names its file already.
  const bool named = what.starts_with(file.string() + ':') || what.starts_with(file.string() + '/') ||
                     what.starts_with("cannot read ");
  shown_.failures.push_back(named ? std::string(what) : fmt::format("{}: {}", file.string(), what));
}

void Findings::note(std::string_view kind, const std::filesystem::path& file, std::string_view what) {
  if (++notes_[std::string(kind)] > kShownOfAKind) return;
  shown_.notes.push_back(fmt::format("{}: {}", file.string(), what));
}

CheckResult Findings::result() const {
  CheckResult all = shown_;
  for (const auto& [key, count] : failures_) {
    if (count <= kShownOfAKind) continue;
    all.failures.push_back(fmt::format("{}: more {}, {} in all", key.first, key.second, count));
  }
  for (const auto& [kind, count] : notes_) {
    if (count > kShownOfAKind) all.notes.push_back(fmt::format("more {}, {} in all", kind, count));
  }
  return all;
}

}  // namespace assay
