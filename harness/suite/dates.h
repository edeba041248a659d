// Dates as people write them. Stored runs are graded by this, so it can change only with the run format.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace assay {

// How to read 01/02/2024.
enum class DayOrder : char { kUnknown, kDayFirst, kMonthFirst };

// Nothing for a text that is not just a date with a year of four digits, or that could be two days. A weekday
// and a time of day are passed over.
std::optional<std::chrono::year_month_day> read_date(std::string_view text, DayOrder order);

}  // namespace assay
