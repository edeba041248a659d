#include "harness/audit/file_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "harness/audit/stored_text.h"
#include "harness/base/plain_files.h"
#include "harness/base/strings.h"
#include "harness/provenance/sha256.h"
#include "harness/record/media_copies.h"
#include "harness/suite/case_media.h"

namespace assay {
namespace {

std::vector<fs::path> entries_of(const fs::path& folder, Findings& findings) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    entries.push_back(entry.path());
  }
  if (error) findings.fail("unreadable files", folder, "cannot be read: " + error.message());
  std::ranges::sort(entries);
  return entries;
}

bool is_hashed(std::string_view name) { return std::ranges::count(kHashedFiles, name) > 0; }

// What file managers drop into any folder that they show.
bool is_desktop_litter(const fs::path& path) {
  const std::string name = path.filename();
  return is_plain_file(path) && (name == ".DS_Store" || name == "Thumbs.db" || name == "desktop.ini" ||
                                 name == ".directory" || name.starts_with("._"));
}

// True if `path` is no part of the record and harmless.
bool note_if_leftover(const fs::path& path, Findings& findings) {
  const std::string name = path.filename();
  // A new run leaves its staging folder before its first row.
  std::error_code error;
  const bool holds_rows =
      is_plain_folder(path) && is_plain_file(path / kRowsFile) && fs::file_size(path / kRowsFile, error) > 0;
  if (name.starts_with('.') && name.ends_with(".partial") && !holds_rows) {
    findings.note("leftovers", path, "left by a write that was cut off; it can be deleted");
  } else if (is_desktop_litter(path)) {
    findings.note("leftovers", path, "a file manager's own file, and no part of the record");
  } else {
    return false;
  }
  return true;
}

bool holds_a_run(const fs::path& folder) {
  std::error_code error;
  const fs::recursive_directory_iterator entries(folder, fs::directory_options::skip_permission_denied,
                                                 error);
  return std::any_of(fs::begin(entries), fs::end(entries),
                     [](const fs::directory_entry& entry) { return entry.path().filename() == kRecordFile; });
}

std::vector<fs::path> survey_folders(const fs::path& parent, Findings& findings) {
  std::vector<fs::path> folders;
  for (const fs::path& path : entries_of(parent, findings)) {
    std::error_code error;
    if (note_if_leftover(path, findings) || !fs::is_directory(path, error)) continue;
    if (fs::is_symlink(path, error)) {
      findings.fail("links", path, "is a link to a folder, and an audit follows none; put the folder here");
    } else if (!path.filename().string().starts_with('.')) {
      folders.push_back(path);
    } else if (holds_a_run(path)) {
      findings.fail("misplaced runs", path, "holds a run under a hidden name, where no command sees it");
    }
  }
  return folders;
}

// Fails all that is in the subfolder `name` and neither is, nor leads to, a file that is due.
void check_for_strays(const fs::path& run, const std::string& name, const HashList& due, Findings& findings) {
  const auto next = due.lower_bound(name + "/");
  if (next == due.end() || !next->first.starts_with(name + "/") || !is_plain_folder(run / name)) {
    if (due.contains(name) || note_if_leftover(run / name, findings)) return;
    findings.fail("extra files", run / name, "is no file of a run; keep it somewhere else");
    return;
  }
  for (const fs::path& path : entries_of(run / name, findings)) {
    check_for_strays(run, fmt::format("{}/{}", name, path.filename().string()), due, findings);
  }
}

void check_listed_media(const fs::path& list_file, const HashList& listed, const HashList& due,
                        Findings& findings) {
  for (const auto& [name, hash] : due) {
    if (const auto found = listed.find(name); found == listed.end()) {
      findings.fail("unlisted files", list_file, fmt::format("does not list {}", name));
    } else if (found->second != hash) {
      findings.fail("changed files", list_file, fmt::format("gives {} a hash that is not its own", name));
    }
  }
}

}  // namespace

std::vector<fs::path> survey_runs(const fs::path& root, bool is_final, Findings& findings) {
  std::vector<fs::path> runs;
  if (!is_present(runs_folder(root, is_final))) return runs;
  for (const fs::path& suite : survey_folders(runs_folder(root, is_final), findings)) {
    if (is_present(suite / kRecordFile)) {
      findings.fail("misplaced runs", suite / kRecordFile,
                    "a run belongs one level down, in a folder with its suite's name");
    }
    std::ranges::copy(survey_folders(suite, findings), std::back_inserter(runs));
  }
  return runs;
}

bool check_listing(const fs::path& folder, Findings& findings) {
  for (const fs::path& path : entries_of(folder, findings)) {
    const std::string name = path.filename();
    if (is_hashed(name) || name == kHashListFile || name == kSignatureFile) {
      if (!is_plain_file(path)) findings.fail("links", path, "is not a plain file, so it was not opened");
    } else if (name == kMediaFolder && is_plain_folder(path)) {
      continue;  // check_media looks inside
    } else if (!note_if_leftover(path, findings)) {
      findings.fail("extra files", path, "is no file of a run; keep it somewhere else");
    }
  }
  for (const std::string_view name : kHashedFiles) {
    if (!is_present(folder / name) && (name != kSummaryFile || is_sealed(folder))) {
      findings.fail("missing files", folder / name, "is missing");
    }
  }
  return is_plain_file(folder / kRecordFile) && is_plain_file(folder / kSuiteFile) &&
         is_plain_file(folder / kRowsFile);
}

HashList check_media(const Run& run, Findings& findings) {
  MediaCopies copies = check_media_copies(run);
  for (const MediaFault& fault : copies.faults) findings.fail("damaged media", fault.path, fault.what);
  if (is_plain_folder(run.folder / kMediaFolder)) {
    check_for_strays(run.folder, std::string(kMediaFolder), copies.due, findings);
  }
  return std::move(copies.due);
}

bool check_hashes(const fs::path& folder, const HashList& known, const std::optional<HashList>& media,
                  Findings& findings) {
  const fs::path list_file = folder / kHashListFile;
  const std::optional<std::string> text = read_plain_file(list_file, findings);
  if (!text) return true;
  const ParsedHashList list = parse_hash_list(with_unix_line_ends(*text));
  const bool list_converted = text->find("\r\n") != std::string::npos;
  if (list_converted) findings.fail("converted files", list_file, kLineEndsConverted);
  for (const std::string& fault : list.faults) findings.fail("malformed lines", list_file, fault);
  for (const auto& [name, hash] : list.hashes) {
    if (is_hashed(name) || (media ? media->contains(name) : fs::path(name).begin()->string() == kMediaFolder))
      continue;
    findings.fail("extra files", list_file,
                  fmt::format("lists \"{}\", which is no file of a run", abbreviate(name, 80)));
  }
  if (media) check_listed_media(list_file, list.hashes, *media, findings);

  bool converted = false;
  for (const std::string_view name : kHashedFiles) {
    const auto listed = list.hashes.find(name);
    if (listed == list.hashes.end()) {
      findings.fail("unlisted files", list_file, fmt::format("does not list {}", name));
      continue;
    }
    if (const auto read = known.find(name); read != known.end() && read->second == listed->second) continue;
    const std::optional<std::string> bytes = read_plain_file(folder / name, findings);
    if (!bytes || sha256(*bytes) == listed->second) continue;
    if (sha256(with_unix_line_ends(*bytes)) == listed->second) {
      findings.fail("converted files", folder / name, kLineEndsConverted);
      converted = true;
    } else {
      findings.fail("changed files", folder / name,
                    "changed after the run was sealed: its hash is not the one in SHA256SUMS");
    }
  }
  return !converted;
}

}  // namespace assay
