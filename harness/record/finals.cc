#include "harness/record/finals.h"

#include <sys/file.h>

#include <algorithm>
#include <set>
#include <system_error>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/plain_files.h"
#include "harness/provenance/model_files.h"
#include "harness/record/run.h"

namespace assay {
namespace {

bool same_weights(const ModelRecord& a, const ModelRecord& b) {
  const std::set<std::string> weights = weight_hashes(a.files);
  return !weights.empty() && weights == weight_hashes(b.files);
}

bool same_name(const ModelRecord& a, const ModelRecord& b) {
  return a.name == b.name && a.revision == b.revision;
}

bool same_key_but_for_model(const RunRecord& a, const RunRecord& b) {
  return a.suite.name == b.suite.name && a.label == b.label &&
         final_key_of(a.settings) == final_key_of(b.settings);
}

}  // namespace

bool same_model(const RunRecord& a, const RunRecord& b) {
  // A folder's name says nothing of its weights. A server's are a conversion, with hashes of their own.
  const bool loaded_both =
      a.runner && b.runner && !weight_hashes(a.model.files).empty() && !weight_hashes(b.model.files).empty();
  // A run that goes by its server's name has the model that it was given in its settings.
  const bool given_the_same = a.settings.model != kModelPlaceholder && a.settings.model == b.settings.model;
  return given_the_same || same_weights(a.model, b.model) ||
         (same_name(a.model, b.model) && (a.model.revision || !loaded_both));
}

bool same_final_key(const RunRecord& a, const RunRecord& b) {
  const bool by_version_1 = a.format_version == 1 && b.format_version == 1;
  if (!by_version_1 && a.settings.concurrency != b.settings.concurrency) return false;
  if (a.load.has_value() != b.load.has_value()) return false;
  if (a.suite.shipped && b.suite.shipped && a.suite.shipped != b.suite.shipped) return false;
  // By name as well, since the tables could not tell two such runs apart.
  return (same_name(a.model, b.model) || same_weights(a.model, b.model)) && same_key_but_for_model(a, b);
}

const RunRecord* find_successor(const RunRecord& run, std::span<const RunRecord> finals) {
  const auto found = std::ranges::find_if(finals, [&](const RunRecord& other) {
    return other.supersedes && other.name != run.name && same_final_key(other, run) &&
           std::ranges::find(other.supersedes->runs, run.name) != other.supersedes->runs.end();
  });
  return found == finals.end() ? nullptr : &*found;
}

std::optional<std::string> shortfall_for_final(const SuiteRecord& asked, const Suite& as_run) {
  if (as_run.cases.size() < asked.cases)
    return fmt::format("has {} of its {} cases", as_run.cases.size(), asked.cases);
  if (as_run.repeats() < asked.repeats)
    return fmt::format("has {} of its {} repeats", as_run.repeats(), asked.repeats);
  if (as_run.warmups() < asked.warmups)
    return fmt::format("has {} of its {} warm-ups", as_run.warmups(), asked.warmups);
  return std::nullopt;
}

std::vector<std::string> current_rivals(const fs::path& root, const RunRecord& record) {
  std::vector<RunRecord> finals;
  for (const fs::path& folder : list_runs(root, true)) {
    if (folder.parent_path().filename() == record.suite.name) finals.push_back(read_run_record(folder));
  }
  std::vector<std::string> rivals;
  for (const RunRecord& other : finals) {
    if (same_final_key(other, record) && find_successor(other, finals) == nullptr)
      rivals.push_back(other.name);
  }
  return rivals;
}

RunWriter create_final_run(const fs::path& root, RunRecord& record, const Suite& suite,
                           const std::optional<std::string>& supersede_reason) {
  if (supersede_reason && current_rivals(root, record).empty()) {
    throw InputError("there is no final run with these settings to supersede; leave --supersede out");
  }
  // Held until the folder exists, so that of two runs that start together one sees the other.
  const Descriptor lock = open_for_reading(make_runs_folder(root, true));
  ::flock(lock.get(), LOCK_EX);

  std::vector<std::string> rivals = current_rivals(root, record);
  if (supersede_reason) {
    record.supersedes = {std::move(rivals), *supersede_reason};
  } else if (!rivals.empty()) {
    const fs::path rival = runs_folder(root, true) / record.suite.name / rivals.front();
    throw InputError(
        "{} is already the final run for these settings{}; to replace it, give --supersede REASON",
        rival.string(), is_sealed(rival) ? "" : " (it is unfinished, and --resume continues it)");
  }
  return RunWriter::create(root, record, suite);
}

std::optional<Place> place_of(const fs::path& folder) {
  fs::path whole = fs::absolute(folder).lexically_normal();
  if (!whole.has_filename()) whole = whole.parent_path();
  const fs::path kind = whole.parent_path().parent_path().filename();
  if (kind != "final" && kind != "exploratory") return std::nullopt;
  return Place{kind == "final", whole};
}

std::vector<RunRecord> read_finals_at(const Place& place) {
  std::vector<RunRecord> finals;
  if (!place.is_final) return finals;
  std::error_code error;
  std::vector<fs::path> folders(fs::directory_iterator(place.folder.parent_path(), error),
                                fs::directory_iterator{});
  std::ranges::sort(folders);
  for (const fs::path& folder : folders) {
    if (folder.filename().string().starts_with('.') || !is_plain_folder(folder)) continue;
    try {
      if (RunRecord record = read_run_record(folder); record.is_final) finals.push_back(std::move(record));
    } catch (const InputError&) {
      continue;  // its own audit says why
    }
  }
  return finals;
}

}  // namespace assay
