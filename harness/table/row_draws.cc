#include "harness/table/row_draws.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "harness/base/random.h"
#include "harness/table/near_copy.h"

namespace assay {
namespace {

using Indexes = std::vector<std::size_t>;
// For each field, a number for each of its values.
using Tally = std::vector<std::vector<std::size_t>>;

Random random_for(std::string_view text, std::uint64_t seed) {
  return Random(hash_bytes(text) ^ Random(seed).next());
}

// Each row draws its lot from its own text, and each copy of a text the next one.
Indexes by_lot(const std::vector<LabelledRow>& rows, std::uint64_t seed) {
  std::vector<std::uint64_t> lots(rows.size());
  std::ranges::transform(rows, lots.begin(),
                         [&](const LabelledRow& row) { return random_for(row.text, seed).next(); });
  Indexes order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  const auto key = [&](std::size_t i) {
    return std::tie(lots[i], rows[i].text, rows[i].labels, rows[i].answer, rows[i].id);
  };
  std::ranges::sort(order, {}, key);
  for (std::size_t first = 0, at = 0; first < order.size(); first = at) {
    Random random = random_for(rows[order[first]].text, seed);
    for (; at < order.size() && rows[order[at]].text == rows[order[first]].text; ++at)
      lots[order[at]] = random.next();
  }
  std::ranges::sort(order, {}, key);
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

// Reorders rows so that any first few have each value of the fields in its proportion. The k-th row of a
// value, from 0, is due at (k + 1/2) / n, where n is the value's rows: no other value's rows bear on that.
Indexes interleaved(const LabelledRows& table, Indexes order, std::span<const std::size_t> fields,
                    std::uint64_t seed) {
  if (fields.empty()) return order;
  std::map<int, Indexes> by_label;
  for (const std::size_t i : order) by_label[table.rows[i].labels[fields.front()]].push_back(i);
  std::vector<std::tuple<double, std::uint64_t, std::size_t>> turns;
  for (auto& [label, rows] : by_label) {
    const std::string name =
        label == kNoLabel ? "" : dump_compact(table.fields[fields.front()].values[label]);
    const std::uint64_t lot = random_for(name, seed).next();
    const Indexes group = interleaved(table, std::move(rows), fields.subspan(1), lot);
    for (std::size_t k = 0; k < group.size(); ++k) {
      // The first is due by lot, so that a rare value has its fair chance.
      const double turn = k == 0 ? static_cast<double>(lot >> 11U) * 0x1p-53 : static_cast<double>(k) + 0.5;
      turns.emplace_back(turn / static_cast<double>(group.size()), lot, group[k]);
    }
  }
  std::ranges::sort(turns);
  std::ranges::transform(turns, order.begin(), [](const auto& turn) { return std::get<2>(turn); });
  return order;
}

}  // namespace

std::vector<LabelledRow> draw_examples(const LabelledRows& table, std::size_t count, std::uint64_t seed) {
  if (count == 0) return {};
  Indexes order = by_lot(table.rows, seed);
  std::erase_if(order, [&](std::size_t i) { return !table.rows[i].is_whole; });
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
      if (row.labels[field] == kNoLabel) continue;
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

std::vector<std::size_t> keep_pool_rows(LabelledRows& table, std::span<const std::string_view> cases,
                                        std::span<const std::size_t> unwanted) {
  std::unordered_set<std::string> keys;
  for (const std::string_view text : cases) keys.insert(near_copy_key(text));
  std::vector<std::size_t> gone;
  std::erase_if(table.rows, [&](const LabelledRow& row) {
    if (!row.has_label()) return true;
    const bool goes =
        keys.contains(near_copy_key(row.text)) || std::ranges::binary_search(unwanted, row.number);
    if (goes) gone.push_back(row.number);
    return goes;
  });
  return gone;
}

void keep_sample(LabelledRows& table, std::size_t count, std::uint64_t seed) {
  if (count >= table.rows.size()) return;
  // Each further field would let one row more change one more case.
  constexpr std::size_t kMostStrata = 2;
  Indexes fields = table.strata;
  std::ranges::stable_sort(fields, std::greater(),
                           [&](std::size_t i) { return table.fields[i].values.size(); });
  fields.resize(std::min(fields.size(), kMostStrata));
  Indexes kept = interleaved(table, by_lot(table.rows, seed), fields, seed);
  kept.resize(count);
  std::ranges::sort(kept);
  std::vector<LabelledRow> rows;
  rows.reserve(count);
  for (const std::size_t i : kept) rows.push_back(std::move(table.rows[i]));
  table.rows = std::move(rows);
}

}  // namespace assay
