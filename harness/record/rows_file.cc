#include "harness/record/rows_file.h"

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/interrupt.h"
#include "harness/base/limits.h"
#include "harness/base/parallel.h"
#include "harness/base/plain_files.h"
#include "harness/provenance/sha256.h"

namespace assay {
namespace {

// The keys that every row must have take more than this.
constexpr std::size_t kFewestRowBytes = 128;

// Holds nothing, so that a huge file that is no list of rows is refused before it fills the memory.
void check_line_lengths(const fs::path& file) {
  std::size_t number = 1;
  std::size_t length = 0;
  read_blocks(open_plain_file(file), file, [&](std::string_view block) {
    throw_if_interrupted();
    if (length + std::min(block.find('\n'), block.size()) > kMaxLineBytes) {
      throw InputError("{}: line {} holds more than {}, the limit for a row", file.string(), number,
                       size_text(kMaxLineBytes));
    }
    const std::size_t last_end = block.rfind('\n');
    length = last_end == std::string_view::npos ? length + block.size() : block.size() - last_end - 1;
    number += static_cast<std::size_t>(std::ranges::count(block, '\n'));
  });
}

std::string read_text(const fs::path& file) {
  const Descriptor opened = open_plain_file(file);
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  if (size > kMaxLineBytes && size <= kMaxRowsFileBytes) check_line_lengths(file);
  return read_at_most(opened, file, kMaxRowsFileBytes);
}

// Ends with the first line that is too short for a row: there the file fails at the latest, and a row for
// each of its empty lines would be far larger than the file.
std::vector<std::string_view> lines_to_decode(std::string_view whole_lines) {
  std::vector<std::string_view> lines;
  while (!whole_lines.empty() && (lines.empty() || lines.back().size() >= kFewestRowBytes)) {
    lines.push_back(whole_lines.substr(0, whole_lines.find('\n')));
    whole_lines.remove_prefix(lines.back().size() + 1);
  }
  return lines;
}

std::vector<Row> decode_rows(std::span<const std::string_view> lines, std::string_view file) {
  constexpr std::size_t kLeastRowsForAThread = 2000;
  std::vector<Row> rows(lines.size());
  in_parallel(lines.size(), kLeastRowsForAThread,
              [&](std::size_t i) { rows[i] = decode_row(lines[i], file, i + 1); });
  return rows;
}

}  // namespace

void read_rows_file(Run& run) {
  const std::string file = run.folder / kRowsFile;
  const std::string text = read_text(file);
  run.rows_sha256 = sha256(text);
  run.whole_row_bytes = text.rfind('\n') + 1;
  if (run.sealed && run.whole_row_bytes < text.size()) {
    throw InputError("{}: line {} is cut short", file, std::ranges::count(text, '\n') + 1);
  }
  run.rows = decode_rows(lines_to_decode(std::string_view(text).substr(0, run.whole_row_bytes)), file);
}

}  // namespace assay
