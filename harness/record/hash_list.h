// SHA256SUMS: the hash of every other file of a run, as `sha256sum -c` reads them.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "harness/record/run.h"

namespace assay {

inline constexpr std::array kHashedFiles = {kRowsFile, kRecordFile, kSuiteFile, kSummaryFile};

using HashList = std::map<std::string, std::string, std::less<>>;  // SHA-256 by file name

std::string hash_list_text(const HashList& hashes);

struct ParsedHashList {
  HashList hashes;                  // of the good lines
  std::vector<std::string> faults;  // one for each other line, as in "line 3 lists run.json again"
};

// Takes only what hash_list_text writes, in any order. Nothing hashes this file, so a second spelling of a
// line would be a change that goes unseen.
ParsedHashList parse_hash_list(std::string_view text);

}  // namespace assay
