#include "harness/render/figure_text.h"

#include <fmt/ranges.h>

#include <algorithm>

#include <fmt/format.h>
#include "harness/base/add_once.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

std::string format_whole(std::optional<double> count) { return count ? fmt::format("{:.0f}", *count) : "-"; }

std::string format_tokens(std::optional<double> mean) { return mean ? fmt::format("{:.1f}", *mean) : "-"; }

std::string format_cost(std::optional<double> cost) {
  return cost ? fmt::format("{:.{}f}", *cost, *cost < 1 ? 4 : 2) : "-";
}

}  // namespace

std::string format_ms(std::optional<double> milliseconds) {
  return milliseconds ? fmt::format("{:.{}f}", *milliseconds, *milliseconds < 10 ? 3 : 1) : "-";
}

std::string format_percent(std::optional<double> rate) {
  return rate ? fmt::format("{:.1f}%", *rate * 100) : "-";
}

std::string format_ratio(std::optional<double> ratio) { return ratio ? fmt::format("{:.2f}×", *ratio) : "-"; }

std::string format_score(std::optional<double> score) { return score ? fmt::format("{:.3f}", *score) : "-"; }

std::string format_points(std::optional<double> difference) {
  if (!difference) return "-";
  const std::string text = fmt::format("{:+.1f}", *difference * 100);
  return text.substr(1) == "0.0" ? "0.0" : replace_all(text, "-", "−");
}

std::string format_p(double p) { return p < 0.0001 ? "p < 0.0001" : fmt::format("p = {:.3g}", p); }

FigureWriter writer_for(Unit unit) {
  switch (unit) {
    case Unit::kMilliseconds:
      return format_ms;
    case Unit::kRatio:
      return format_ratio;
    case Unit::kShare:
      return format_percent;
    case Unit::kScore:
      return format_score;
    case Unit::kTokens:
      return format_tokens;
    case Unit::kCost:
      return format_cost;
    case Unit::kCount:
      break;
  }
  return format_whole;
}

std::string title_of(const FigureSpec& spec) {
  std::string title(spec.heading);
  const bool is_symbol = title == "n" || title.starts_with("p95");
  if (!is_symbol) title.front() = static_cast<char>(title.front() - 'a' + 'A');
  return title;
}

std::string mark_of(const Figure& figure, Unit unit) {
  if (figure.caveats.empty()) return "";
  return unit == Unit::kRatio ? fmt::format(" (!) {}", fmt::join(figure.caveats.codes(), ", ")) : " (!)";
}

std::string format_figure(const Figure& figure, Unit unit) {
  const FigureWriter write = writer_for(unit);
  const std::string interval =
      figure.low ? fmt::format(" ({} to {})", write(figure.low), write(figure.high)) : "";
  return write(figure.value) + interval + mark_of(figure, unit);
}

std::string format_usage(const Usage& usage) {
  std::string text = fmt::format("{} tokens in and {} out", format_tokens(usage.tokens_in.value),
                                 format_tokens(usage.tokens_out.value));
  if (usage.cost.value) text += fmt::format("; 1,000 answers cost {}", format_cost(usage.cost.value));
  if (usage.cost_of_right.value)
    text += fmt::format(", and 1,000 right ones {}", format_cost(usage.cost_of_right.value));
  return text;
}

std::string format_values(std::span<const double> values, Unit unit) {
  std::string text;
  for (const double value : values) text += (text.empty() ? "" : ", ") + writer_for(unit)(value);
  return text;
}

std::vector<const FigureSpec*> columns_for(std::span<const MethodFigures> lines, Rank first, Rank last) {
  std::vector<const FigureSpec*> columns;
  for (const FigureSpec& spec : kFigures) {
    const auto has_something = [&](const MethodFigures& line) {
      const std::optional<double> value = spec.shown(line).value;
      return value && (*value != 0 || !spec.dull_at_zero);
    };
    if (spec.rank >= first && spec.rank <= last && std::ranges::any_of(lines, has_something))
      columns.push_back(&spec);
  }
  return columns;
}

std::vector<std::string> interval_reasons(std::span<const MethodFigures> lines) {
  std::vector<std::string> reasons;
  for (const MethodFigures& line : lines) {
    for (const FigureSpec& spec : kFigures) {
      const std::string& reason = spec.shown(line).reason;
      if (!reason.empty()) add_once(reasons, reason);
    }
  }
  return reasons;
}

std::string format_ratio_interval(const Figure& ratio) {
  return ratio.low && ratio.high ? fmt::format("{:.2f} to {:.2f}", *ratio.low, *ratio.high) : "-";
}

std::string format_test(const MethodComparison& comparison) {
  if (!comparison.mcnemar_p) return "";
  const std::string plain = format_p(*comparison.mcnemar_p);
  const std::string corrected = format_p(comparison.holm_p.value_or(*comparison.mcnemar_p));
  return fmt::format("McNemar {}{}", plain, corrected == plain ? "" : ", Holm " + corrected);
}

}  // namespace assay
