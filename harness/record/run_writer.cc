#include "harness/record/run_writer.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/limits.h"
#include "harness/base/plain_files.h"
#include "harness/provenance/sha256.h"
#include "harness/suite/case_media.h"
#include "harness/suite/suite.h"
#include "harness/suite/suite_file.h"

namespace assay {
namespace {

// A killed process loses no row. This bounds what a power cut can lose, without a sync for every request.
constexpr double kSyncIntervalMs = 10'000;

void sync(const Descriptor& file, const fs::path& path) {
  if (::fsync(file.get()) != 0) fail_to_write(path, system_error_text());
}

void write_suite(const fs::path& folder, const Suite& suite) {
  std::optional<Suite> with_copies;
  if (has_media(suite)) copy_media(with_copies.emplace(suite), folder);
  const std::string text = suite_to_text(with_copies ? *with_copies : suite);
  if (text.size() > kMaxFileBytes) {
    throw InputError(
        "with its cases inlined the suite takes more than {}, the limit for a run's {}; split it",
        size_text(kMaxFileBytes), kSuiteFile);
  }
  write_file_atomically(folder / kSuiteFile, text);
}

// False if the name is taken. A run folder is never empty, so the rename cannot replace one.
bool move_into_place(const fs::path& staged, const fs::path& folder) {
  if (::rename(staged.c_str(), folder.c_str()) == 0) return true;
  if (errno == EEXIST || errno == ENOTEMPTY || errno == ENOTDIR) return false;
  throw EnvironmentError("cannot make the folder {}: {}", folder.string(), system_error_text());
}

}  // namespace

fs::path make_runs_folder(const fs::path& root, bool is_final) {
  fs::path folder = runs_folder(root, is_final);
  make_folders(folder);
  if (const fs::path attributes = folder / ".gitattributes";
      !is_present(attributes) || (is_plain_file(attributes) && fs::is_empty(attributes))) {
    write_all(open_for_writing(attributes, 0),
              "# Runs are hashed: git must not change their line ends.\n* -text\n", attributes);
  }
  return folder;
}

RunWriter::RunWriter(fs::path folder)
    : folder_(std::move(folder)),
      rows_path_(folder_ / kRowsFile),
      rows_(open_for_writing(rows_path_, O_APPEND)) {
  if (!try_lock(rows_, LOCK_EX)) {
    throw InputError("another process is writing the run {}; wait for it, or stop it", folder_.string());
  }
  rows_bytes_ = fs::file_size(rows_path_);
}

RunWriter RunWriter::create(const fs::path& root, RunRecord& record, const Suite& suite) {
  check_warmup_count(suite, fmt::format("the suite \"{}\"", suite.name));
  const fs::path parent = make_runs_folder(root, record.is_final) / suite.name;
  const fs::path staged = staging_path(parent / fmt::format("{}-{}", record.name, ::getpid()));
  try {
    make_folders(staged);
    RunWriter writer(staged);
    write_suite(staged, suite);
    record.suite.sha256 = digest_file(staged / kSuiteFile).sha256;
    const std::string wanted = record.name;
    for (int number = 2;; ++number) {
      writer.replace_record(record);
      if (move_into_place(staged, parent / record.name)) break;
      record.name = fmt::format("{}-{}", wanted, number);
    }
    writer.folder_ = parent / record.name;
    writer.rows_path_ = writer.folder_ / kRowsFile;
    return writer;
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(staged, ignored);
    fs::remove(parent, ignored);  // only if it is empty
    throw;
  }
}

RunWriter RunWriter::reopen(const fs::path& folder) {
  if (!is_plain_file(folder / kRowsFile)) {
    throw InputError("{} is not a run folder: it has no {}", folder.string(), kRowsFile);
  }
  return RunWriter(folder);
}

void RunWriter::drop_torn_row(std::size_t whole_row_bytes) {
  if (::ftruncate(rows_.get(), static_cast<off_t>(whole_row_bytes)) != 0) {
    fail_to_write(rows_path_, system_error_text());
  }
  rows_bytes_ = whole_row_bytes;
}

void RunWriter::append(const Row& row) {
  const std::string line = encode_row(row);
  // What is written must open again.
  if (line.size() > kMaxLineBytes || rows_bytes_ + line.size() > kMaxRowsFileBytes) {
    throw EnvironmentError("{}: the next row would pass the limit of {} for a row, or of {} for the file",
                           rows_path_.string(), size_text(kMaxLineBytes), size_text(kMaxRowsFileBytes));
  }
  try {
    write_all(rows_, line, rows_path_);
  } catch (const EnvironmentError&) {
    drop_torn_row(rows_bytes_);
    throw;
  }
  rows_bytes_ += line.size();
  if (since_sync_.elapsed_ms() > kSyncIntervalMs) {
    sync(rows_, rows_path_);
    since_sync_ = {};
  }
}

void RunWriter::replace_record(const RunRecord& record) const {
  write_file_atomically(folder_ / kRecordFile, dump_indented(record_to_json(record)) + '\n');
}

void RunWriter::seal(std::string_view summary, HashList media) const {
  sync(rows_, rows_path_);
  std::error_code ignored;
  fs::remove(staging_path(folder_ / kRecordFile), ignored);
  write_file_atomically(folder_ / kSummaryFile, summary);
  HashList hashes = std::move(media);
  for (const std::string_view file : kHashedFiles) hashes.emplace(file, digest_file(folder_ / file).sha256);
  write_file_atomically(folder_ / kHashListFile, hash_list_text(hashes));
}

}  // namespace assay
