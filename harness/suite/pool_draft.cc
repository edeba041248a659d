#include "harness/suite/pool_draft.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/table/file_kinds.h"
#include "harness/table/open_table.h"

namespace assay {

std::optional<SourceTable> open_pool_table(const DraftOptions& options) {
  if (!options.pool) {
    if (options.pool_split) throw InputError("--pool-split names a split of --pool, which is missing");
    return std::nullopt;
  }
  const bool is_the_table = *options.pool == options.table;
  return open_table(*options.pool, read_data_file(*options.pool),
                    {.sheet = is_the_table ? options.sheet : std::nullopt,
                     .split = options.pool_split,
                     .encoding = options.encoding,
                     .has_header = options.has_header,
                     .text_columns = options.text_columns,
                     .label_columns = options.fields,
                     .flag_prefix = "pool-"});
}

void add_pool_values(const SourceTable& table, const SourceTable& pool, const DraftOptions& options,
                     ColumnProfile& field) {
  using Type = ColumnProfile::Type;
  const ColumnProfile other =
      profile_column(pool, pool.column_named(table.name_for(field.index)),
                     field.type == Type::kList ? Lists::kAlways : Lists::kOnlyInBrackets);
  const auto is_kept = [&](const std::string& name) { return table.column_named(name) == field.index; };
  if (other.odd && std::ranges::none_of(options.keep_odd, is_kept)) {
    throw InputError(R"({}: "{}" {}; mend it, or empty it)",
                     pool.place({other.odd->value.first_row}, other.index),
                     abbreviate(plain_text(other.odd->value.value), 60), other.odd->fault);
  }
  // A few cases may hold only the classes 0 and 1.
  if (field.type == Type::kBoolean && other.type == Type::kInteger) {
    field.type = Type::kInteger;
    for (ValueCount& count : field.values) count.value = count.value.get<bool>() ? 1 : 0;
  }
  if (other.type != field.type) return;
  if (!field.list.separator) field.list.separator = other.list.separator;
  const auto word_of = [](const ValueCount& count) { return folded(plain_text(count.value)); };
  std::unordered_set<std::string> known;
  for (const ValueCount& count : field.values) known.insert(word_of(count));
  for (const ValueCount& count : other.values) {
    if (!known.contains(word_of(count))) field.values.push_back({count.value});
  }
  if (field.type == Type::kBoolean) return;
  std::ranges::stable_sort(field.values, {}, [&](const ValueCount& count) {
    return std::pair(field.type == Type::kEnum ? std::nullopt : as_integer(word_of(count)), word_of(count));
  });
}

}  // namespace assay
