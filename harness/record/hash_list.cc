#include "harness/record/hash_list.h"

#include <fmt/format.h>

#include "harness/base/strings.h"

namespace assay {
namespace {

constexpr std::size_t kDigits = 64;
constexpr std::string_view kGap = "  ";

bool is_well_formed(std::string_view line) {
  return line.find_first_not_of("0123456789abcdef") == kDigits && line.substr(kDigits).starts_with(kGap) &&
         line.size() > kDigits + kGap.size();
}

}  // namespace

std::string hash_list_text(const HashList& hashes) {
  std::string text;
  for (const auto& [name, hash] : hashes) text += fmt::format("{}{}{}\n", hash, kGap, name);
  return text;
}

ParsedHashList parse_hash_list(std::string_view text) {
  ParsedHashList list;
  const std::vector<std::string_view> lines = split(text, '\n');
  for (std::size_t i = 0; i + 1 < lines.size(); ++i) {
    if (!is_well_formed(lines[i])) {
      list.faults.push_back(fmt::format("line {} is not a SHA-256, two spaces and a file name", i + 1));
    } else if (const std::string_view name = lines[i].substr(kDigits + kGap.size());
               !list.hashes.emplace(name, lines[i].substr(0, kDigits)).second) {
      list.faults.push_back(fmt::format("line {} lists {} again", i + 1, abbreviate(name, 80)));
    }
  }
  if (!lines.back().empty()) list.faults.push_back(fmt::format("line {} is cut short", lines.size()));
  return list;
}

}  // namespace assay
