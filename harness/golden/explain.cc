#include "harness/golden/explain.h"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

std::optional<double> logit_of(const TraceStep& step, TokenId token) {
  const auto found = std::ranges::find(step.best, token, &TokenLogit::token);
  return found == step.best.end() ? std::nullopt : std::optional(found->logit);
}

// Whether some tokens are among the best of both steps, each with about the same logit.
bool best_agree(const TraceStep& a, const TraceStep& b, double allowed) {
  bool any_shared = false;
  for (const TokenLogit& choice : a.best) {
    const std::optional<double> other = logit_of(b, choice.token);
    if (!other) continue;
    if (std::abs(choice.logit - *other) > allowed) return false;
    any_shared = true;
  }
  return any_shared;
}

Contest contest_at(const TraceStep& expected, const TraceStep& found, const Explanation& layers,
                   double explained) {
  const auto rival = [&](TokenId token) {
    return Rival{token, logit_of(expected, token), logit_of(found, token)};
  };
  const auto lead = [](const TraceStep& step, TokenId over) {
    return step.best.front().logit - logit_of(step, over).value_or(step.best.back().logit);
  };
  Contest contest{.expected = rival(expected.best.front().token),
                  .found = rival(found.best.front().token),
                  .explained = explained};
  contest.margin = std::max(lead(expected, contest.found.token), lead(found, contest.expected.token));
  // Where many logits are close, rounding alone can push a token out of the best. The margin is then known
  // only from below, and is excused if all else that can be compared agrees.
  const bool is_exact = contest.expected.found_logit && contest.found.expected_logit;
  contest.near_tie = contest.margin <= explained && !layers.departure &&
                     (is_exact || best_agree(expected, found, explained));
  return contest;
}

// A fault shows in its own layer and all later ones, so the lowest layer counts, at whichever step.
void compare_layers(const Sequence& expected, const Sequence& found, std::size_t steps,
                    const Rounding& rounding, Explanation& into) {
  for (std::size_t depth = 0; depth < expected.steps.front().layers.size(); ++depth) {
    for (std::size_t step = 0; step < steps; ++step) {
      const double distance =
          fingerprint_distance(expected.steps[step].layers[depth], found.steps[step].layers[depth]);
      const double explained = rounding.distance(depth);
      if (distance >= into.largest_distance) {
        into.largest_distance = distance;
        into.explained_there = explained;
      }
      if (into.departure || distance <= explained) continue;
      into.departure = Departure{.step = step, .distance = distance, .explained = explained};
      if (depth > 0) into.departure->layer = depth - 1;
    }
  }
}

}  // namespace

std::optional<std::size_t> first_difference(const TokenIds& a, const TokenIds& b) {
  if (a == b) return std::nullopt;
  return static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

Explanation explain(const Sequence& expected, const Sequence& found, const Rounding& rounding) {
  Explanation explanation;
  const std::size_t steps = std::min(expected.steps.size(), found.steps.size());
  if (steps == 0) return explanation;
  explanation.has_details = true;
  const std::size_t index = first_difference(expected.tokens, found.tokens).value_or(steps);
  explanation.same_depth = expected.steps.front().layers.size() == found.steps.front().layers.size();
  if (explanation.same_depth)
    compare_layers(expected, found, std::min(index + 1, steps), rounding, explanation);
  if (index < steps)
    explanation.contest =
        contest_at(expected.steps[index], found.steps[index], explanation, rounding.margin());
  return explanation;
}

}  // namespace assay
