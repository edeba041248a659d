#include "harness/suite/pool.h"

#include <algorithm>
#include <iterator>
#include <unordered_set>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/limits.h"
#include "harness/base/strings.h"
#include "harness/provenance/sha256.h"
#include "harness/suite/case_table.h"
#include "harness/suite/method.h"
#include "harness/table/file_kinds.h"
#include "harness/table/near_copy.h"
#include "harness/table/row_draws.h"
#include "harness/text/schema.h"
#include "harness/words/neighbours.h"

namespace assay {

// Over the rows that could be shown: each is a whole answer, and no near copy of another or of a fixed
// example.
class PoolSearch {
 public:
  PoolSearch(const Suite& suite, const std::vector<PoolRow>& rows) : index_(choose(suite, rows)) {}

  std::size_t size() const { return rows_.size(); }

  std::vector<std::size_t> nearest(std::string_view text, std::size_t count) const {
    std::vector<std::size_t> found = index_.nearest(text, count);
    for (std::size_t& place : found) place = rows_[place];
    return found;
  }

 private:
  std::vector<std::string_view> choose(const Suite& suite, const std::vector<PoolRow>& rows) {
    const SchemaValidator validator(*suite.schema);
    std::unordered_set<std::string> keys;
    for (const Example& example : *suite.examples) keys.insert(near_copy_key(example.context));
    std::vector<std::string_view> texts;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Example& example = rows[i].example;
      if (!validator.accepts(dump_compact(example.expected)) ||
          !keys.insert(near_copy_key(example.context)).second)
        continue;
      rows_.push_back(i);
      texts.push_back(example.context);
    }
    return texts;
  }

  std::vector<std::size_t> rows_;
  NeighbourIndex index_;
};

namespace {

LabelledRows as_rows(std::vector<Example> examples) {
  LabelledRows table;
  for (Example& example : examples) {
    table.rows.push_back({.number = table.rows.size() + 1, .text = std::move(example.context)});
    if (example.expected.is_object() && !example.expected.empty())
      table.rows.back().answer = std::move(example.expected);
  }
  return table;
}

LabelledRows read_source(const Suite& suite, Pool& pool) {
  const PoolSource& source = *suite.pool_source;
  if (source.file.empty()) return as_rows(source.listed);
  std::string bytes = read_data_file(source.file);
  pool.file_sha256 = sha256(bytes);
  if (source.table || !holds_written_cases(source.file, bytes, suite.schema.get())) {
    TableOptions options = source.table.value_or(TableOptions());
    options.layout.id_column.reset();
    options.layout.has_ids = false;
    if (source.table) pool.table = reading_to_json(options);
    return read_table_rows(source.file, std::move(bytes), *suite.schema, options);
  }
  CaseReader reader(suite);
  reader.add_json_lines(source.file, bytes);
  std::vector<Example> examples;
  for (Case& item : reader.take()) examples.push_back({std::move(item.context), std::move(item.expected)});
  return as_rows(std::move(examples));
}

void require_one_schema(const Suite& suite) {
  const auto other =
      std::ranges::find_if(suite.cases, [&](const Case& item) { return item.schema != suite.schema; });
  if (suite.schema && other == suite.cases.end()) return;
  throw InputError(
      R"(the pool's labels follow the suite's "schema", so the cases cannot have others of their own)");
}

// Indexes into the pool's rows, the nearest last: searched for in a whole pool, and otherwise the case's own.
std::vector<std::size_t> nearest_rows(const Suite& suite, const Case& item) {
  if (!suite.pool || !suite.pool->search) return item.nearest;
  return suite.pool->search->nearest(item.context, suite.nearest_examples);
}

}  // namespace

bool wants_pool(const Suite& suite) {
  return suite.nearest_examples > 0 || std::ranges::any_of(suite.methods(), needs_pool);
}

void read_pool(Suite& suite, Observer& observer) {
  if (!wants_pool(suite) || !suite.pool_source) return;
  require_one_schema(suite);
  const std::string origin = suite.pool_source->file.empty() ? "the pool" : suite.pool_source->file.string();
  Pool pool{.is_whole = true};
  LabelledRows table = read_source(suite, pool);
  std::vector<std::string_view> cases(suite.cases.size());
  std::ranges::transform(suite.cases, cases.begin(),
                         [](const Case& item) { return std::string_view(item.context); });
  pool.left_out = keep_pool_rows(table, cases, suite.pool_source->left_out);
  if (table.rows.empty()) {
    throw InputError(
        "{}: the pool is empty: no row has a label and is neither a case nor a near copy of one; give other "
        "rows, or take a smaller sample",
        origin);
  }
  if (table.rows.size() > kMaxPoolRows) {
    observer.warning(
        fmt::format("the pool has {} rows, and a sample of {} is used", table.rows.size(), kMaxPoolRows));
    keep_sample(table, kMaxPoolRows, suite.seed);
  }
  std::string text;
  for (LabelledRow& row : table.rows) {
    const Json expected = table.expected(row);
    text += dump_compact(Json::array({row.number, row.text, expected})) + '\n';
    pool.rows.push_back({row.number, Example{std::move(row.text), expected}});
  }
  pool.sha256 = sha256(text);
  pool.size = pool.rows.size();
  if (suite.nearest_examples > 0) {
    pool.search = std::make_shared<const PoolSearch>(suite, pool.rows);
    if (pool.search->size() == 0)
      throw InputError(
          "{}: no row of the pool could be an example, which needs a whole answer that fits the schema",
          origin);
    if (pool.search->size() < suite.nearest_examples)
      observer.warning(fmt::format("the pool has only {} to show", counted(pool.search->size(), "example")));
  }
  suite.pool = std::make_shared<const Pool>(std::move(pool));
}

void note_nearest_rows(Suite& suite) {
  for (Case& item : suite.cases) item.nearest = nearest_rows(suite, item);
}

std::vector<Turn> turns_of(const Suite& suite, const Case& item) {
  std::vector<Example> own;
  for (const std::size_t row : nearest_rows(suite, item)) own.push_back(suite.pool->rows[row].example);
  return build_turns(suite.instruction_for(item), *item.schema, *item.examples, item.context, own);
}

std::vector<std::size_t> nearest_numbers(const Suite& suite, const Case& item) {
  std::vector<std::size_t> numbers(item.nearest.size());
  std::ranges::transform(item.nearest, numbers.begin(),
                         [&](std::size_t row) { return suite.pool->rows[row].number; });
  return numbers;
}

}  // namespace assay
