// The files that `assay tables` publishes in final/.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/analysis/final_tables.h"

namespace assay {

// Raise it with any change to the bytes that the same runs give, or published tables will fail their audit.
inline constexpr int kTablesVersion = 6;
inline constexpr std::string_view kMarkdownVersionLead = "Tables version ";

inline constexpr std::string_view kMarkdownTablesFile = "TABLES.md";
inline constexpr std::string_view kCsvTablesFile = "tables.csv";
inline constexpr std::string_view kComparisonsFile = "comparisons.json";
inline constexpr std::array kTableFiles = {kMarkdownTablesFile, kCsvTablesFile, kComparisonsFile};

struct TableFile {
  std::string_view name;
  std::string text;
};

// In the order of kTableFiles; none if there is no current run.
std::vector<TableFile> table_files(const FinalTables& tables);

// The text of TABLES.md.
std::string tables_markdown(const FinalTables& tables);

// The version that the text of the file `name` gives for itself, if any.
std::optional<int> stated_tables_version(std::string_view name, std::string_view text);

}  // namespace assay
