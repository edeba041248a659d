#include "harness/suite/suite.h"

#include <algorithm>
#include <set>

#include "harness/base/errors.h"
#include "harness/base/limits.h"
#include "harness/base/strings.h"

namespace assay {

void select_cases(Suite& suite, const std::vector<std::string>& ids, std::optional<int> limit) {
  if (!ids.empty()) {
    std::vector<std::string> known;
    known.reserve(suite.cases.size());
    for (const Case& item : suite.cases) known.push_back(item.id);
    for (const std::string& id : ids) {
      if (std::ranges::find(known, id) == known.end()) {
        throw InputError(R"(the suite "{}" has no case "{}"{})", suite.name, id,
                         suggestion_or_list(id, known));
      }
    }
    const std::set<std::string> wanted(ids.begin(), ids.end());
    std::erase_if(suite.cases, [&](const Case& item) { return !wanted.contains(item.id); });
  }
  if (limit) suite.cases.resize(std::min(suite.cases.size(), static_cast<std::size_t>(*limit)));
}

void check_folder_name(std::string_view name, std::string_view what) {
  constexpr std::size_t kMaxBytes = 120;
  const bool plain = std::ranges::none_of(name, [](char c) {
    return c == '/' || c == '\\' || c == '\x7F' || static_cast<unsigned char>(c) < ' ';
  });
  if (name.empty() || name.size() > kMaxBytes || name.starts_with('.') || !plain) {
    throw InputError("{} {} names a folder, so it needs 1 to {} bytes, no slash and no leading dot", what,
                     abbreviate(dump_compact(name), kMaxBytes), kMaxBytes);
  }
}

void check_case_count(std::size_t count, std::string_view where) {
  if (count <= kMaxCases) return;
  throw InputError("{}: there are more than {} cases, the limit for a suite; split it, or take a sample",
                   where, kMaxCases);
}

void check_warmup_count(const Suite& suite, std::string_view where) {
  const std::size_t count = suite.methods().size() * (suite.warm_every_case ? suite.cases.size() : 1) *
                            static_cast<std::size_t>(suite.warmups());
  if (count <= kMaxWarmupRequests) return;
  throw InputError(R"({}: it asks for {} warm-ups in all, and the limit is {}; lower "warmups")", where,
                   count, kMaxWarmupRequests);
}

}  // namespace assay
