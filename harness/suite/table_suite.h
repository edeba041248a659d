// Drafts a suite from a table of labelled texts, as docs/data-files.md describes. Writes nothing.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/json.h"
#include "harness/table/column_profile.h"

namespace assay {

struct DraftOptions {
  std::filesystem::path table;
  std::filesystem::path suite;  // where it will be written
  std::optional<std::string> sheet;
  std::optional<std::string> split;
  std::optional<std::string> encoding;
  bool has_header = true;
  std::vector<std::string> text_columns;  // inferred if empty, as are the fields
  std::vector<std::string> fields;
  std::vector<std::string> multi_label;  // fields whose cells are lists, however they look
  std::vector<std::string> keep_odd;     // fields whose odd cells are labels of their own
  std::optional<std::string> id_column;
  bool has_ids = true;
  std::optional<std::filesystem::path> schema;  // inferred if absent
  std::optional<std::filesystem::path> names;
  std::optional<std::filesystem::path> descriptions;
  std::optional<std::filesystem::path> pool;  // with a sample, by default the rest of the table
  std::optional<std::string> pool_split;
  std::size_t nearest = 0;
  std::size_t examples = 0;
  std::optional<std::size_t> sample;
  std::uint64_t seed = 42;
};

struct SuiteDraft {
  Json suite = Json::object();
  TableForm form = TableForm::kDelimited;
  std::optional<char> separator;
  std::optional<std::string> encoding;
  std::optional<std::string> encoding_sample;  // a few words to check a guessed encoding by
  std::optional<std::string> sheet;
  std::optional<std::string> split;
  std::size_t header_row = 0;  // 0 if no row holds headings
  std::string row_word;
  std::size_t rows = 0;
  std::size_t cases = 0;
  std::size_t pool_rows = 0;
  std::vector<ColumnProfile> texts;
  std::string text_reason;
  std::optional<std::string> id_column;  // its label
  RowLayout layout;
  std::vector<ColumnProfile> fields;   // none with a given schema
  std::vector<ColumnProfile> answers;  // the columns that a given schema takes
  std::vector<ColumnProfile> ignored;  // each with its `doubt`
  std::vector<std::size_t> example_rows;
  std::vector<std::string> warnings;
};

// Throws an InputError for whatever a run would refuse, and names the flag to give where it cannot tell.
SuiteDraft draft_suite(const DraftOptions& options);

}  // namespace assay
