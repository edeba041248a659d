// Loading a table of 100,000 rows, from the file to the cases.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <span>

#include "harness/base/random.h"
#include "harness/suite/suite_file.h"
#include "harness/suite/table_suite.h"
#include "harness/suite/workbooks_test.h"
#include "tests/support/folders.h"

namespace assay {
namespace {

constexpr int kRows = 100'000;

// An id, a sentence, one of 77 topics, and `flags` booleans.
Json make_rows(std::int64_t flags) {
  Json rows = Json::array({Json::array({"id", "text", "topic"})});
  for (int flag = 0; flag < flags; ++flag) rows[0].push_back(fmt::format("flag_{}", flag));
  Random random(1);
  for (int id = 0; id < kRows; ++id) {
    rows.push_back(Json::array(
        {id, fmt::format("Order {} from the café has not come, and I paid a week ago.", random.next()),
         fmt::format("topic_{}", random.below(77))}));
    for (int flag = 0; flag < flags; ++flag) rows.back().push_back(random.below(10) == 0);
  }
  return rows;
}

std::string as_csv(const Json& rows) {
  std::string text;
  for (const Json& row : rows) {
    const std::string list = row.dump();
    text += list.substr(1, list.size() - 2) + "\r\n";
  }
  return text;
}

std::string as_xlsx(const Json& rows) { return test_workbook({{"Data", sheet_cells(rows)}}); }

Json as_records(const Json& rows) {
  Json records = Json::array();
  for (std::size_t i = 1; i < rows.size(); ++i) {
    Json& record = records.emplace_back(Json::object());
    for (std::size_t column = 0; column < rows[0].size(); ++column)
      record[plain_text(rows[0][column])] = rows[i][column];
  }
  return records;
}

std::string as_json_lines(const Json& rows) {
  std::string text;
  for (const Json& record : as_records(rows)) text += dump_spaced(record) + "\n";
  return text;
}

std::string as_json_list(const Json& rows) { return dump_indented(as_records(rows)); }

std::string as_splits(const Json& rows) {
  return dump_compact({{"test", Json(rows.begin() + 1, rows.end())}});
}

std::string as_chats(const Json& rows) {
  std::string text;
  for (const Json& row : std::span(rows.get_ref<const Json::array_t&>()).subspan(1)) {
    text += fmt::format(
        R"({{"messages": [{{"role": "user", "content": {}}}, {{"role": "assistant", "content": {}}}]}})"
        "\n",
        row[1].dump(), row[2].dump());
  }
  return text;
}

// Rows of the same kind, as pyarrow wrote them.
std::string as_parquet(const Json& /*rows*/) {
  return read_file(source_path("tests/fixtures/parquet/large.parquet"));
}

void load_table(benchmark::State& state, std::string (*save)(const Json&)) {
  const TempFolder folder;
  const DraftOptions options{.table = folder.write("table", save(make_rows(state.range(0)))),
                             .suite = folder / "suite.json",
                             .examples = 3};
  folder.write("suite.json", dump_indented(draft_suite(options).suite));
  for (auto _ : state) {
    if (read_suite_file(options.suite).cases.size() != kRows - 3) state.SkipWithError("cases were lost");
  }
}
BENCHMARK_CAPTURE(load_table, csv, as_csv)->Arg(2)->Arg(40)->Iterations(3)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(load_table, xlsx, as_xlsx)->Arg(2)->Iterations(3)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(load_table, json_lines, as_json_lines)
    ->Arg(2)
    ->Arg(40)
    ->Iterations(3)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(load_table, json_list, as_json_list)
    ->Arg(2)
    ->Arg(40)
    ->Iterations(3)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(load_table, splits, as_splits)->Arg(2)->Iterations(3)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(load_table, chats, as_chats)->Arg(2)->Iterations(3)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(load_table, parquet, as_parquet)->Arg(2)->Iterations(3)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace assay
