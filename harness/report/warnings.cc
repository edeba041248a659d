#include "harness/report/warnings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "harness/base/add_once.h"
#include "harness/base/strings.h"
#include "harness/report/cells.h"

namespace assay {
namespace {

constexpr std::size_t kMostWarnings = 30;
constexpr std::size_t kLongestListOfNames = 160;
constexpr std::string_view kOfAPair = " are ";

// Warnings are alike if they differ only in whom they are about, and in their figures.
class WarningList {
 public:
  void add(const std::string& who, const std::string& text) {
    std::string key;
    for (const char c : text) {
      if (c < '0' || c > '9') key += c;
    }
    const auto [place, is_new] = places_.try_emplace(key, groups_.size());
    if (is_new) groups_.push_back({text});
    Group& group = groups_[place->second];
    const bool is_same = text == group.text;
    if (!is_same && (who.empty() || std::ranges::count(group.same, who) > 0)) {
      if (std::ranges::count(groups_, text, &Group::text) == 0)
        groups_.push_back({text, who.empty() ? std::vector<std::string>() : std::vector{who}});
    } else if (!who.empty()) {
      add_once(is_same ? group.same : group.alike, who);
    }
  }

  std::vector<std::string> sentences() const {
    const auto names = [](const std::vector<std::string>& all) {
      return abbreviate(fmt::to_string(fmt::join(all, ", ")), kLongestListOfNames);
    };
    std::vector<std::string> all;
    all.reserve(groups_.size());
    for (const Group& group : groups_) {
      const char* link = group.text.starts_with(kOfAPair.substr(1)) ? " " : ": ";
      all.push_back((group.same.empty() ? "" : names(group.same) + link) + group.text +
                    (group.alike.empty()
                         ? ""
                         : fmt::format(" (likewise, with other figures: {})", names(group.alike))));
    }
    return all;
  }

 private:
  struct Group {
    std::string text;
    std::vector<std::string> same;
    std::vector<std::string> alike;
  };

  std::vector<Group> groups_;
  std::map<std::string, std::size_t> places_;
};

// A warning about one method starts with its name.
void add_from_run(const Study& study, const StudiedRun& studied, const std::string& warning,
                  WarningList& list) {
  const std::string run = study.runs.size() == 1 ? "" : studied.name;
  const std::string lead = warning.substr(0, warning.find(": "));
  if (std::ranges::count(studied.run->suite.methods(), lead) == 0 || lead == warning) {
    list.add(run, warning);
  } else {
    list.add(run.empty() ? lead : fmt::format("{} ({})", lead, run), warning.substr(lead.size() + 2));
  }
}

// A note about two runs starts as in "one and other are".
void add_note(const Study& study, const std::string& note, WarningList& list) {
  const std::size_t end = note.find(kOfAPair);
  const auto leads = [&](const StudiedRun& run) { return note.starts_with(run.name + " and "); };
  const bool is_of_a_pair = end != kNowhere && std::ranges::any_of(study.runs, leads);
  list.add(is_of_a_pair ? note.substr(0, end) : "", note.substr(is_of_a_pair ? end + 1 : 0));
}

}  // namespace

std::vector<std::string> warnings_of(const Study& study) {
  WarningList list;
  Caveats caveats;
  for (const StudiedRun& studied : study.runs) {
    if (!studied.run->sealed)
      add_from_run(study, studied,
                   "the run is unfinished, so these figures are of the rows that it has so far", list);
    for (const std::string& warning : studied.summary.warnings) add_from_run(study, studied, warning, list);
    caveats.add(caveats_in(studied.summary.methods));
  }
  for (const std::string& note : study.notes) add_note(study, note, list);
  for (const Contender& contender : study.contenders) {
    if (!contender.quality) continue;
    for (const std::string& warning : contender.quality->warnings)
      add_from_run(study, study.runs[contender.run], warning, list);
  }
  std::vector<std::string> warnings = list.sentences();
  if (warnings.size() > kMostWarnings) {
    const std::string more = left_out(warnings.size(), kMostWarnings, "warning");
    warnings.resize(kMostWarnings);
    warnings.push_back(more + "assay show gives each run's own.");
  }
  for (const Matchup& matchup : study.matchups) caveats.add(matchup.result.latency.figure.caveats);
  for (const std::string& explanation : caveats.explanations()) warnings.push_back("(!) " + explanation);
  return warnings;
}

}  // namespace assay
