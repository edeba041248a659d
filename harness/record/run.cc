#include "harness/record/run.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/plain_files.h"
#include "harness/base/strings.h"
#include "harness/provenance/sha256.h"
#include "harness/record/rows_file.h"
#include "harness/suite/case_media.h"
#include "harness/suite/suite.h"
#include "harness/suite/suite_file.h"

namespace assay {
namespace {

RunRecord parse_record(std::string_view text, const fs::path& file) {
  return read_record(parse_json(text, file.string()), file.string());
}

// A stranger's suite.json could name any file of the reader's.
void point_at_copies(Suite& suite, const fs::path& folder) {
  for (Case& item : suite.cases) {
    for (MediaSource& source : item.media) {
      if (!source.path.empty() && !hash_in_copy_path(source.path)) {
        throw InputError(R"({}: case "{}": "{}" is not one of the run's copies in {}/)",
                         (folder / kSuiteFile).string(), item.id, abbreviate(source.path, 100), kMediaFolder);
      }
      source.folder = folder;
    }
  }
}

std::vector<fs::path> visible_folders(const fs::path& parent) {
  std::vector<fs::path> folders;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, error)) {
    if (entry.is_directory(error) && !entry.path().filename().string().starts_with('.')) {
      folders.push_back(entry.path());
    }
  }
  std::ranges::sort(folders);
  return folders;
}

}  // namespace

bool is_sealed(const fs::path& folder) { return is_present(folder / kHashListFile); }

RunRecord read_run_record(const fs::path& folder) {
  return parse_record(read_plain_file(folder / kRecordFile), folder / kRecordFile);
}

Run read_run(const fs::path& folder) {
  Run run{.folder = folder};
  run.sealed = is_sealed(folder);
  const std::string record = read_plain_file(folder / kRecordFile);
  run.record_sha256 = sha256(record);
  run.record = parse_record(record, folder / kRecordFile);

  const std::string suite_file = folder / kSuiteFile;
  const std::string suite = read_plain_file(suite_file);
  run.suite_sha256 = sha256(suite);
  run.suite = read_inlined_suite(parse_json(suite, suite_file), suite_file);
  check_warmup_count(run.suite, suite_file);
  point_at_copies(run.suite, folder);

  if (run.record.load && run.record.settings.methods != run.suite.methods())
    throw InputError("{}: its methods are not those of {}", (folder / kRecordFile).string(), kSuiteFile);
  read_rows_file(run);
  if (run.record.format_version == 1) {
    run.suite.is_graded_as_version_1 = true;
    for (Row& row : run.rows) row.retry_ms_in_times = row.server ? row.server->retry_ms : 0;
  }
  return run;
}

std::size_t count_rows(const Run& run) {
  std::size_t count = run.rows.size();
  for (const auto& level : run.load_rows.by_level) count += level.size();
  return count;
}

fs::path runs_folder(const fs::path& root, bool is_final) {
  return (root / (is_final ? "final" : "exploratory")).lexically_normal();
}

std::vector<fs::path> list_runs(const fs::path& root, bool is_final) {
  std::vector<fs::path> runs;
  for (const fs::path& suite : visible_folders(runs_folder(root, is_final))) {
    // A link among the runs may have come with a stranger's, and could lead to any of the reader's own.
    std::ranges::copy_if(visible_folders(suite), std::back_inserter(runs), is_plain_folder);
  }
  return runs;
}

std::vector<fs::path> runs_by_age(const fs::path& root) {
  std::vector<std::tuple<std::string, fs::file_time_type, fs::path>> dated;
  for (const bool is_final : {false, true}) {
    for (const fs::path& folder : list_runs(root, is_final)) {
      // Within one second, suite.json tells: it is written once. A folder with no time in its name is first.
      const std::string name = folder.filename();
      const std::string time = name.substr(0, std::string_view("20260131-094500").size());
      const bool is_dated = time.find_first_not_of("0123456789-") == std::string::npos;
      std::error_code error;
      dated.emplace_back(is_dated ? time : "", fs::last_write_time(folder / kSuiteFile, error), folder);
    }
  }
  std::ranges::sort(dated);
  std::vector<fs::path> runs;
  runs.reserve(dated.size());
  for (const auto& entry : dated) runs.push_back(std::get<fs::path>(entry));
  return runs;
}

fs::path find_run(const std::string& run, const fs::path& root) {
  for (const fs::path& folder : {fs::path(run), root / run}) {
    std::error_code error;
    if (!run.empty() && fs::is_directory(folder, error)) {
      return folder.has_filename() ? folder : folder.parent_path();
    }
  }
  std::vector<fs::path> runs = runs_by_age(root);
  const auto name = [](const fs::path& folder) { return folder.filename().string(); };
  if (run == "latest" && !runs.empty()) return runs.back();

  const bool exact = std::ranges::find(runs, run, name) != runs.end();
  std::erase_if(runs, [&](const fs::path& folder) {
    return run.empty() || (exact ? name(folder) != run : !name(folder).starts_with(run));
  });
  if (runs.size() == 1) return runs.front();
  if (runs.empty()) throw InputError("\"{}\" is neither a run folder nor a run under {}", run, root.string());
  const std::vector<std::string> matches(runs.begin(), runs.end());
  throw InputError("\"{}\" could be any of {} runs: {}", run, runs.size(),
                   abbreviate(fmt::to_string(fmt::join(matches, ", ")), 600));
}

std::vector<fs::path> find_runs(const std::vector<std::string>& runs, const fs::path& root) {
  std::vector<fs::path> folders;
  std::set<fs::path> seen;
  for (const std::string& run : runs) {
    fs::path folder = find_run(run, root);
    if (seen.insert(fs::canonical(folder)).second) folders.push_back(std::move(folder));
  }
  return folders;
}

}  // namespace assay
