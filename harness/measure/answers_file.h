// The CSV file that `decide --input` writes, a row at a time.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "harness/base/files.h"

namespace assay {

// While it is unfinished, a hidden file beside it names the job, so that the same job can go on and no other.
class AnswersFile {
 public:
  // Writes nothing yet. Throws InputError if the file exists, unless `job` was stopped in it.
  AnswersFile(std::filesystem::path file, std::string job);

  // Those that an earlier start finished, without the header.
  std::size_t rows_kept() const { return rows_kept_; }

  // Drops a torn last row, and writes `header` to a file that has none.
  void open(std::string_view header);
  void append(std::string_view row);
  void finish();

 private:
  std::filesystem::path file_;
  std::filesystem::path note_;
  std::string job_;
  std::size_t whole_bytes_ = 0;
  std::size_t rows_kept_ = 0;
  Descriptor descriptor_;
};

}  // namespace assay
