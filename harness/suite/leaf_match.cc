#include "harness/suite/leaf_match.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "harness/base/limits.h"
#include "harness/suite/best_pairs.h"
#include "harness/text/schema_walk.h"

namespace assay {
namespace {

struct Spot {
  RulePlace rules;
  LeafDetails* details = nullptr;
  std::string pointer;  // both are empty without details
  std::string path;

  Spot inside(std::string_view step, bool is_item) const {
    Spot inner{rules.inside(step), details};
    if (details == nullptr) return inner;
    inner.pointer = pointer + pointer_step(step);
    inner.path = path + (is_item ? "/*" : pointer_step(step));
    return inner;
  }
};

// Leaves out the order of keys and of unordered lists.
std::string sorting_key(const Json& value, const RulePlace& rules) {
  if (!value.is_structured()) return dump_compact(value);
  std::vector<std::string> parts;
  for (const auto& entry : value.items()) {
    parts.push_back((value.is_object() ? dump_compact(entry.key()) : "") +
                    sorting_key(entry.value(), rules.inside(entry.key())));
  }
  if (value.is_object() || rules.is_unordered()) std::ranges::sort(parts);
  return fmt::format("[{}]", fmt::join(parts, ","));
}

// The indexes of `list` in an order of the items' own, so that ties fall the same way however it is written.
std::vector<std::size_t> own_order(const Json& list, const RulePlace& item_rules) {
  std::vector<std::pair<std::string, std::size_t>> keyed;
  keyed.reserve(list.size());
  for (const Json& item : list) keyed.emplace_back(sorting_key(item, item_rules), keyed.size());
  std::ranges::sort(keyed);
  std::vector<std::size_t> order(keyed.size());
  std::ranges::transform(keyed, order.begin(), [](const auto& entry) { return entry.second; });
  return order;
}

LeafMatch match(const Json* expected, const Json* given, const Spot& spot);

LeafMatch match_members(const Json& expected, const Json& given, const Spot& spot) {
  LeafMatch total;
  for (const auto& [name, value] : expected.get_ref<const Json::object_t&>())
    total += match(&value, find_member(given, name), spot.inside(name, false));
  for (const auto& [name, value] : given.get_ref<const Json::object_t&>()) {
    if (!expected.contains(name)) total += match(nullptr, &value, spot.inside(name, false));
  }
  return total;
}

LeafMatch match_in_order(const Json& expected, const Json& given, const Spot& spot) {
  LeafMatch total;
  for (std::size_t i = 0; i < std::max(expected.size(), given.size()); ++i) {
    total += match(i < expected.size() ? &expected[i] : nullptr, i < given.size() ? &given[i] : nullptr,
                   spot.inside(std::to_string(i), true));
  }
  return total;
}

// The pairs have the most right leaves, and among such pairings the most items that are wholly right.
LeafMatch match_unordered(const Json& expected, const Json& given, const Spot& spot) {
  const Spot trial{spot.rules.inside("*")};
  const std::vector<std::size_t> wanted = own_order(expected, trial.rules);
  const std::vector<std::size_t> offered = own_order(given, trial.rules);
  const std::size_t rows = std::min(wanted.size(), kMaxUnorderedItems);
  const std::size_t columns = std::min(offered.size(), 2 * kMaxUnorderedItems);
  std::vector<std::int64_t> gains;
  gains.reserve(rows * columns);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      const LeafMatch pair = match(&expected[wanted[row]], &given[offered[column]], trial);
      gains.push_back(static_cast<std::int64_t>((pair.counts.right * (rows + 1)) + (pair.is_equal ? 1 : 0)));
    }
  }
  std::vector<const Json*> partners(expected.size());
  std::vector<char> is_taken(given.size());
  const std::vector<std::optional<std::size_t>> pairs = best_pairs(gains, rows, columns);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::optional<std::size_t> column = pairs[row];
    if (!column) continue;
    partners[wanted[row]] = &given[offered[*column]];
    is_taken[*column] = 1;
  }
  LeafMatch total;
  for (std::size_t i = 0; i < expected.size(); ++i)
    total += match(&expected[i], partners[i], spot.inside(std::to_string(i), true));
  for (std::size_t column = 0; column < offered.size(); ++column) {
    if (is_taken[column] == 0) total += match(nullptr, &given[offered[column]], spot.inside("-", true));
  }
  return total;
}

