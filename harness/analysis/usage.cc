#include "harness/analysis/usage.h"

#include <cstdint>
#include <optional>

#include "harness/suite/method.h"

namespace assay {
namespace {

// A server that scores reads the prompt once for each candidate.
std::optional<std::int64_t> tokens_in(const Row& row) {
  if (row.server && (row.server->prompt_tokens || is_scoring(row.method))) return row.server->prompt_tokens;
  return row.prompt_tokens;
}

struct TokenSums {
  void add(const Row& row) {
    in += tokens_in(row).value_or(0);
    out += tokens_out_of(row).value_or(0);
    ++rows;
  }

  Figure per(double total, std::size_t count) const {
    if (count == 0) return {};
    return {.value = total / static_cast<double>(count), .count = rows};
  }

  // A price is that of a million tokens, and a cost that of a thousand answers.
  Figure cost_per(const Price& price, std::size_t answers) const {
    return per(((static_cast<double>(in) * price.input) + (static_cast<double>(out) * price.output)) / 1000,
               answers);
  }

  std::int64_t in = 0;
  std::int64_t out = 0;
  std::size_t rows = 0;
};

}  // namespace

// Some servers write 0 for counts that they lack.
bool is_counted(const Row& row) { return !row.error && tokens_in(row) > 0 && tokens_out_of(row); }

Usage usage_of(const MethodOfRun& side, std::span<const Case> cases) {
  TokenSums all;
  TokenSums graded;
  std::size_t right = 0;
  for (const Case& item : cases) {
    for (const Row* row : side.rows(item)) {
      if (!is_counted(*row)) continue;
      all.add(*row);
      if (!side.index->is_graded(item)) continue;
      graded.add(*row);
      if (row->grade.answer_correct == true) ++right;
    }
  }
  Usage usage{.tokens_in = all.per(static_cast<double>(all.in), all.rows),
              .tokens_out = all.per(static_cast<double>(all.out), all.rows)};
  if (const std::optional<Price>& price = side.run().record.route.price) {
    usage.cost = all.cost_per(*price, all.rows);
    usage.cost_of_right = graded.cost_per(*price, right);
  }
  return usage;
}

}  // namespace assay
