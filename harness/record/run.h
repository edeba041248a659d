// A run folder, read into memory. docs/run-folder.md describes the files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "harness/record/row.h"
#include "harness/record/run_record.h"
#include "harness/suite/suite.h"

namespace assay {

inline constexpr std::string_view kRecordFile = "run.json";
inline constexpr std::string_view kSuiteFile = "suite.json";
inline constexpr std::string_view kRowsFile = "rows.jsonl";
inline constexpr std::string_view kSummaryFile = "summary.json";
inline constexpr std::string_view kHashListFile = "SHA256SUMS";
inline constexpr std::string_view kSignatureFile = "SHA256SUMS.sig";

struct Run {
  std::filesystem::path folder;
  RunRecord record;
  Suite suite;
  std::vector<Row> rows;  // without those of levels of load
  LoadRows load_rows;
  bool sealed = false;

  // Of the bytes that were read.
  std::string record_sha256;
  std::string suite_sha256;
  std::string rows_sha256;

  // The length of rows.jsonl without a torn last line, which only an unsealed run may have.
  std::size_t whole_row_bytes = 0;
};

// Checks the form of each file, and no hash: that is the audit's job. Every failure is an InputError that
// names the file.
Run read_run(const std::filesystem::path& folder);

// Those of levels too.
std::size_t count_rows(const Run& run);

// run.json alone.
RunRecord read_run_record(const std::filesystem::path& folder);

bool is_sealed(const std::filesystem::path& folder);

// <root>/final or <root>/exploratory.
std::filesystem::path runs_folder(const std::filesystem::path& root, bool is_final);

// Every folder two levels below runs_folder, sorted, hidden ones left out.
std::vector<std::filesystem::path> list_runs(const std::filesystem::path& root, bool is_final);

// Exploratory and final together, oldest first.
std::vector<std::filesystem::path> runs_by_age(const std::filesystem::path& root);

// `run` is a run's folder, a unique prefix of the name of one under `root`, or "latest". Throws InputError
// if it is none of these.
std::filesystem::path find_run(const std::string& run, const std::filesystem::path& root);

// Each once, in their order.
std::vector<std::filesystem::path> find_runs(const std::vector<std::string>& runs,
                                             const std::filesystem::path& root);

}  // namespace assay
