#include "harness/golden/check.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "harness/analysis/differing_keys.h"
#include "harness/base/add_once.h"
#include "harness/base/errors.h"
#include "harness/protocol/tolerance.h"

namespace assay {
namespace {

std::vector<Configuration> parse_required(const std::vector<std::string>& names) {
  std::vector<Configuration> required;
  for (const std::string& name : names) {
    const std::optional<Configuration> configuration = parse_configuration(name);
    if (!configuration) {
      throw InputError("--require takes DEVICE-ATTENTION[@LABEL], as in cuda-sdpa, not \"{}\"", name);
    }
    required.push_back(*configuration);
  }
  return required;
}

void check_weights(const GoldenFile& file, const Matrix& matrix, bool allow_others, GoldenCheck& check) {
  const std::vector<std::string> differing =
      differing_keys(file.model.value_or(GoldenModel()).files, matrix.describe_model().files);
  if (differing.empty()) return;
  std::string fact = fmt::format("{} was recorded with other weights (see {})", file.path.string(),
                                 fmt::join(differing, ", "));
  if (!allow_others) throw InputError("{}; name the recorded model, or give --allow-other-weights", fact);
  add_once(check.notes, std::move(fact));
  check.has_other_weights = true;
}

std::string describe(const Machine& machine) {
  return fmt::format("the {} runner with torch {} on {} ({})", machine.runner, machine.torch, machine.device,
                     fmt::join(machine.instruction_sets, " "));
}

bool has_same_bits(const GoldenFile& file, const GoldenEntry& expected, const GoldenEntry& found) {
  return std::ranges::all_of(compare_entries(file, expected, found).inputs, [](const InputComparison& input) {
    return !input.first_index && input.explanation.largest_distance <= kFloat32StateTolerance;
  });
}

// Float32 rounds a thousand times less, so a layer that departs there is at fault, whatever 16 bits excuse.
void look_in_float32(const OwnRounding& recorded, const GoldenEntry& found, EntryComparison& comparison) {
  for (InputComparison& input : comparison.inputs) {
    const auto exact = recorded.exact.find(input.input);
    if (exact == recorded.exact.end()) continue;
    std::optional<Departure> departure =
        explain(exact->second, found.sequences.at(input.input), Rounding("float32")).departure;
    if (!departure) continue;
    departure->in_float32 = true;
    input.explanation.departure = departure;
    if (input.explanation.contest) input.explanation.contest->near_tie = false;
  }
}

void compare(const GoldenFile& file, const GoldenEntry& expected, const GoldenEntry& found,
             const std::optional<GoldenEntry>& in_float32, GoldenCheck& check) {
  const std::string against = expected.configuration.name();
  if (expected.configuration != found.configuration) {
    check.notes.push_back(fmt::format("{} has no entry, and was compared with the reference, {}",
                                      found.configuration.name(), against));
  }
  if (expected.machine && found.machine && describe(*expected.machine) != describe(*found.machine)) {
    add_once(check.notes, fmt::format("recorded by {}; checked by {}", describe(*expected.machine),
                                      describe(*found.machine)));
  }
  for (const std::string& input : file.inputs) {
    const bool is_recorded = expected.sequences.contains(input);
    if (is_recorded == found.sequences.contains(input)) continue;
    add_once(check.failures,
             is_recorded ? fmt::format(R"(the input "{}" has no recipe, and was not run)", input)
                         : fmt::format(R"({} has no tokens for the input "{}"; record it with --update)",
                                       against, input));
  }
  EntryComparison comparison = compare_entries(file, expected, found);
  if (in_float32 && file.rounding) look_in_float32(*file.rounding, *in_float32, comparison);
  if (comparison.inputs.empty()) {
    check.skipped.push_back(
        {found.configuration, fmt::format("{} has none of the recipe's inputs", against)});
  } else {
    check.comparisons.push_back(std::move(comparison));
  }
}

// Adds `configuration` to those skipped unless it was compared, and returns the reason.
std::optional<std::string> account_for(const Configuration& configuration, const Matrix& matrix,
                                       GoldenCheck& check) {
  if (std::ranges::find(check.comparisons, configuration, &EntryComparison::configuration) !=
      check.comparisons.end()) {
    return std::nullopt;
  }
  const auto known = std::ranges::find(check.skipped, configuration, &Skipped::configuration);
  if (known != check.skipped.end()) return known->reason;
  check.skipped.push_back({configuration, matrix.why_not_run(configuration)});
  return check.skipped.back().reason;
}

}  // namespace

bool GoldenCheck::fails(const InputComparison& input) const {
  const std::optional<Departure>& departure = input.explanation.departure;
  return input.first_index || (departure && !has_other_weights && (!has_16_bits || departure->in_float32));
}

bool GoldenCheck::ok() const {
  return failures.empty() && std::ranges::all_of(comparisons, [this](const EntryComparison& comparison) {
           return std::ranges::none_of(comparison.inputs,
                                       [this](const InputComparison& input) { return fails(input); });
         });
}

GoldenCheck check_golden(const GoldenFile& file, const CheckOptions& options, Observer& observer) {
  require_recipe(file);
  const std::vector<Configuration> required = parse_required(options.required);
  Matrix matrix(file, options.matrix, observer);

  GoldenCheck check{.has_16_bits = file.dtype != "float32"};
  std::vector<Configuration> wanted;
  for (const Configuration& configuration : matrix.configurations()) {
    if (file.find(configuration) != nullptr || file.find(file.reference) != nullptr) {
      wanted.push_back(configuration);
    } else {
      check.skipped.push_back({configuration, "neither it nor the reference has an entry"});
    }
  }

  GoldenFile judged = file;  // gains the rounding, if it lacks it
  std::vector<Prompt> prompts;
  std::vector<std::pair<GoldenEntry, Execution>> entries;
  const std::vector<Skipped> refused = matrix.for_each(wanted, [&] {
    // The weights come first: another model would otherwise be taken for a changed input.
    check_weights(file, matrix, options.allow_other_weights, check);
    if (prompts.empty()) prompts = build_prompts(judged.recipe, matrix.text());
    entries.emplace_back(matrix.run(judged.recipe, prompts, file.steps), matrix.execution());
  });
  for (auto& [found, execution] : entries) {
    const GoldenEntry* own = file.find(found.configuration);
    const GoldenEntry& expected = own != nullptr ? *own : *file.find(file.reference);
    std::optional<GoldenEntry> in_float32;
    if (check.has_16_bits && !has_same_bits(file, expected, found)) {
      if (!judged.rounding) judged.rounding = matrix.measure_rounding(judged, prompts);
      execution.dtype = "float32";
      // What other weights give now says nothing of what was recorded.
      if (file.rounding || (judged.rounding && !check.has_other_weights)) {
        in_float32 = matrix.run_again(execution, judged.recipe, prompts, file.steps);
      }
    }
    compare(judged, expected, found, in_float32, check);
  }
  for (const Skipped& skipped : refused) {
    check.skipped.push_back(skipped);
    if (file.find(skipped.configuration) == nullptr) continue;
    check.failures.push_back(fmt::format("{} has an entry, and the runner refused it: {}",
                                         skipped.configuration.name(), skipped.reason));
  }

  for (const GoldenEntry& entry : file.entries) account_for(entry.configuration, matrix, check);
  for (const Configuration& configuration : required) {
    if (const std::optional<std::string> reason = account_for(configuration, matrix, check)) {
      check.failures.push_back(
          fmt::format("{} is required, and was skipped: {}", configuration.name(), *reason));
    }
  }
  if (check.comparisons.empty()) check.failures.emplace_back("nothing was compared");
  return check;
}

}  // namespace assay
