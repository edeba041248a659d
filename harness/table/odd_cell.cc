#include "harness/table/odd_cell.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "harness/base/strings.h"
#include "harness/table/near_copy.h"

namespace assay {
namespace {

constexpr std::array<std::string_view, 7> kPlaceholders = {"n/a", "na", "nan", "null", "-", "?", "tbd"};
constexpr std::size_t kRowsPerRareValue = 50;
// Shorter labels can differ by a mark on purpose, as "A" and "A-" do.
constexpr std::size_t kShortestWord = 4;

using Values = std::span<const ValueCount>;

const std::string& word_of(const ValueCount& count) { return count.value.get_ref<const std::string&>(); }

bool is_placeholder(std::string_view word) { return std::ranges::count(kPlaceholders, to_lower(word)) > 0; }

std::size_t most_rows_of_a_rare_value(Values values) {
  std::size_t rows = 0;
  for (const ValueCount& count : values) rows += count.rows;
  return std::max<std::size_t>(1, rows / kRowsPerRareValue);
}

// With ASCII in place of its full-width forms, U+FF01 to U+FF5E.
std::string narrowed(std::string word) {
  for (std::size_t at = word.find('\xEF'); at < word.size() && at + 2 < word.size();
       at = word.find('\xEF', at + 1)) {
    const unsigned code = ((static_cast<unsigned char>(word[at + 1]) & 0x3FU) << 6U) |
                          (static_cast<unsigned char>(word[at + 2]) & 0x3FU);
    if (code >= 0xF01U && code <= 0xF5EU) word.replace(at, 3, 1, static_cast<char>(code - 0xEE0U));
  }
  return word;
}

std::string digits_of(const std::string& word) {
  std::string digits;
  std::ranges::copy_if(narrowed(word), std::back_inserter(digits),
                       [](char c) { return c >= '0' && c <= '9'; });
  return digits;
}

// `read` gives what a folded word means in the type, if anything.
template <typename Read>
std::optional<OddCell> find_stray(Values values, std::string_view type, const Read& read) {
  std::set<std::int64_t> meanings;
  std::set<std::string> numbers;
  std::vector<const ValueCount*> strays;
  std::size_t typed_rows = 0;
  std::size_t stray_rows = 0;
  bool has_synonyms = false;
  for (const ValueCount& count : values) {
    if (const auto meaning = read(folded(word_of(count)))) {
      typed_rows += count.rows;
      has_synonyms = !meanings.insert(*meaning).second || has_synonyms;
      numbers.insert(std::to_string(std::llabs(static_cast<long long>(*meaning))));
    } else {
      stray_rows += count.rows;
      strays.push_back(&count);
    }
  }
  if (strays.empty() || meanings.size() < 2 || typed_rows < 3 || typed_rows <= stray_rows)
    return std::nullopt;

  // Beside "yes" and "no", a common "maybe" makes an enum. With "y" as well, no enum would be right.
  const std::size_t rare = most_rows_of_a_rare_value(values);
  const auto is_slip = [&](const ValueCount* count) {
    return count->rows <= rare || is_placeholder(word_of(*count)) ||
           numbers.contains(digits_of(word_of(*count)));
  };
  if (!has_synonyms && !std::ranges::all_of(strays, is_slip)) return std::nullopt;
  return OddCell{**std::ranges::min_element(strays, {}, &ValueCount::first_row),
                 fmt::format("is not {}, as {} other cells are", type, typed_rows), stray_rows};
}

std::optional<OddCell> find_placeholder(Values values) {
  const bool has_signs = std::ranges::count(values, "+", word_of) > 0;
  for (const ValueCount& count : values) {
    if (is_placeholder(word_of(count)) && !(has_signs && word_of(count) == "-"))
      return OddCell{count, "looks like a placeholder for a missing label"};
  }
  return std::nullopt;
}

std::optional<OddCell> find_lookalike(Values values) {
  const std::size_t rare = most_rows_of_a_rare_value(values);
  std::map<std::string, const ValueCount*> by_key;
  for (const ValueCount& count : values) {
    const auto [entry, is_new] = by_key.emplace(near_copy_key(narrowed(word_of(count))), &count);
    if (is_new) continue;
    const ValueCount& odd = entry->second->rows < count.rows ? *entry->second : count;
    const ValueCount& usual = &odd == &count ? *entry->second : count;
    if (entry->first.size() < kShortestWord && (odd.rows > rare || usual.rows <= rare)) continue;
    return OddCell{
        odd, fmt::format(R"(looks like "{}" of row {})", abbreviate(word_of(usual), 60), usual.first_row)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<OddCell> find_odd_cell(Values values) {
  std::optional<OddCell> number = find_stray(values, "a whole number", as_integer);
  std::optional<OddCell> truth = find_stray(values, "a yes or a no", as_boolean);
  if (truth && (!number || truth->strays < number->strays)) return truth;
  if (number) return number;
  std::optional<OddCell> placeholder = find_placeholder(values);
  return placeholder ? placeholder : find_lookalike(values);
}

}  // namespace assay
