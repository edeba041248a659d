#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "harness/analysis/machine.h"
#include "harness/analysis/suite_title.h"
#include "harness/base/add_once.h"
#include "harness/base/strings.h"
#include "harness/render/control_text.h"
#include "harness/render/figure_text.h"
#include "harness/render/load_text.h"
#include "harness/report/cells.h"
#include "harness/report/sections.h"
#include "harness/report/verdict_text.h"
#include "harness/report/warnings.h"

namespace assay {
namespace {

std::string claim_across_machines(const Study& study, const HeadToHead& duel) {
  const auto record_of = [&](std::size_t contender) -> const RunRecord& {
    return study.runs[study.contenders[contender].run].run->record;
  };
  const auto [quick, other] = machine_names(record_of(duel.quick), record_of(duel.other));
  return fmt::format(
      "The runs were on different machines, so their times rank no route or method: a request took {} ms on "
      "{} and {} ms on {}",
      format_ms(duel.mean_ms.a), quick, format_ms(duel.mean_ms.b), other);
}

std::string speed_claim(const Study& study, const HeadToHead& duel) {
  const std::string& quick = study.contenders[duel.quick].name;
  const std::string& other = study.contenders[duel.other].name;
  const Figure& ratio = duel.times_as_fast;
  if (!ratio.value) return fmt::format("The speeds of {} and {} cannot be compared", quick, other);
  if (ratio.caveats.has(Caveat::kOtherHardware)) return claim_across_machines(study, duel);
  const std::string value = format_ratio(ratio.value);
  const std::string interval =
      ratio.low ? "95% interval " + format_ratio_interval(ratio) : "too few cases for an interval";
  const std::string range = duel.ratio_range ? fmt::format("{} to {}", format_ratio(duel.ratio_range->first),
                                                           format_ratio(duel.ratio_range->second))
                                             : "";
  const bool in_one_run = !ratio.caveats.has(Caveat::kSeparateRuns);
  if (duel.ratio_range && (in_one_run || duel.surely_faster)) {
    return fmt::format("Depending on the case, {} was {} as fast as {}", quick, range, other);
  }
  if (duel.surely_faster) {
    return fmt::format("On these cases {} is {} as fast as {} ({})", quick, value, other, interval);
  }
  if (in_one_run && !ratio.low) {
    return fmt::format("On too few cases for an interval, {} was {} as fast as {}", quick, value, other);
  }
  return fmt::format("Neither {} nor {} is shown to be faster ({})", quick, other,
                     duel.ratio_range ? range + ", depending on the case" : value + ", " + interval);
}

std::string finding_of(const Study& study, const HeadToHead& duel) {
  const Contender& quick = study.contenders[duel.quick];
  const Contender& other = study.contenders[duel.other];
  const std::size_t graded = study.matchups[duel.matchup].result.counts.graded;
  const std::string text = speed_claim(study, duel) + mark_of(duel.times_as_fast);
  if (graded == 0) return text + "; accuracy was not graded.";
  const std::string_view better = duel.micro_f1_gain ? "better by micro-F1" : "more accurate";
  if (!duel.accuracy_differs) return fmt::format("{}; neither is shown to be {}.", text, better);
  return fmt::format("{}; {} is {}.", text, (duel.quick_is_ahead() ? quick : other).name, better);
}

// Of one contender or two, where whole answers and fields say little. It ends with a space.
std::string f1_sentence(std::initializer_list<const Contender*> contenders) {
  const bool has_labels = (*contenders.begin())->figures.micro_f1.value.has_value();
  std::vector<std::string> parts;
  for (const Contender* contender : contenders) {
    const MethodFigures& figures = contender->figures;
    const Figure& f1 = has_labels ? figures.micro_f1 : figures.leaf_f1;
    if (f1.value && (has_labels || figures.extracts))
      parts.push_back(fmt::format("{} for {}", figure_in_prose(f1, format_score), contender->name));
  }
  if (parts.empty()) return "";
  return fmt::format("{} is {}. ",
                     has_labels ? "Micro-F1 over the true labels" : "F1 over the answers' leaves",
                     in_words(parts, "and"));
}

std::string floor_sentence(const Contender& contender) {
  if (!contender.quality || !contender.quality->overall.floor) return "";
  const FieldQuality& overall = contender.quality->overall;
  return fmt::format(" Field by field, {} scores {}, where always giving the commonest label scores {}.",
                     contender.name, format_percent(overall.accuracy.value), format_percent(overall.floor));
}

std::string explanation_of(const Study& study, const HeadToHead& duel) {
  const Contender& quick = study.contenders[duel.quick];
  const Contender& other = study.contenders[duel.other];
  const std::size_t graded = study.matchups[duel.matchup].result.counts.graded;
  const Figure& gain = duel.accuracy_gain;
  std::string text;
  const Caveats& caveats = duel.times_as_fast.caveats;
  if (!duel.times_as_fast.value) {
    text = fmt::format("There is no ratio of latencies, since {}. ", duel.times_as_fast.reason);
  } else if (!caveats.has(Caveat::kOtherHardware)) {
    text = fmt::format("A request takes {} ms on average, against {} ms{}. ", format_ms(duel.mean_ms.a),
                       format_ms(duel.mean_ms.b),
                       caveats.has(Caveat::kFailures) ? ", on the cases that both answered" : "");
  }
  if (graded > 0) {
    text += f1_sentence({&quick, &other});
    text += fmt::format("Of {}, {} gets {} wholly right and {} {}: a difference of {} points ({}).",
                        count_of(graded, "graded case"), quick.name, format_count(duel.quick_correct),
                        other.name, format_count(duel.other_correct), format_points(gain.value),
                        gain.low ? "95% interval " + interval_text(gain, format_points) : gain.reason);
    text += floor_sentence(duel.accuracy_differs && !duel.quick_is_ahead() ? other : quick);
  }
  return std::string(trim(text));
}

std::string finding_alone(const Contender& contender) {
  const Figure& mean = contender.figures.latency_mean;
  const Figure& accuracy = contender.figures.answer_accuracy;
  const std::string speed = mean.value
                                ? fmt::format("took {} ms on average{}", format_ms(mean.value), mark_of(mean))
                                : "failed every request";
  if (const Figure& f1 = contender.figures.micro_f1; f1.value) {
    return fmt::format("On these cases {} {} and has a micro-F1 of {}.", contender.name, speed,
                       figure_in_prose(f1, format_score));
  }
  if (!accuracy.value)
    return fmt::format("On these cases {} {}; accuracy was not graded.", contender.name, speed);
  return fmt::format("On these cases {} {} and got {} of its {} wholly right.", contender.name, speed,
                     figure_in_prose(accuracy, format_percent), count_of(accuracy.count, "graded answer"));
}

void add_verdict(const Study& study, Page& page) {
  constexpr std::size_t kMostAgainstControl = 4;
  const Verdict& verdict = study.verdict;
  const bool is_graded =
      std::ranges::any_of(study.contenders, [](const Contender& each) { return each.quality.has_value(); });
  if (is_graded || verdict.required.least_accuracy || verdict.required.budget_ms)
    page.verdict = verdict_headline(study);
  page.reason = verdict_reason(study);
  if (verdict.ship) {
    const Contender& chosen = study.contenders[*verdict.ship];
    page.ship = Shipment{study.runs[chosen.run].run->folder, chosen.figures.method};
  }
  std::vector<ControlResult> control = study.control;
  std::ranges::stable_sort(control, std::ranges::greater(),
                           [](const ControlResult& each) { return each.gap.difference.value; });
  page.control = control_sentences(std::span(control).first(std::min(control.size(), kMostAgainstControl)));
  if (control.size() > kMostAgainstControl)
    page.control.push_back(fmt::format("{} more scored lower; assay diff sets any method against the control",
                                       control.size() - kMostAgainstControl));
}

// It is what a run under load was made for, so it goes before what the unloaded pass shows.
void lead_with_capacity(const Study& study, Page& page) {
  std::multimap<std::pair<double, double>, std::string, std::greater<>> best_first;
  for (const StudiedRun& studied : study.runs) {
    if (!studied.summary.load) continue;
    for (const Capacity& capacity : studied.summary.load->capacities) {
      if (!capacity.is_known()) continue;
      const LevelFigures level = capacity.level.value_or(LevelFigures());
      best_first.emplace(std::pair(level.correct_per_s.value_or(0), level.rate),
                         fmt::format("{}{}.", study.runs.size() == 1 ? "" : studied.name + ": ",
                                     capacity_sentence(studied.run->record.load.value(), capacity)));
    }
  }
  if (best_first.empty()) return;
  std::string others;
  for (const auto& [key, sentence] : best_first | std::views::drop(1)) others += sentence + ' ';
  page.explanation = fmt::format("{}Without load: {} {}", others, page.finding, page.explanation);
  page.finding = best_first.begin()->second;
  if (study.verdict.required.least_accuracy || study.verdict.required.budget_ms) return;
  page.verdict.clear();
  page.ship.reset();
}

}  // namespace

Page opening(const Study& study) {
  constexpr std::size_t kLongestTitle = 100;
  std::vector<std::string> suites;
  std::vector<std::string> subjects;
  std::vector<std::string> failed;
  for (const StudiedRun& studied : study.runs) {
    add_once(suites, suite_title(*studied.run));
    if (has_model(studied.run->record)) add_once(subjects, studied.run->record.model.name);
    if (!studied.audit.failures.empty()) failed.push_back(studied.run->record.name);
  }
  const Run& first = *study.runs.front().run;
  if (study.runs.size() == 1) {
    subjects.push_back(first.record.label);
    subjects.push_back(fmt::format("{} × {}", count_of(first.suite.cases.size(), "case"),
                                   count_of(static_cast<std::size_t>(first.suite.repeats()), "repeat")));
  } else {
    subjects.push_back(count_of(study.runs.size(), "run"));
  }

  Page page{.title = abbreviate(fmt::to_string(fmt::join(suites, ", ")), kLongestTitle),
            .subject = fmt::format("{}", fmt::join(subjects, " · ")),
            .audit_failed = !failed.empty(),
            .audit = "Audit passed",
            .warnings = warnings_of(study)};
  if (page.audit_failed) {
    page.audit = fmt::format("Audit failed for {}. Do not rely on this page: the provenance below says why.",
                             fmt::join(failed, ", "));
  }
  add_verdict(study, page);
  if (study.head_to_head) {
    page.finding = finding_of(study, *study.head_to_head);
    page.explanation = explanation_of(study, *study.head_to_head);
  } else if (study.contenders.empty()) {
    page.finding = "Nothing has been measured yet.";
  } else {
    page.finding = finding_alone(study.contenders.front());
    const Contender& only = study.contenders.front();
    page.explanation =
        "There is nothing to compare it with. " + (only.figures.micro_f1.value ? "" : f1_sentence({&only}));
    page.explanation = std::string(trim(page.explanation)) + floor_sentence(only);
  }
  lead_with_capacity(study, page);
  return page;
}

}  // namespace assay
