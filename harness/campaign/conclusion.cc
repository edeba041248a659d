#include "harness/campaign/conclusion.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "harness/audit/publish.h"
#include "harness/base/errors.h"
#include "harness/base/interrupt.h"
#include "harness/suite/shipped.h"

namespace assay {
namespace {

RouteDiff diff_routes(const std::vector<const CellRecord*>& cells, CheckResult& checked) {
  RouteDiff diff{cells.front()->suite, cells.front()->group};
  const auto note = [&](std::string_view why) {
    checked.notes.push_back(fmt::format("{} / {}: not compared: {}", diff.suite, diff.model, why));
  };
  std::vector<Run> runs;
  for (const CellRecord* cell : cells) {
    try {
      runs.push_back(read_run(cell->run.value_or("")));
    } catch (const InputError& error) {
      checked.failures.push_back(
          fmt::format("{} / {} / {}: {}", cell->suite, cell->model, cell->route, error.what()));
    }
  }
  for (auto a = runs.begin(); a != runs.end(); ++a) {
    for (auto b = a + 1; b != runs.end(); ++b) {
      throw_if_interrupted();
      RunComparison pair = compare_pair({a->folder, &*a}, {b->folder, &*b});
      if (pair.refusal) {
        note(*pair.refusal);
      } else {
        diff.comparisons.push_back(std::move(pair));
      }
    }
  }
  correct_across_pairs(diff.comparisons);
  return diff;
}

std::vector<RouteDiff> diff_all(std::span<const CellRecord> cells, CheckResult& checked) {
  std::vector<std::vector<const CellRecord*>> groups;
  for (const CellRecord& cell : cells) {
    if (cell.state != CellState::kComplete) continue;
    if (groups.empty() || groups.back().front()->suite != cell.suite ||
        groups.back().front()->group != cell.group) {
      groups.emplace_back();
    }
    groups.back().push_back(&cell);
  }
  std::vector<RouteDiff> diffs;
  for (const std::vector<const CellRecord*>& group : groups) {
    if (group.size() < 2) continue;
    if (RouteDiff diff = diff_routes(group, checked); !diff.comparisons.empty())
      diffs.push_back(std::move(diff));
  }
  return diffs;
}

}  // namespace

Conclusion conclude(std::span<const CellRecord> cells, const CampaignOptions& options) {
  Conclusion conclusion;
  CheckResult& checked = conclusion.checked;
  conclusion.diffs = diff_all(cells, checked);
  if (!options.is_final) return conclusion;
  const Publication publication = publish_tables({options.root, assay_home()});
  conclusion.tables.assign(publication.files.begin(), publication.files.end());
  std::ranges::copy(publication.checked.notes, std::back_inserter(checked.notes));
  std::ranges::copy(publication.checked.failures, std::back_inserter(checked.failures));
  if (publication.refused) {
    checked.failures.emplace_back("the tables were not written: a final run fails its audit");
  }
  return conclusion;
}

}  // namespace assay
