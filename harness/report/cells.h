// How the sections write figures and values.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/render/figure_text.h"
#include "harness/report/page.h"
#include "harness/report/study.h"

namespace assay {

std::string count_of(std::size_t count, std::string_view noun);  // "12,500 cases"

// "12.0% to 40.1%", or "" without an interval.
std::string interval_text(const Figure& estimate, FigureWriter write);

// "16.7% (95% interval 4.7% to 44.8%)"
std::string figure_in_prose(const Figure& estimate, FigureWriter write);

// A string as it is, anything else as JSON; either is cut if it is long.
std::string value_text(const Json& value);

// "30 more cases are left out. ", or "" if all are shown.
std::string left_out(std::size_t all, std::size_t shown, std::string_view noun);

// A method's class in page.css.
std::string colour_of(std::string_view method);

PageCell text_cell(std::string text);
PageCell count_cell(std::size_t count);
PageCell figure_cell(std::optional<double> figure, FigureWriter write);
PageCell figure_cell(const Figure& figure, FigureWriter write);  // with its interval and its mark
PageCell contender_cell(const Study& study, const Contender& contender);

// Gives `table`, which has a row for each of `lines`, a column for each of their figures of these ranks.
void add_figure_columns(std::span<const MethodFigures> lines, Rank first, Rank last, PageTable& table);

// A row for each contender, with those figures.
PageTable contender_table(const Study& study, Rank first, Rank last);

// What each --min-confidence would keep.
PageTable thresholds_table(const std::vector<CoveragePoint>& points);

// Drops the numeric columns that hold no figure.
PageTable without_empty_columns(PageTable table);

}  // namespace assay
