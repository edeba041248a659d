#include "harness/suite/dates.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "harness/base/strings.h"
#include "harness/text/schema_walk.h"

namespace assay {
namespace {

using Day = std::optional<std::chrono::year_month_day>;

constexpr std::size_t kLongestDate = 80;
constexpr std::string_view kDateDigits = "0123456789";
constexpr std::string_view kDateMarks = " ,.-/";
constexpr std::array<std::string_view, 12> kMonths = {"january",   "february", "march",    "april",
                                                      "may",       "june",     "july",     "august",
                                                      "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays = {"monday", "tuesday",  "wednesday", "thursday",
                                                       "friday", "saturday", "sunday"};
constexpr std::array<std::string_view, 8> kFillers = {"st", "nd", "rd", "th", "the", "of", "at", "t"};

// Runs of digits, and runs of letters.
std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::size_t at = text.find_first_not_of(kDateMarks); at != kNowhere;
       at = text.find_first_not_of(kDateMarks, at)) {
    const std::size_t end = is_index(text.substr(at, 1)) ? text.find_first_not_of(kDateDigits, at)
                                                         : std::min(text.find_first_of(kDateDigits, at),
                                                                    text.find_first_of(kDateMarks, at));
    words.push_back(text.substr(at, end - at));
    at = end;
  }
  return words;
}

std::string_view without_time(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == kNowhere || colon == 0) return text;
  // In "10:00 to 2 May 2024", more than a time follows.
  const std::vector<std::string_view> rest = split(text.substr(colon), ' ');
  const auto starts_with_digit = [](std::string_view word) { return is_index(word.substr(0, 1)); };
  if (std::ranges::any_of(rest, starts_with_digit)) return text;
  return text.substr(0, text.find_last_not_of(kDateDigits, colon - 1) + 1);
}

Day day_of(std::string_view year, std::string_view month, std::string_view day) {
  if (year.size() != 4 || month.size() > 2 || day.size() > 2) return std::nullopt;
  const auto number = [](std::string_view digits) { return std::stoi(std::string(digits)); };
  const std::chrono::year_month_day date = std::chrono::year(number(year)) / number(month) / number(day);
  return date.ok() ? Day(date) : std::nullopt;
}

Day from_numbers(const std::vector<std::string_view>& numbers, DayOrder order) {
  if (numbers.size() == 1 && numbers[0].size() == 8)
    return day_of(numbers[0].substr(0, 4), numbers[0].substr(4, 2), numbers[0].substr(6));
  if (numbers.size() != 3) return std::nullopt;
  if (numbers[0].size() == 4) return day_of(numbers[0], numbers[1], numbers[2]);
  const Day day_first = day_of(numbers[2], numbers[1], numbers[0]);
  const Day month_first = day_of(numbers[2], numbers[0], numbers[1]);
  if (order != DayOrder::kUnknown) return order == DayOrder::kDayFirst ? day_first : month_first;
  if (day_first && month_first && day_first != month_first) return std::nullopt;
  return day_first ? day_first : month_first;
}

}  // namespace

Day read_date(std::string_view text, DayOrder order) {
  if (text.size() > kLongestDate) return std::nullopt;
  const std::string lower = to_lower(trim(text));
  std::vector<std::string_view> numbers;
  std::string month;
  for (const std::string_view word : words_of(without_time(lower))) {
    const auto is_cut_to_it = [&](std::string_view name) {
      return word.size() >= 3 && name.starts_with(word);
    };
    const auto* const named = std::ranges::find_if(kMonths, is_cut_to_it);
    if (is_index(word)) {
      numbers.push_back(word);
    } else if (named != kMonths.end() && month.empty()) {
      month = std::to_string(named - kMonths.begin() + 1);
    } else if (std::ranges::none_of(kWeekdays, is_cut_to_it) && std::ranges::count(kFillers, word) == 0) {
      return std::nullopt;
    }
  }
  if (month.empty()) return from_numbers(numbers, order);
  if (numbers.size() != 2) return std::nullopt;
  return numbers[0].size() == 4 ? day_of(numbers[0], month, numbers[1])
                                : day_of(numbers[1], month, numbers[0]);
}

}  // namespace assay
