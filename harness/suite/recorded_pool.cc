#include "harness/suite/recorded_pool.h"

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/suite/suite_file.h"
#include "harness/table/file_kinds.h"

namespace assay {
namespace {

bool is_suite_file(const fs::path& file) {
  if (data_extension(file) != ".json") return false;
  const std::optional<Json> json = try_parse_json(read_suite_text(file));
  return json && json->is_object() && json->contains("cases");
}

Suite with_pool_in(Suite recorded, const fs::path& data) {
  const Pool& pool = *recorded.pool;
  PoolSource source{.file = data, .left_out = pool.left_out};
  if (!pool.table.is_null()) source.table = read_table_options(pool.table, "the run's pool: table", recorded);
  recorded.pool_source = std::make_shared<const PoolSource>(std::move(source));
  return recorded;
}

}  // namespace

std::shared_ptr<const Pool> read_recorded_pool(const Suite& recorded, const fs::path& file,
                                               Observer& observer) {
  Suite given = is_suite_file(file) ? read_suite_file(file) : with_pool_in(recorded, file);
  given.settings.methods = recorded.settings.methods;
  read_pool(given, observer);
  if (!given.pool || given.pool->sha256 != recorded.pool->sha256) {
    throw InputError(
        "the pool changed since the run started, or {} has another: the run's had {} rows, with the hash {}",
        file.string(), recorded.pool->size, recorded.pool->sha256);
  }
  return given.pool->is_whole ? given.pool : recorded.pool;
}

}  // namespace assay
