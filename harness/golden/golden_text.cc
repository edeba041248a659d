#include "harness/golden/golden_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "harness/base/strings.h"
#include "harness/render/grid.h"

namespace assay {
namespace {

std::string line(const std::string& text) { return printable(text) + '\n'; }

std::string token_at(const TokenIds& tokens, std::size_t index) {
  return index < tokens.size() ? fmt::format("token {}", tokens[index]) : "the end";
}

std::string layer_name(const Departure& departure) {
  return departure.layer ? fmt::format("layer {}", *departure.layer) : "the decoder's input";
}

std::string headline(const EntryComparison& comparison, const InputComparison& input) {
  const std::string subject = fmt::format("{} on {}", comparison.configuration.name(), input.input);
  const std::string other =
      comparison.against == comparison.configuration ? "its entry" : comparison.against.name();
  const Explanation& explanation = input.explanation;
  if (!input.first_index) {
    return fmt::format("{} has the tokens of {}, but other states from {} on", subject, other,
                       layer_name(explanation.departure.value_or(Departure())));
  }
  std::string kind;
  if (explanation.contest) kind = explanation.contest->near_tie ? " (a near tie)" : " (firm)";
  return fmt::format("{} leaves {} at index {}: {} in place of {}{}", subject, other, *input.first_index,
                     token_at(input.found, *input.first_index), token_at(input.expected, *input.first_index),
                     kind);
}

std::string describe_rival(const Rival& rival, const std::string& expected_side,
                           const std::string& found_side) {
  const auto logit = [](std::optional<double> value) {
    return value ? fmt::format("{:.5f}", *value) : "not among the best";
  };
  return line(fmt::format("    logit of token {}: {} {}, {} {}", rival.token, logit(rival.expected_logit),
                          expected_side, logit(rival.found_logit), found_side));
}

std::string describe_cause(const Explanation& explanation, const std::string& dtype,
                           const std::string& expected_side, const std::string& found_side) {
  if (!explanation.has_details) {
    return "    the file has no logits or fingerprints for these tokens, so the cause cannot be told\n";
  }
  std::string text;
  if (const std::optional<Contest>& contest = explanation.contest) {
    const bool is_exact = contest->expected.found_logit && contest->found.expected_logit;
    const bool is_close = contest->margin <= contest->explained;
    const char* firm = is_close && explanation.departure ? "firm, since a layer departs" : "firm";
    text += describe_rival(contest->expected, expected_side, found_side);
    text += describe_rival(contest->found, expected_side, found_side);
    text += line(fmt::format("    {}: the margin is {}{:.3g}, and {} explains {:.3g}",
                             contest->near_tie ? "a near tie" : firm, is_exact ? "" : "at least ",
                             contest->margin, dtype, contest->explained));
  }
  if (!explanation.same_depth) return text + "    the two sides have different numbers of layers\n";
  if (const std::optional<Departure>& departure = explanation.departure) {
    return text + line(fmt::format("    first to depart: {}, by {:.2g} at index {}, and {} explains {:.2g}",
                                   layer_name(*departure), departure->distance, departure->step,
                                   departure->in_float32 ? "float32, in which it was run again," : dtype,
                                   departure->explained));
  }
  return text +
         line(fmt::format("    no layer departs: the largest distance is {:.2g}, and {} explains {:.2g}",
                          explanation.largest_distance, dtype, explanation.explained_there));
}

// `check` is null where both sides are entries of the file.
std::string describe_differences(const GoldenFile& file, const std::vector<EntryComparison>& comparisons,
                                 bool explains, const GoldenCheck* check) {
  const bool is_check = check != nullptr;
  std::string text;
  for (const EntryComparison& comparison : comparisons) {
    for (const InputComparison& input : comparison.inputs) {
      if (!input.first_index && !input.drifts()) continue;
      if (is_check) text += check->fails(input) ? "FAILED: " : "note: ";
      text += line(headline(comparison, input));
      if (!explains) continue;
      text += describe_cause(input.explanation, file.dtype,
                             is_check ? "recorded" : "on " + comparison.against.name(),
                             is_check ? "here" : "on " + comparison.configuration.name());
    }
  }
  return text;
}

Grid empty_matrix(const GoldenFile& file) {
  Grid table{.columns = {{"configuration"}}};
  for (const std::string& input : file.inputs) table.columns.push_back({input});
  return table;
}

std::vector<std::string> matrix_row(const GoldenFile& file, const EntryComparison& comparison) {
  std::vector<std::string> row = {comparison.configuration.name()};
  for (const std::string& name : file.inputs) {
    const auto input = std::ranges::find(comparison.inputs, name, &InputComparison::input);
    if (input == comparison.inputs.end()) {
      row.emplace_back("-");
    } else {
      const std::optional<std::size_t> index = input->first_index;
      row.push_back(index ? fmt::format("differs at {}", *index) : "same");
    }
  }
  return row;
}

std::string skip_note(const Skipped& skipped) {
  return fmt::format("{} was not run: {}", skipped.configuration.name(), skipped.reason);
}

}  // namespace

std::vector<std::string> list_failures(const GoldenCheck& check) {
  std::vector<std::string> failures;
  for (const EntryComparison& comparison : check.comparisons) {
    for (const InputComparison& input : comparison.inputs) {
      if (check.fails(input)) failures.push_back(headline(comparison, input));
    }
  }
  failures.insert(failures.end(), check.failures.begin(), check.failures.end());
  return failures;
}

std::vector<std::string> list_notes(const GoldenCheck& check) {
  std::vector<std::string> notes = check.notes;
  for (const Skipped& skipped : check.skipped) notes.push_back(skip_note(skipped));
  for (const EntryComparison& comparison : check.comparisons) {
    for (const InputComparison& input : comparison.inputs) {
      if (input.drifts() && !check.fails(input)) notes.push_back(headline(comparison, input));
    }
  }
  return notes;
}

std::string render_recording(const Recording& recording, const std::string& file) {
  std::vector<std::string> names;
  names.reserve(recording.recorded.size());
  for (const Configuration& configuration : recording.recorded) names.push_back(configuration.name());
  std::string text = line(fmt::format("Recorded {} in {}", fmt::join(names, ", "), file));
  for (const Skipped& skipped : recording.skipped) text += line("note: " + skip_note(skipped));
  return text;
}

std::string render_golden_check(const GoldenFile& file, const GoldenCheck& check, bool explains) {
  Grid table = empty_matrix(file);
  std::size_t sequences = 0;
  for (const EntryComparison& comparison : check.comparisons) {
    table.rows.push_back(matrix_row(file, comparison));
    sequences += comparison.inputs.size();
  }
  std::string text = table.rows.empty() ? "" : to_terminal(table) + '\n';
  text += describe_differences(file, check.comparisons, explains, &check);
  for (const std::string& failure : check.failures) text += line("FAILED: " + failure);
  for (const std::string& note : check.notes) text += line("note: " + note);
  for (const Skipped& skipped : check.skipped) text += line("note: " + skip_note(skipped));
  const std::string checked =
      check.ok() ? "Passed" : "Failed, with " + counted(list_failures(check).size(), "failure");
  return text +
         line(fmt::format("{}: {} compared in {}.", checked, counted(sequences, "sequence"), file.dtype));
}

std::string render_golden_diff(const GoldenFile& file, const GoldenDiff& diff, bool explains) {
  Grid table = empty_matrix(file);
  std::vector<std::string> reference = {file.reference.name()};
  for (const std::string& input : file.inputs) {
    reference.emplace_back(file.find(file.reference)->sequences.contains(input) ? "reference" : "-");
  }
  table.rows.push_back(std::move(reference));
  for (const EntryComparison& comparison : diff.comparisons)
    table.rows.push_back(matrix_row(file, comparison));

  std::string text = line(fmt::format("Tokens in {}; an index counts from 0.", file.dtype));
  text += '\n' + to_terminal(table) + '\n';
  const std::string differences = describe_differences(file, diff.comparisons, explains, nullptr);
  text += differences.empty() ? "No configuration leaves the reference.\n" : differences;
  for (const AttentionAgreement& agreement : diff.attention) {
    text +=
        line(agreement.differing.empty() ? fmt::format("Eager and SDPA agree on {}.", agreement.device)
                                         : fmt::format("Eager and SDPA differ on {}: {}.", agreement.device,
                                                       fmt::join(agreement.differing, ", ")));
  }
  for (const std::vector<std::string>& group : diff.indistinct) {
    text += line(fmt::format("Indistinct inputs, with the same tokens on {}: {}.", file.reference.name(),
                             fmt::join(group, ", ")));
  }
  if (diff.indistinct.empty() && file.inputs.size() > 1) text += "Every input has tokens of its own.\n";
  return text;
}

}  // namespace assay
