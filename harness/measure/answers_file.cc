#include "harness/measure/answers_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <system_error>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/new_file.h"
#include "harness/base/plain_files.h"

namespace assay {

AnswersFile::AnswersFile(fs::path file, std::string job)
    : file_(std::move(file)),
      note_(file_.parent_path() / ("." + file_.filename().string() + ".unfinished")),
      job_(std::move(job)) {
  if (!is_plain_file(file_) || !is_plain_file(note_)) {
    require_new_file(file_);
    return;
  }
  if (read_file(note_) != job_) {
    throw InputError(
        "{} holds the unfinished answers of another input, suite or method; give those again, or name "
        "another file",
        file_.string());
  }
  bool in_quotes = false;
  std::size_t at = 0;
  std::size_t rows = 0;
  read_blocks(open_for_reading(file_), file_, [&](std::string_view block) {
    for (const char c : block) {
      ++at;
      in_quotes = in_quotes != (c == '"');
      if (c != '\n' || in_quotes) continue;
      ++rows;
      whole_bytes_ = at;
    }
  });
  rows_kept_ = rows == 0 ? 0 : rows - 1;
}

void AnswersFile::open(std::string_view header) {
  make_folders(file_.parent_path());
  descriptor_ = open_for_writing(file_, O_APPEND | O_NOFOLLOW);
  if (!try_lock(descriptor_, LOCK_EX))
    throw InputError("another process is writing {}; wait for it, or stop it", file_.string());
  write_file_atomically(note_, job_);
  if (::ftruncate(descriptor_.get(), static_cast<off_t>(whole_bytes_)) != 0) fail_to_write(file_);
  if (whole_bytes_ == 0) append(header);
}

void AnswersFile::append(std::string_view row) { write_all(descriptor_, row, file_); }

void AnswersFile::finish() {
  if (::fsync(descriptor_.get()) != 0) fail_to_write(file_);
  std::error_code ignored;
  fs::remove(note_, ignored);
}

}  // namespace assay
