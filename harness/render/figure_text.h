// How figures, their intervals and their marks are written for people.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/analysis/comparison.h"
#include "harness/analysis/method_figures.h"

namespace assay {

std::string format_ms(std::optional<double> milliseconds);    // "1234.5", "0.123"
std::string format_percent(std::optional<double> rate);       // "83.3%"
std::string format_ratio(std::optional<double> ratio);        // "5.71×"
std::string format_score(std::optional<double> score);        // "0.412"
std::string format_points(std::optional<double> difference);  // "+8.3", for a difference of rates
std::string format_p(double p);                               // "p = 0.031"

using FigureWriter = std::string (*)(std::optional<double>);

FigureWriter writer_for(Unit unit);

// The heading with a capital, for a page.
std::string title_of(const FigureSpec& spec);

// What follows a figure that has caveats; otherwise "". That of a ratio names them: " (!) failures, retries".
std::string mark_of(const Figure& figure, Unit unit = Unit::kRatio);

// The value, then its interval if it has one, then its mark: "5.71× (5.20× to 6.31×) (!) retries".
std::string format_figure(const Figure& figure, Unit unit);

std::string format_ratio_interval(const Figure& ratio);  // "5.20 to 6.31", or a dash

// "212.0 tokens in and 31.5 out", with the costs that are known.
std::string format_usage(const Usage& usage);

// "1.0, 2.5"
std::string format_values(std::span<const double> values, Unit unit);

// The figures of these ranks that some of `lines` has something to show for, in the order of kFigures.
std::vector<const FigureSpec*> columns_for(std::span<const MethodFigures> lines, Rank first, Rank last);

// Why figures that could have an interval lack it, each reason once.
std::vector<std::string> interval_reasons(std::span<const MethodFigures> lines);

// "McNemar p = 0.031, Holm p = 0.062", without the correction where it changes nothing; "" if nothing is
// graded.
std::string format_test(const MethodComparison& comparison);

}  // namespace assay