bool is_leaf(const Json* value) { return value != nullptr && value->is_primitive() && !value->is_null(); }

bool has_parts(const Json* value) { return value != nullptr && value->is_structured() && !value->empty(); }

void note_difference(const Json* expected, const Json* given, const Spot& spot) {
  LeafDifference& difference = spot.details->differences.emplace_back(LeafDifference{spot.pointer});
  if (expected != nullptr) difference.expected.emplace(*expected);
  if (given != nullptr) difference.given.emplace(*given);
}

// Neither has parts.
LeafMatch match_leaves(const Json* expected, const Json* given, const Spot& spot) {
  const bool is_equal =
      expected != nullptr && given != nullptr && spot.rules.leaves().takes_as_equal(*expected, *given);
  const LeafCounts counts{is_equal && is_leaf(expected) ? 1U : 0U, is_leaf(given) ? 1U : 0U,
                          is_leaf(expected) ? 1U : 0U};
  if (spot.details == nullptr) return {counts, is_equal};
  if (counts.given + counts.expected > 0) spot.details->by_path[spot.path] += counts;
  if (!is_equal) note_difference(expected, given, spot);
  return {counts, is_equal};
}

LeafMatch match_alike(const Json& expected, const Json& given, const Spot& spot) {
  if (expected.is_object()) return match_members(expected, given, spot);
  return (spot.rules.is_unordered() ? match_unordered : match_in_order)(expected, given, spot);
}

LeafMatch match(const Json* expected, const Json* given, const Spot& spot) {
  if (spot.rules.is_ignored()) return {};
  if (!has_parts(expected) && !has_parts(given)) return match_leaves(expected, given, spot);
  if (expected != nullptr && given != nullptr && expected->type() == given->type())
    return match_alike(*expected, *given, spot);
  // Of different shapes: each side's leaves count against nothing.
  const auto noted = spot.details == nullptr ? 0 : std::ssize(spot.details->differences);
  LeafMatch total{.is_equal = false};
  if (has_parts(expected)) total += match_alike(*expected, Json(expected->type()), spot);
  if (is_leaf(expected)) total += match_leaves(expected, nullptr, spot);
  if (has_parts(given)) total += match_alike(Json(given->type()), *given, spot);
  if (is_leaf(given)) total += match_leaves(nullptr, given, spot);
  if (spot.details == nullptr) return total;
  // A missing item's nulls tell nothing more.
  std::vector<LeafDifference>& differences = spot.details->differences;
  const auto is_idle = [](const LeafDifference& each) {
    const Json value = each.expected.value_or(each.given.value_or(Json()));
    return !is_leaf(&value);
  };
  differences.erase(std::remove_if(differences.begin() + noted, differences.end(), is_idle),
                    differences.end());
  if (std::ssize(differences) == noted) note_difference(expected, given, spot);
  return total;
}

}  // namespace

void sort_unordered(Json& value, const RulePlace& rules) {
  if (!value.is_structured()) return;
  for (const auto& entry : value.items()) sort_unordered(entry.value(), rules.inside(entry.key()));
  if (!value.is_array() || !rules.is_unordered()) return;
  Json sorted = Json::array();
  for (const std::size_t index : own_order(value, rules.inside("*")))
    sorted.push_back(std::move(value[index]));
  value = std::move(sorted);
}

LeafMatch match_field(const std::string& name, const Json& expected, const Json* given,
                      const RulePlace& answer, LeafDetails* details) {
  return match(&expected, given, Spot{answer, details}.inside(name, false));
}

}  // namespace assay
