#include "harness/record/rows_file.h"

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <unordered_map>
#include <utility>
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

void require_whole(const Run& run, std::size_t bytes, std::size_t lines) {
  if (run.sealed && run.whole_row_bytes < bytes)
    throw InputError("{}: line {} is cut short", (run.folder / kRowsFile).string(), lines + 1);
}

// A run under load has rows without end, so its file is never held whole.
class LoadRowsReader {
 public:
  explicit LoadRowsReader(Run& run) : run_(&run), file_(run.folder / kRowsFile) {
    for (const Case& item : run.suite.cases) places_.emplace(item.id, places_.size());
    run.load_rows.by_level.resize(run.record.load.value().levels.size());
    run.load_rows.first_errors.resize(run.load_rows.by_level.size());
  }

  void read() {
    check_line_lengths(file_);
    Sha256 hash;
    std::string rest;
    read_blocks(open_plain_file(file_), file_, [&](std::string_view block) {
      throw_if_interrupted();
      hash.add(block);
      for (std::size_t end = block.find('\n'); end != std::string_view::npos; end = block.find('\n')) {
        rest.append(block.substr(0, end));
        take(decode_row(rest, file_, ++lines_));
        run_->whole_row_bytes += rest.size() + 1;
        rest.clear();
        block.remove_prefix(end + 1);
      }
      rest.append(block);
    });
    run_->rows_sha256 = hash.finish();
    require_whole(*run_, run_->whole_row_bytes + rest.size(), lines_);
  }

 private:
  void take(Row row) {
    if (!row.load && lines_ == run_->rows.size() + 1) {
      run_->rows.push_back(std::move(row));
      return;
    }
    const std::vector<LoadLevel>& levels = run_->record.load.value().levels;
    const auto place = places_.find(row.case_id);
    if (!row.load || std::cmp_greater_equal(row.load->level, levels.size()) || row.warmup ||
        levels[row.load->level].method != row.method || place == places_.end()) {
      throw InputError("{}: line {} belongs to no level of run.json", file_, lines_);
    }
    LoadRows& kept = run_->load_rows;
    const auto [text, is_new] = texts_.try_emplace(row.text, texts_.size());
    if (is_new) kept.texts.push_back(row.text);
    if (std::string& first = kept.first_errors[row.load->level]; first.empty())
      first = row.error.value_or("");
    const double wait_ms = row.load->wait_ms();
    const std::optional<double> first_token_ms = first_token_time_of(row);
    kept.by_level[row.load->level].push_back(
        {.times = *row.load,
         .latency_ms = row.latency_ms.value_or(wait_ms + row.elapsed_ms.value_or(0)),
         .first_token_ms = first_token_ms ? wait_ms + row.prepare_ms + *first_token_ms : -1,
         .tokens_out = static_cast<std::int32_t>(tokens_out_of(row).value_or(-1)),
         .number = static_cast<std::uint32_t>(row.repeat),
         .item = place->second,
         .text = text->second,
         .has_failed = row.error.has_value(),
         .is_correct = row.grade.answer_correct.value_or(false)});
  }

  Run* run_;
  std::string file_;
  std::size_t lines_ = 0;
  std::unordered_map<std::string_view, std::uint32_t> places_;
  std::unordered_map<std::string, std::uint32_t> texts_;
};

void read_whole_file(Run& run) {
  const std::string file = run.folder / kRowsFile;
  const std::string text = read_text(file);
  run.rows_sha256 = sha256(text);
  run.whole_row_bytes = text.rfind('\n') + 1;
  if (run.whole_row_bytes < text.size())
    require_whole(run, text.size(), static_cast<std::size_t>(std::ranges::count(text, '\n')));
  run.rows = decode_rows(lines_to_decode(std::string_view(text).substr(0, run.whole_row_bytes)), file);
}

}  // namespace

void read_rows_file(Run& run) {
  if (run.record.load) {
    LoadRowsReader(run).read();
  } else {
    read_whole_file(run);
  }
}

std::vector<Row> read_all_rows(const Run& run) {
  Run again{.folder = run.folder};
  read_whole_file(again);
  if (again.rows_sha256 != run.rows_sha256)
    throw InputError("{} changed while it was read", (run.folder / kRowsFile).string());
  return std::move(again.rows);
}

}  // namespace assay
