// The rules that keep an author from publishing the better of two runs.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/record/run_record.h"
#include "harness/record/run_writer.h"

namespace assay {

// Whether both runs loaded the same weight files, or name the same model and revision. Two folders of one
// name that runners loaded other weights from are two models.
bool same_model(const RunRecord& a, const RunRecord& b);

// Whether at most one of the two can be a current final run: the same suite, model, label, dtype,
// quantisation, attention, kernels, candidate encoding, prefix cache and concurrency. Two runs of format
// version 1 are judged by its key, which has no concurrency.
bool same_final_key(const RunRecord& a, const RunRecord& b);

// The one of `finals` that supersedes `run`, or null while `run` is current.
const RunRecord* find_successor(const RunRecord& run, std::span<const RunRecord> finals);

// How `as_run` falls short of what the suite asked for, as in "has 3 of its 12 cases", if it does.
std::optional<std::string> shortfall_for_final(const SuiteRecord& asked, const Suite& as_run);

// The names of the current final runs that have the same key as `record`.
std::vector<std::string> current_rivals(const fs::path& root, const RunRecord& record);

// RunWriter::create for a final run; also sets record.supersedes. Throws InputError if a current final run,
// finished or not, has the same key and there is no reason to supersede it, or if there is a reason and no
// such run.
RunWriter create_final_run(const fs::path& root, RunRecord& record, const Suite& suite,
                           const std::optional<std::string>& supersede_reason);

// Where a run's folder stands in a tree of runs: .../<final|exploratory>/<suite>/<name>
struct Place {
  bool is_final = false;
  fs::path folder;  // absolute
};

// Nothing for a folder anywhere else: that is a copy, of which no place is asked.
std::optional<Place> place_of(const fs::path& folder);

// The records of the final runs of its suite, its own too, by name; none unless it is under final/. Passes
// over links, hidden folders and records that cannot be read.
std::vector<RunRecord> read_finals_at(const Place& place);

}  // namespace assay
