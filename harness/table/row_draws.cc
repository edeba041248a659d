#include "harness/table/row_draws.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "harness/base/random.h"
#include "harness/table/near_copy.h"

namespace assay {
namespace {

using Indexes = std::vector<std::size_t>;
// For each field, a number for each of its values.
using Tally = std::vector<std::vector<std::size_t>>;

Indexes shuffled(const std::vector<LabelledRow>& rows, Random& random) {
  Indexes order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](std::size_t i) { return std::tie(rows[i].text, rows[i].labels, rows[i].id); });
  random.shuffle(order);
  return order;
}

Tally empty_tally(const LabelledRows& table) {
  Tally tally;
  for (const Field& field : table.fields) tally.emplace_back(field.values.size());
  return tally;
}

void count_labels(const LabelledRow& row, Tally& tally) {
  for (std::size_t field = 0; field < tally.size(); ++field) {
    if (row.labels[field] != kNoLabel) ++tally[field][row.labels[field]];
  }
}

// The rows of each value of the field that has the most values.
std::vector<Indexes> strata(const LabelledRows& table, const Indexes& order) {
  if (table.fields.empty()) return {order};
  const auto lead =
      std::ranges::max_element(table.fields, {}, [](const Field& field) { return field.values.size(); });
  std::map<int, Indexes> by_label;
  for (const std::size_t i : order) by_label[table.rows[i].labels[lead - table.fields.begin()]].push_back(i);
  std::vector<Indexes> groups;
  groups.reserve(by_label.size());
  for (auto& entry : by_label) groups.push_back(std::move(entry.second));
  return groups;
}

}  // namespace

std::vector<LabelledRow> draw_examples(const LabelledRows& table, std::size_t count, std::uint64_t seed) {
  if (count == 0) return {};
  Random random(seed);
  Indexes order = shuffled(table.rows, random);
  std::erase_if(order, [&](std::size_t i) { return std::ranges::count(table.rows[i].labels, kNoLabel) > 0; });
  Tally in_table = empty_tally(table);
  std::size_t text_bytes = 0;
  for (const LabelledRow& row : table.rows) {
    count_labels(row, in_table);
    text_bytes += row.text.size();
  }

  Tally shown = empty_tally(table);
  // A label's last row is better spent as a case, and a long example slows every request.
  const auto cost = [&](std::size_t i) {
    const LabelledRow& row = table.rows[i];
    bool is_last = false;
    std::size_t repeated = 0;
    for (std::size_t field = 0; field < shown.size(); ++field) {
      const std::size_t times = shown[field][row.labels[field]];
      is_last = is_last || times + 1 >= in_table[field][row.labels[field]];
      repeated += times;
    }
    return std::tuple(is_last, repeated, row.text.size() * table.rows.size() > 2 * text_bytes);
  };
  std::vector<LabelledRow> examples;
  std::set<std::string> texts;
  while (examples.size() < count && !order.empty()) {
    const auto best = std::ranges::min_element(order, {}, cost);
    if (const LabelledRow& row = table.rows[*best]; texts.insert(near_copy_key(row.text)).second) {
      count_labels(row, shown);
      examples.push_back(row);
      std::erase_if(order, [&](std::size_t i) { return table.rows[i].text == row.text; });
    } else {
      order.erase(best);
    }
  }
  return examples;
}

void leave_out(LabelledRows& table, std::span<const Example> examples) {
  if (examples.empty()) return;
  std::set<std::string> texts;
  for (const Example& example : examples) texts.insert(near_copy_key(example.context));
  std::erase_if(table.rows, [&](const LabelledRow& row) { return texts.contains(near_copy_key(row.text)); });
}

void keep_sample(LabelledRows& table, std::size_t count, std::uint64_t seed) {
  const std::size_t total = table.rows.size();
  if (count >= total) return;
  Random random(seed);
  std::vector<Indexes> groups = strata(table, shuffled(table.rows, random));

  // Each group gets its share rounded down, and those with the largest remainders one more.
  random.shuffle(groups);
  std::ranges::stable_sort(groups, std::greater(),
                           [&](const Indexes& group) { return group.size() * count % total; });
  std::size_t spare = count;
  for (const Indexes& group : groups) spare -= group.size() * count / total;

  Indexes kept;
  for (std::size_t place = 0; place < groups.size(); ++place) {
    Indexes& group = groups[place];
    const std::size_t share = (group.size() * count / total) + (place < spare ? 1 : 0);
    // Even steps through rows in the order of their labels keep the other fields in proportion too.
    std::ranges::stable_sort(
        group, [&](std::size_t a, std::size_t b) { return table.rows[a].labels < table.rows[b].labels; });
    const std::size_t start = random.below(group.size());
    for (std::size_t step = 0; step < share; ++step)
      kept.push_back(group[(start + (step * group.size())) / share]);
  }
  std::ranges::sort(kept);
  std::vector<LabelledRow> rows;
  rows.reserve(count);
  for (const std::size_t i : kept) rows.push_back(std::move(table.rows[i]));
  table.rows = std::move(rows);
}

}  // namespace assay
