#include "harness/table/label_lists.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <unordered_set>
#include <utility>

#include "harness/base/json.h"
#include "harness/base/strings.h"
#include "harness/text/schema_walk.h"

namespace assay {
namespace {

using Labels = std::vector<std::string>;
using Evidence = ListForm::Evidence;

constexpr std::size_t kCellsToJudgeBy = 2000;
constexpr std::size_t kLongestList = 64 * 1024UL;
constexpr std::size_t kLongestListedLabel = 60;
// What follows a decimal comma on a scale.
constexpr std::array<std::string_view, 6> kUsualFractions = {"0", "5", "00", "25", "50", "75"};

// Takes a string in quotes off `rest`.
std::optional<std::string> take_quoted(std::string_view& rest) {
  std::string item;
  for (std::size_t at = 1; at < rest.size(); ++at) {
    if (rest[at] == rest.front()) {
      rest.remove_prefix(at + 1);
      return item;
    }
    if (rest[at] == '\\' && at + 1 < rest.size()) ++at;
    item += rest[at];
  }
  return std::nullopt;
}

// NumPy puts only spaces between its items.
std::optional<Labels> python_items(std::string_view inner) {
  const bool has_commas = inner.find(',') != kNowhere;
  const bool has_numbers = inner.find_first_not_of("0123456789-. \r\n") == kNowhere;
  Labels items;
  while (!(inner = trim(inner)).empty()) {
    // NumPy 2 writes np.str_('a') and np.int64(1).
    const std::size_t open = inner.starts_with("np.") ? inner.find('(') : kNowhere;
    if (open != kNowhere) inner.remove_prefix(open + 1);
    if (inner.starts_with('\'') || inner.starts_with('"')) {
      std::optional<std::string> item = take_quoted(inner);
      if (!item) return std::nullopt;
      items.push_back(std::move(*item));
    } else {
      const std::string_view item = inner.substr(0, inner.find_first_of(open != kNowhere             ? ")"
                                                                        : has_numbers && !has_commas ? " \r\n"
                                                                                                     : ","));
      if (item.find_first_of("[]{}:") != kNowhere) return std::nullopt;
      items.emplace_back(item.ends_with('.') && has_numbers ? item.substr(0, item.size() - 1) : item);
      inner.remove_prefix(item.size());
    }
    if (open != kNowhere && inner.starts_with(')')) inner.remove_prefix(1);
    if (trim(inner).starts_with(',')) inner = trim(inner).substr(1);
  }
  return items;
}

// "(A)" and "[deleted]" are labels, unless they stand among lists.
bool is_surely_a_list(std::string_view cell) {
  const std::string_view inner = cell.substr(1, cell.size() - 2);
  return inner.find_first_of("'\",") != kNowhere || inner.starts_with("np.") ||
         (cell.starts_with('[') && inner.find_first_not_of("0123456789-. ") == kNowhere);
}

std::optional<Labels> bracketed_items(std::string_view cell) {
  if (cell.size() < 2) return std::nullopt;
  const std::string ends = {cell.front(), cell.back()};
  if (cell == "set()") return Labels();
  if (ends != "[]" && ends != "()" && ends != "{}") return std::nullopt;
  std::optional<Json> list = try_parse_json(cell);
  if (list && list->size() == 1 && list->contains("choices"))
    list.emplace(Json(list->at("choices")));  // Label Studio's
  if (!list || list->empty()) return python_items(cell.substr(1, cell.size() - 2));
  if (!list->is_array() || std::ranges::any_of(*list, &Json::is_structured)) return std::nullopt;
  Labels items;
  for (const Json& item : *list) {
    if (!item.is_null()) items.push_back(plain_text(item));
  }
  return items;
}

bool are_decimals(const std::vector<Labels>& lists) {
  const auto is_pair = [](const Labels& list) {
    return list.size() < 2 || (list.size() == 2 && as_integer(list[0]) && is_index(list[1]));
  };
  const auto is_on_a_scale = [](const Labels& list) {
    return list.size() < 2 || std::ranges::count(kUsualFractions, list[1]) > 0;
  };
  const auto is_no_list = [](const Labels& list) {
    return list.size() == 2 && (list[0] == list[1] || (list[1].size() > 1 && list[1].starts_with('0')));
  };
  return std::ranges::all_of(lists, is_pair) &&
         (std::ranges::all_of(lists, is_on_a_scale) || std::ranges::any_of(lists, is_no_list));
}

// A label of its own also stands alone, or at another place in a list. The halves of "Yes, often" do not.
Evidence weigh_separator(const std::vector<std::string_view>& cells, char separator) {
  std::vector<Labels> lists;
  std::map<std::string, std::set<std::size_t>> places;  // 0 is alone
  for (const std::string_view cell : cells) {
    Labels& list = lists.emplace_back();
    for (const std::string_view part : split(cell, separator)) {
      if (part.size() > kLongestListedLabel) return Evidence::kNone;
      if (!is_blank(part)) list.push_back(folded(part));
    }
    for (std::size_t i = 0; i < list.size(); ++i) places[list[i]].insert(list.size() == 1 ? 0 : i + 1);
  }
  const auto parts =
      std::ranges::count_if(places, [](const auto& entry) { return *entry.second.rbegin() > 0; });
  const auto free = std::ranges::count_if(places, [](const auto& entry) { return entry.second.size() > 1; });
  if (parts == 0) return Evidence::kNone;
  if (separator == ';' || separator == '|') return free * 4 >= parts ? Evidence::kClear : Evidence::kWeak;
  const auto is_number = [](const auto& entry) { return as_integer(entry.first).has_value(); };
  if (free == 0 && !std::ranges::all_of(places, is_number)) return Evidence::kNone;
  return free * 2 > parts && !are_decimals(lists) ? Evidence::kClear : Evidence::kWeak;
}

}  // namespace

Labels labels_in(std::string_view cell, std::optional<char> separator) {
  cell = trim(cell);
  std::optional<Labels> items = bracketed_items(cell);
  if (!items) {
    const std::vector<std::string_view> parts = separator ? split(cell, *separator) : std::vector{cell};
    items.emplace(parts.begin(), parts.end());
  }
  std::erase_if(*items, is_blank);
  for (std::string& item : *items) item = plain_label(item);
  return std::move(*items);
}

ListForm find_list_form(const SourceTable& table, std::size_t column) {
  // Distinct ones, so that a rare list among many single labels is seen.
  std::unordered_set<std::string_view> seen;
  std::vector<std::string_view> cells;
  for (const TableRow& row : table.rows) {
    const std::string_view cell = trim(row.cell(column));
    if (cell.size() > kLongestList) return {};
    if (!cell.empty() && seen.insert(cell).second) cells.push_back(cell);
    if (cells.size() == kCellsToJudgeBy) break;
  }
  const auto lists = std::ranges::count_if(
      cells, [](std::string_view cell) { return bracketed_items(cell) && is_surely_a_list(cell); });
  const auto has_choices = [](std::string_view cell) {
    return cell.starts_with(R"({"choices")") && bracketed_items(cell);
  };
  if (lists * 4 > std::ssize(cells) || std::ranges::any_of(cells, has_choices))
    return {.evidence = Evidence::kClear, .has_brackets = true};

  ListForm form;
  std::ptrdiff_t most = 0;
  for (const char separator : {';', '|', ',', '#'}) {
    const auto count =
        std::ranges::count_if(cells, [&](std::string_view cell) { return cell.find(separator) != kNowhere; });
    if (count == 0) continue;
    const Evidence evidence = weigh_separator(cells, separator);
    if (std::pair(evidence, count) <= std::pair(form.evidence, most)) continue;
    form = {.evidence = evidence, .separator = separator};
    most = count;
  }
  return form;
}

}  // namespace assay
