// Whether what is published follows from the raw rows. docs/publishing.md lists the checks. Nothing that a
// record names is executed, and nothing is downloaded or changed.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/check_result.h"

namespace assay {

struct AuditOptions {
  std::filesystem::path root;
  std::vector<std::filesystem::path> runs;       // if empty: all under `root`, and the tables
  std::optional<std::filesystem::path> home;     // the checkout, with its manifests/
  std::optional<std::string> model;              // what every run must have loaded
  std::optional<std::filesystem::path> signers;  // one of whom must have signed each run
  bool strict = false;                           // other source than the checkout's is a failure
};

struct AuditReport {
  CheckResult checked;
  std::size_t runs = 0;
  std::size_t rows = 0;
  std::size_t runs_with_weights = 0;             // those whose weights were at hand
  std::map<std::string, std::size_t> signed_by;  // how many runs each of the signers signed
  bool tables = false;                           // whether they were recomputed and compared
};

// Throws InputError only for bad options, never for a damaged run.
AuditReport audit(const AuditOptions& options);

// "audit passed: ..." with what was checked.
std::string closing_line(const AuditReport& report);

}  // namespace assay
