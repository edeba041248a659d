#include "harness/suite/pool_key.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/files.h"

namespace assay {
namespace {

constexpr std::int64_t kMostRows = std::numeric_limits<std::int64_t>::max();

Pool read_pool_record(const Json& json, const std::string& where) {
  ObjectReader reader(json, where);
  Pool pool{.sha256 = reader.required_string("sha256"),
            .file_sha256 = reader.string("file_sha256").value_or(""),
            .size = static_cast<std::size_t>(reader.integer("rows", 0, kMostRows).value_or(0))};
  const Json none = Json::array();
  if (const Json* table = reader.object("table")) pool.table = *table;
  const Json* left_out = reader.array("left_out");
  for (const Json& number : left_out == nullptr ? none : *left_out) {
    if (!number.is_number_unsigned() || (!pool.left_out.empty() && number < pool.left_out.back()))
      reader.fail("left_out", "a list of ascending row numbers");
    pool.left_out.push_back(number);
  }
  const Json* shown = reader.array("shown");
  for (const Json& each : shown == nullptr ? none : *shown) {
    ObjectReader row(each, fmt::format("{}: shown[{}]", where, pool.rows.size()));
    const auto number = static_cast<std::size_t>(row.integer("row", 1, kMostRows).value_or(0));
    if (number <= (pool.rows.empty() ? 0 : pool.rows.back().number))
      row.fail("row", "a number above the last one's");
    const Example example{row.required_string("context"), row.require("expected")};
    pool.rows.push_back({number, example});
    row.reject_unknown_keys();
  }
  reader.reject_unknown_keys();
  return pool;
}

PoolSource listed_source(const Json& list, const std::string& where) {
  PoolSource source;
  for (const Json& each : list) {
    ObjectReader row(each, fmt::format("{}[{}]", where, source.listed.size()));
    const Example example{row.required_string("context"), row.require("expected")};
    source.listed.push_back(example);
    row.reject_unknown_keys();
  }
  return source;
}

// Its columns are read as the cases' are. Which sheet, split and encoding are its own, unless it is their
// file.
PoolSource file_source(const Json& json, const Json& pool, const std::string& origin, const fs::path& folder,
                       const Suite& suite) {
  const Json object = pool.is_string() ? Json::object({{"file", pool}}) : pool;
  ObjectReader reader(object, origin + ": pool");
  const std::string name = reader.required_string("file");
  PoolSource source{.file = folder / name};
  if (const Json& table = json_member(json, "table"); table.is_object()) {
    TableOptions& options = source.table.emplace(read_table_options(table, origin + ": table", suite));
    if (json_member(json, "cases") != name) options.sheet = options.split = options.encoding = std::nullopt;
  }
  for (const auto& [key, member] :
       {std::pair("sheet", &TableOptions::sheet), std::pair("split", &TableOptions::split),
        std::pair("encoding", &TableOptions::encoding)}) {
    const std::optional<std::string> value = reader.string(key);
    if (value) (source.table ? *source.table : source.table.emplace()).*member = value;
  }
  reader.reject_unknown_keys();
  return source;
}

}  // namespace

void read_pool_key(const Json& json, const std::string& origin, const fs::path& file, Suite& suite) {
  const Json& given = json_member(json, "pool");
  if (given.contains("sha256")) {
    suite.pool = std::make_shared<const Pool>(read_pool_record(given, origin + ": pool"));
    return;
  }
  const bool has_a_rest =
      json_member(json, "table").contains("sample") && json_member(json, "cases").is_string();
  const Json& pool = given.is_null() && has_a_rest ? json.at("cases") : given;
  if (pool.is_null()) {
    if (suite.nearest_examples == 0) return;
    throw InputError(R"({}: "nearest_examples" come from a "pool", and there is none)", origin);
  }
  if (file.empty() || suite.frozen || json.contains("generator"))
    throw InputError(R"({}: a run, a frozen suite and a generator cannot name a "pool")", origin);
  if (!pool.is_string() && !pool.is_structured())
    throw InputError(R"({}: "pool" is a file's path, or a list of examples)", origin);
  suite.pool_source = std::make_shared<const PoolSource>(
      pool.is_array() ? listed_source(pool, origin + ": pool")
                      : file_source(json, pool, origin, file.parent_path(), suite));
}

std::vector<std::size_t> read_nearest_key(ObjectReader& item, const Suite& suite) {
  const Json* numbers = suite.pool ? item.array("nearest_examples") : nullptr;
  if (numbers == nullptr) return {};
  const std::vector<PoolRow>& rows = suite.pool->rows;
  std::vector<std::size_t> places;
  for (const Json& number : *numbers) {
    const std::size_t wanted = number.is_number_unsigned() ? number.get<std::size_t>() : 0;
    const auto found = std::ranges::lower_bound(rows, wanted, {}, &PoolRow::number);
    if (found == rows.end() || found->number != wanted || places.size() == suite.nearest_examples)
      item.fail("nearest_examples", "a list of the pool's shown rows, no longer than the suite asks");
    places.push_back(static_cast<std::size_t>(found - rows.begin()));
  }
  return places;
}

Json pool_to_json(const Suite& suite) {
  const Pool& pool = *suite.pool;
  std::set<std::size_t> places;
  for (const Case& item : suite.cases) places.insert(item.nearest.begin(), item.nearest.end());
  Json json = {{"sha256", pool.sha256}};
  if (!pool.file_sha256.empty()) json["file_sha256"] = pool.file_sha256;
  if (!pool.table.is_null()) json["table"] = pool.table;
  if (!pool.left_out.empty()) json["left_out"] = pool.left_out;
  json["rows"] = pool.size;
  Json& shown = json["shown"] = Json::array();
  for (const std::size_t place : places) {
    const PoolRow& row = pool.rows[place];
    shown.push_back(
        {{"row", row.number}, {"context", row.example.context}, {"expected", row.example.expected}});
  }
  return json;
}

}  // namespace assay
