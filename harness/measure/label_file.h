// `decide --input`: a file of texts, answered into a CSV file.
#pragma once

#include <filesystem>
#include <optional>

#include "harness/measure/decide.h"
#include "harness/suite/table_suite.h"

namespace assay {

struct LabelJob {
  DraftOptions input;  // the file, and what init's flags say of how to read it
  std::filesystem::path out;
  std::optional<double> least_confidence;
};

// Of the rows that this start answered; the first two are of the whole file.
struct LabelCounts {
  std::size_t rows = 0;
  std::size_t kept = 0;  // from a start that was stopped
  std::size_t without_text = 0;
  std::size_t failed = 0;
  std::size_t invalid = 0;
  std::size_t unsure = 0;  // with a field under the least confidence
};

// The input's rows in their order, each with its answer. Finished rows outlive any stop, and the same job
// goes on after them.
LabelCounts label_file(Suite question, const LabelJob& job, const RouteSpec& route, Observer& observer);

}  // namespace assay
