#include "harness/suite/unassigned_columns.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/suite/missing_header.h"
#include "harness/table/cut_texts.h"
#include "harness/table/labelled_rows.h"

namespace assay {
namespace {

std::string quoted_names(const std::vector<ColumnProfile>& columns) {
  std::vector<std::string> names;
  for (const ColumnProfile& column : columns) {
    if (!column.name.empty()) names.push_back(fmt::format("\"{}\"", abbreviate(column.name, 40)));
  }
  return abbreviate(fmt::to_string(fmt::join(names, ", ")), 400);
}

// A heading may have a comma in it, at which the flag's value was split.
std::vector<std::size_t> named_texts(const SourceTable& table, const std::vector<std::string>& names) {
  for (const char* comma : {",", ", "}) {
    const std::string whole = fmt::to_string(fmt::join(names, comma));
    if (names.size() > 1 && table.find_column(whole)) return {table.column_named(whole)};
  }
  std::vector<std::size_t> columns(names.size());
  std::ranges::transform(names, columns.begin(),
                         [&](const std::string& name) { return table.column_named(name); });
  return columns;
}

}  // namespace

UnassignedColumns::UnassignedColumns(const SourceTable& table, const DraftOptions& options) : table_(&table) {
  const auto is_among = [&](const std::vector<std::string>& names, std::size_t index) {
    return std::ranges::any_of(names,
                               [&](const std::string& name) { return table.column_named(name) == index; });
  };
  const std::size_t width = table.width();
  const auto is_heading = [&](const std::string& name) { return table.has_heading(name); };
  for (std::size_t index = 0; index < width; ++index) {
    const Lists lists = is_among(options.multi_label, index) ? Lists::kAlways
                        : is_among(options.keep_odd, index)  ? Lists::kOnlyInBrackets
                                                             : Lists::kIfClear;
    ColumnProfile column = profile_column(table, index, lists);
    if (column.name.empty()) column.doubt = "it has no heading";
    if (!column.name.empty() || column.filled > 0) columns_.push_back(std::move(column));
  }
  if (std::ranges::none_of(options.text_columns, is_heading) &&
      std::ranges::none_of(options.fields, is_heading))
    refuse_missing_header(table, columns_);
}

ColumnProfile UnassignedColumns::take(std::size_t index) {
  const auto found = std::ranges::find(columns_, index, &ColumnProfile::index);
  if (found == columns_.end()) {
    throw InputError(R"({}: the column "{}" can be only one of the text, the id and a field)", table_->origin,
                     table_->name_for(index));
  }
  ColumnProfile column = std::move(*found);
  columns_.erase(found);
  return column;
}

void UnassignedColumns::take_ids(const DraftOptions& options, SuiteDraft& draft) {
  draft.layout.has_ids = options.has_ids;
  draft.layout.id_column = options.id_column;
  const std::optional<std::size_t> index = find_id_column(*table_, draft.layout);
  if (index) draft.id_column = table_->column_label(*index);
  if (index && options.id_column) draft.layout.id_column = table_->name_for(take(*index).index);
  std::erase_if(columns_, [&](const ColumnProfile& column) { return column.index == index; });
  for (ColumnProfile& column : columns_) {
    if (column.name != "id") continue;
    column.doubt = "it holds ids that are not used";
    column.is_aside = true;
    column.is_prose = false;
  }
}

void UnassignedColumns::take_texts(const DraftOptions& options, SuiteDraft& draft) {
  draft.text_reason = "named by --text";
  const std::vector<std::size_t> chosen =
      options.text_columns.empty() ? choose_texts(draft) : named_texts(*table_, options.text_columns);
  for (const std::size_t index : chosen) {
    draft.texts.push_back(take(index));
    draft.layout.text_columns.push_back(table_->name_for(index));
  }
  refuse_cut_texts(*table_, std::ranges::max(chosen));
}

std::vector<std::size_t> UnassignedColumns::choose_texts(SuiteDraft& draft) const {
  // Alpaca's `text`, if there is one, ends with the answer.
  if (table_->find_column("instruction") && table_->find_column("output")) {
    draft.text_reason = "by their headings";
    std::vector<std::size_t> chosen = {table_->require_column("instruction")};
    if (table_->find_column("input")) chosen.push_back(table_->require_column("input"));
    return chosen;
  }
  std::vector<ColumnProfile> named;
  std::vector<ColumnProfile> prose;
  const bool has_completion = table_->find_column("completion").has_value();
  for (const ColumnProfile& column : columns_) {
    if (column.name == "text" || column.name == "context" || (column.name == "prompt" && has_completion))
      named.push_back(column);
    if (column.is_prose && !column.name.empty()) prose.push_back(column);
  }
  const std::vector<ColumnProfile>& likely = named.empty() ? prose : named;
  // Without headings, nothing marks a second column of texts as notes.
  if (likely.size() == 1 || (!likely.empty() && !table_->has_header)) {
    draft.text_reason = !named.empty()      ? "by its heading"
                        : prose.size() == 1 ? "the only column of long, varied texts"
                                            : "all the columns of long, varied texts";
    std::vector<std::size_t> chosen(likely.size());
    std::ranges::transform(likely, chosen.begin(), &ColumnProfile::index);
    return chosen;
  }
  throw InputError("{}: cannot tell which column holds the text; name one or more of {} with --text",
                   table_->origin, quoted_names(likely.empty() ? columns_ : likely));
}

}  // namespace assay
