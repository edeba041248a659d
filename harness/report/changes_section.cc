#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "harness/base/strings.h"
#include "harness/render/figure_text.h"
#include "harness/report/cells.h"
#include "harness/report/sections.h"

namespace assay {
namespace {

constexpr std::size_t kMostChanges = 20;
constexpr std::size_t kLongestText = 600;
// Of a longer answer, only the fields that differ are shown.
constexpr std::size_t kMostFieldsInFull = 8;

std::string format_p_value(std::optional<double> p) {
  return p < 0.0001 ? "under 0.0001" : fmt::format("{:.2g}", p.value_or(1));
}

PageTable matchup_table(const Study& study) {
  PageTable table{.columns = {{"From"},
                              {"To"},
                              {"Cases", true},
                              {"Graded", true},
                              {"Changed", true},
                              {"Became right", true},
                              {"Became wrong", true},
                              {"Points gained", true},
                              {"p", true},
                              {"Time taken", true}},
                  .caption =
                      "Answers are those of the first repeat. p is McNemar's, corrected by Holm's method "
                      "for this whole table; a large one does not show that two methods are equal."};
  for (const auto& [a, b, result] : study.matchups) {
    const bool by_case = study.runs[study.contenders[a].run].run->suite.report_by_case;
    table.rows.push_back(
        {contender_cell(study, study.contenders[a]), contender_cell(study, study.contenders[b]),
         count_cell(result.counts.cases), count_cell(result.counts.graded),
         count_cell(result.counts.answer_changed), count_cell(result.counts.wrong_to_correct),
         count_cell(result.counts.correct_to_wrong), figure_cell(result.accuracy_difference, format_points),
         figure_cell(result.holm_p, format_p_value),
         figure_cell(by_case ? Figure() : result.latency.figure, format_ratio)});
  }
  return without_empty_columns(std::move(table));
}

AnswerView answer_view(const std::string& who, const AnswerSide& side, const std::string& text) {
  if (side.error) return {who, "failed", abbreviate(*side.error, kLongestText)};
  const char* grade = side.correct == true ? "right" : "wrong";
  return {who, side.correct.has_value() ? grade : "ungraded", abbreviate(text, kLongestText)};
}

// The members of `answer` that changed, or all of `text` if it is no object.
std::string changed_part(const std::string& text, const std::vector<FieldFlip>& fields) {
  const std::optional<Json> answer = try_parse_json(text);
  if (!answer || !answer->is_object()) return text;
  std::string part = "…\n";
  for (const FieldFlip& flip : fields) {
    if (!answer->contains(flip.field)) continue;
    part += fmt::format("{}: {}\n", dump_compact(flip.field), dump_spaced(answer->at(flip.field)));
  }
  return part + "…";
}

ChangeView change_view(const CaseChange& change, const Suite& suite, const Contender& a, const Contender& b) {
  const bool in_part = change.expected.size() > kMostFieldsInFull && !change.fields.empty();
  const auto shown = [&](const std::string& text) {
    return in_part ? changed_part(text, change.fields) : text;
  };
  const auto item = std::ranges::find(suite.cases, change.a.case_id, &Case::id);
  return {.case_id = change.a.case_id,
          .context = item == suite.cases.end() ? "" : abbreviate(item->context, kLongestText),
          .expected =
              change.expected.empty() ? "" : abbreviate(shown(dump_indented(change.expected)), kLongestText),
          .answers = {answer_view(a.name, change.a, shown(change.a.text)),
                      answer_view(b.name, change.b, shown(change.b.text))}};
}

// Those that became wrong, then those that became right, then the rest. Either kind keeps a share of the
// room.
std::vector<const CaseChange*> most_telling(const std::vector<CaseChange>& changes) {
  std::vector<const CaseChange*> lost;
  std::vector<const CaseChange*> gained;
  std::vector<const CaseChange*> rest;
  for (const CaseChange& change : changes) {
    if (change.correct_to_wrong) {
      lost.push_back(&change);
    } else if (change.wrong_to_correct) {
      gained.push_back(&change);
    } else if (change.answer_changed) {
      rest.push_back(&change);
    }
  }
  lost.resize(std::min(lost.size(), kMostChanges - std::min(gained.size(), kMostChanges / 2)));
  lost.insert(lost.end(), gained.begin(), gained.end());
  lost.insert(lost.end(), rest.begin(), rest.end());
  lost.resize(std::min(lost.size(), kMostChanges));
  return lost;
}

}  // namespace

PageSection changes_section(const Study& study) {
  PageSection section{"changes", "Changed answers"};
  if (study.matchups.empty()) return section;
  section.groups.push_back({.blocks = {matchup_table(study)}});
  for (std::size_t i = 0; i < study.matchups.size(); ++i) {
    const Matchup& matchup = study.matchups[i];
    const Contender& a = study.contenders[matchup.a];
    const Contender& b = study.contenders[matchup.b];
    std::vector<ChangeView> views;
    for (const CaseChange* change : most_telling(matchup.result.changes)) {
      views.push_back(change_view(*change, study.runs[a.run].run->suite, a, b));
    }
    if (views.empty()) continue;
    const std::string more = left_out(matchup.result.counts.answer_changed, views.size(), "changed case");
    PageGroup group{.title = fmt::format("From {} to {}", a.name, b.name),
                    .folded = !study.head_to_head || study.head_to_head->matchup != i,
                    .blocks = {std::move(views)}};
    if (!more.empty()) group.blocks.emplace_back(Paragraph{more + "assay diff lists them all.", "aside"});
    section.groups.push_back(std::move(group));
  }
  return section;
}

}  // namespace assay
