// The input is a line of rows.jsonl.
#include <algorithm>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/record/row.h"
#include "tests/fuzz/target.h"
#include "tests/support/folders.h"

namespace assay::fuzz {
namespace {

std::optional<Row> try_decode(std::string_view line) {
  try {
    return decode_row(line, "rows.jsonl", 1);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::string line_of(const Row& row) {
  std::string line = encode_row(row);
  require(line.find('\n') == line.size() - 1, "a row is written as one line");
  line.pop_back();
  return line;
}

// A row drops the keys that it does not know, fills in some that are null or absent, and keeps times as
// doubles.
bool says_the_same(const Json& written, const Json& given) {
  if (written.is_number_float()) return given.is_number() && written.get<double>() == given.get<double>();
  if (written.is_array()) return given.is_array() && std::ranges::equal(written, given, says_the_same);
  if (!written.is_object() || !given.is_object()) return written == given;
  return std::ranges::all_of(written.get_ref<const Json::object_t&>(), [&](const auto& member) {
    const auto found = given.find(member.first);
    return found == given.end() || found->is_null() || says_the_same(member.second, *found);
  });
}

// A model or a server can answer with any bytes.
void check_as_answer(std::string_view bytes) {
  const std::optional<Row> row = try_decode(line_of({.latency_ms = 1, .text = std::string(bytes)}));
  require(row.has_value(), "a row with any text can be read back");
  require(row->text == bytes || row->text.find("\uFFFD") != std::string::npos, "a text in UTF-8 is kept");
}

bool check(std::string_view input) {
  const std::optional<Row> row = try_decode(input);
  require(!row || try_parse_json(without_byte_order_mark(input)),
          "no line is taken that the general reader refuses");
  if (!row) {
    check_as_answer(input);
    return false;
  }

  const std::string line = line_of(*row);
  const std::optional<Row> respelled = try_decode(dump_compact(parse_json(input, "given")));
  require_same(line_of(respelled.value_or(Row())), line,
               "a row is what the general reader finds in the line");
  require(says_the_same(parse_json(line, "written"), parse_json(input, "given")), "a row keeps its values");
  const std::optional<Row> again = try_decode(line);
  require(again.has_value(), "a written row can be read");
  require_same(line_of(*again), line, "a written row reads back the same");
  return true;
}

std::vector<std::string> seeds() {
  const std::string stored = read_file(source_path("tests/stored/format-1/run/rows.jsonl"));
  std::vector<std::string> lines;
  for (const std::string_view line : split(trim(stored), '\n')) lines.emplace_back(line);

  // What the stored run lacks.
  const Row bare{.case_id = "a", .method = "m", .latency_ms = 1};
  Row scored = bare;
  scored.media_sha256 = "0f";
  scored.scores = {{"f", {{"x", -2, 3}, {nullptr, -1.5, 1}}}, {"g", {{12, -0.5}, {0.5, -1e-7}}}};
  Row served = bare;
  served.server = {
      .request_id = "r-1", .retries = 1, .retry_ms = 2.5, .ttft_ms = 0.5, .raw_reply = "data: {}\n"};
  served.server->completion_tokens = served.server->cached_tokens = 3;
  const Row failed{.case_id = "a", .method = "m", .error = "timed out", .elapsed_ms = 9};
  for (const Row& row : {bare, scored, served, failed}) lines.push_back(line_of(row));
  return lines;
}

}  // namespace

Target rows_target() { return {"rows", check, seeds, true}; }

}  // namespace assay::fuzz
