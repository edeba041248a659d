// Drafts a suite from a table of labelled texts, as docs/your-own-data.md describes. Writes nothing.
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
  std::optional<std::string> text_column;
  std::optional<std::string> encoding;
  std::vector<std::string> fields;    // inferred if empty
  std::vector<std::string> keep_odd;  // fields whose odd cells are labels of their own
  std::size_t examples = 0;
  std::optional<std::size_t> sample;
  std::uint64_t seed = 42;
};

struct SuiteDraft {
  Json suite = Json::object();
  std::optional<char> separator;
  std::optional<std::string> encoding;
  std::optional<std::string> encoding_sample;  // a few words to check a guessed encoding by
  std::optional<std::string> sheet;
  std::size_t header_row = 0;
  std::size_t rows = 0;
  std::size_t cases = 0;
  ColumnProfile text;
  std::string text_reason;
  std::optional<std::size_t> id_column;
  std::vector<ColumnProfile> fields;
  std::vector<ColumnProfile> ignored;  // each with its `doubt`
  std::vector<std::size_t> example_rows;
  std::vector<std::string> warnings;
};

// Throws an InputError for whatever a run would refuse, and names the flag to give where it cannot tell.
SuiteDraft draft_suite(const DraftOptions& options);

}  // namespace assay
