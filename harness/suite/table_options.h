// A suite's "table" key, which docs/data-files.md describes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/suite/suite.h"
#include "harness/table/row_layout.h"

namespace assay {

struct TableOptions {
  std::optional<std::string> sheet;
  std::optional<std::string> split;
  std::optional<std::string> encoding;  // guessed by default
  bool has_header = true;
  RowLayout layout;
  std::vector<Example> left_out;  // their near copies are no cases
  std::optional<std::size_t> sample;
  std::uint64_t seed = 0;
};

// `suite` gives the examples and the default seed. Throws an InputError that starts with `where`.
TableOptions read_table_options(const Json& json, const std::string& where, const Suite& suite);

// Those that say how the rows are read, and not which are kept.
Json reading_to_json(const TableOptions& options);

// As `init` writes them, with the examples left out.
Json table_options_to_json(const TableOptions& options);

}  // namespace assay
