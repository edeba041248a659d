#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <unordered_map>

#include "harness/audit/run_checks.h"
#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/record/prefill.h"
#include "harness/suite/method.h"
#include "harness/suite/pool.h"
#include "harness/table/near_copy.h"
#include "harness/text/fields.h"
#include "harness/text/model_text.h"

namespace assay {
namespace {

using Fault = std::optional<std::string>;

// Each time is stored to the nanosecond.
constexpr double kRoundingMs = 2e-6;

Fault timing_fault(const Row& row) {
  const double wait_ms = row.load ? row.load->wait_ms() : 0;
  if (std::min({wait_ms, row.prepare_ms, row.inference_ms.value_or(0), row.latency_ms.value_or(0),
                row.elapsed_ms.value_or(0)}) < 0) {
    return "a time is negative";
  }
  if (row.error) {
    if (row.elapsed_ms && !row.inference_ms) return std::nullopt;
    return "a failed request has an elapsed_ms and no inference_ms, and this one does not";
  }
  if (!row.inference_ms) return "it has a latency and no inference_ms";
  const double sum = wait_ms + row.prepare_ms + *row.inference_ms;
  if (std::abs(row.latency_ms.value_or(0) - sum) <= kRoundingMs) return std::nullopt;
  return fmt::format("latency_ms is {}, but {}prepare_ms and inference_ms add up to {:.6f}",
                     row.latency_ms.value_or(0), row.load ? "the wait, " : "", sum);
}

Fault grade_fault(const Grade& stored, const Grade& due) {
  if (stored == due) return std::nullopt;
  std::vector<std::string> parts;
  const auto compare = [&](std::string_view key, const auto& is, const auto& should_be) {
    if (is == should_be) return;
    parts.push_back(fmt::format("{} is {}, not {}", key, dump_compact(should_be), dump_compact(is)));
  };
  compare("syntax_valid", stored.syntax_valid, due.syntax_valid);
  compare("schema_compliant", stored.schema_compliant, due.schema_compliant);
  compare("correct_fields", stored.correct_fields, due.correct_fields);
  compare("field_count", stored.field_count, due.field_count);
  compare("answer_correct", stored.answer_correct, due.answer_correct);
  compare("exact_match", stored.exact_match, due.exact_match);
  return fmt::format("graded again from its text, {}", fmt::join(parts, "; "));
}

bool offers_the_same(const FieldScores& scores, const Field& field) {
  return scores.name == field.name &&
         std::ranges::equal(scores.values, field.values, same_value, &ValueScore::value);
}

// A prefill that was dropped took at least one id with it, and at most one for each byte.
bool fits_frozen_ids(const Row& row, std::span<const TokenId> ids, bool has_media,
                     std::size_t dropped_bytes) {
  // A placeholder grows to its media's length, which only the model knows.
  if (has_media) return row.input_sha256 == input_sha256(ids);
  const auto count = static_cast<std::size_t>(row.prompt_tokens.value_or(0));
  if (count > ids.size()) return false;
  const std::size_t cut = ids.size() - count;
  return cut <= dropped_bytes && (cut > 0) == (dropped_bytes > 0) &&
         row.input_sha256 == input_sha256(ids.first(count));
}

class RowChecker {
 public:
  // Throws InputError if a schema cannot be used as the run says that it was.
  explicit RowChecker(const Run& run) : run_(&run), grader_(run.suite) {
    const bool scores = std::ranges::any_of(run.suite.methods(), is_scoring);
    cases_.reserve(run.suite.cases.size());
    for (const Case& item : run.suite.cases) {
      cases_.emplace(item.id, SeenCase{&item});
      if (scores && !fields_.contains(item.schema))
        fields_.emplace(item.schema, scorable_fields(schema_as_read(run.suite, item)));
    }
  }

  void check(const Row& row, Findings& findings) {
    const auto report = [&](std::string_view kind, const Fault& fault) {
      if (!fault) return;
      findings.fail(kind, run_->folder / kRowsFile,
                    fmt::format("line {} (case \"{}\", {}): {}", line_of(row), abbreviate(row.case_id, 60),
                                abbreviate(row.method, 20), *fault));
    };
    report("times that do not add up", timing_fault(row));
    const auto found = cases_.find(row.case_id);
    if (found == cases_.end()) return;
    const Case& item = *found->second.item;
    report("wrong grades", grade_fault(row.grade, grader_.grade(item, row.text)));
    report("inputs that differ", input_fault(row, found->second));
    report("answers at odds with their tokens or scores", answer_fault(row, item));
  }

 private:
  struct SeenCase {
    const Case* item = nullptr;
    const Row* first_with_prefill = nullptr;
    const Row* first_without_prefill = nullptr;
  };

  std::ptrdiff_t line_of(const Row& row) const { return &row - run_->rows.data() + 1; }

  // A runner is always given ids, and always returns them. A server may not be.
  bool on_a_runner() const { return run_->record.runner.has_value(); }

  Fault input_fault(const Row& row, SeenCase& seen) const {
    if (row.nearest !=
        (needs_model(row.method) ? nearest_numbers(run_->suite, *seen.item) : std::vector<std::size_t>()))
      return "its nearest_examples are not those of its case";
    if (!needs_model(row.method)) return std::nullopt;
    const bool has_media = !seen.item->media.empty();
    if (row.media_sha256.has_value() != has_media) {
      return has_media ? "it lacks media_sha256" : "it has a media_sha256, and its case has no media";
    }
    if (!row.input_sha256 || !row.prompt_tokens) {
      return on_a_runner() ? Fault("it lacks input_sha256 or prompt_tokens") : std::nullopt;
    }
    const bool bare = drops_prefill(*run_, *seen.item, row.method);
    const Row*& first_alike = bare ? seen.first_without_prefill : seen.first_with_prefill;
    if (first_alike == nullptr) {
      if (seen.item->frozen && !fits_frozen_ids(row, seen.item->frozen->ids, has_media,
                                                bare ? run_->suite.prefill_for(*seen.item).size() : 0)) {
        return "its input_sha256 or prompt_tokens is not that of the case's frozen ids";
      }
      first_alike = &row;
    }
    const Row& first = *first_alike;
    if (row.media_sha256 != first.media_sha256) {
      return fmt::format("its media_sha256 is not that of line {}, of the same case", line_of(first));
    }
    if (row.input_sha256 == first.input_sha256 && row.prompt_tokens == first.prompt_tokens) {
      return std::nullopt;
    }
    return fmt::format("its input_sha256 or prompt_tokens is not that of line {}, of the same case",
                       line_of(first));
  }

  Fault answer_fault(const Row& row, const Case& item) {
    if (row.error) {
      if (row.text.empty() && !row.tokens && row.scores.empty()) return std::nullopt;
      return "a failed request has no answer, and this one has";
    }
    switch (spec_of(row.method).evidence) {
      case Evidence::kTokens:
        return generation_fault(row, item);
      case Evidence::kScores:
        return scoring_fault(row, item);
      case Evidence::kTextAlone:
        break;
    }
    return row.tokens || !row.scores.empty() ? Fault("its method gives neither tokens nor scores")
                                             : std::nullopt;
  }

  Fault generation_fault(const Row& row, const Case& item) {
    if (!row.scores.empty()) return "a generated answer has scores";
    if (!row.tokens) return on_a_runner() ? Fault("it lacks its tokens") : std::nullopt;
    if (Fault fault = ending_fault(row, *row.tokens)) return fault;
    return text_fault(row, item, *row.tokens);
  }

  Fault scoring_fault(const Row& row, const Case& item) const {
    if (row.tokens || row.finish_reason) return "a scored answer has tokens or a finish_reason";
    const auto fields = fields_.find(item.schema);
    if (fields == fields_.end() || !std::ranges::equal(row.scores, fields->second, offers_the_same)) {
      return "its scores are not for the values that the schema allows, in the schema's order";
    }
    if (Fault fault = bounds_fault(row)) return fault;
    if (row.text != answer_from_scores(row.scores, fields->second))
      return "its text is not the best value of each field";
    return std::nullopt;
  }

  Fault ending_fault(const Row& row, const TokenIds& tokens) const {
    const ModelRecord& model = run_->record.model;
    const auto count = static_cast<std::int64_t>(tokens.size());
    const int limit = run_->suite.max_new_tokens;
    if (count == 0 || count > limit) {
      return fmt::format("it has {}, and max_new_tokens is {}", counted(tokens.size(), "token"), limit);
    }
    const auto end = std::ranges::find_first_of(tokens, model.end_tokens);
    if (end != tokens.end()) {
      if (end + 1 != tokens.end()) return "its tokens go on after an end token";
      if (row.finish_reason != "stop") return "it ends with an end token, but finish_reason is not \"stop\"";
      return std::nullopt;
    }
    // A server may leave the end token out, and has a context length of its own.
    if (count < limit && !on_a_runner()) return std::nullopt;
    if (row.finish_reason != "length") return "it has no end token, but finish_reason is not \"length\"";
    const bool context_full = count + row.prompt_tokens.value_or(0) >= model.context_length.value_or(0);
    if (count < limit && !context_full) return "it stops short of the token limit with no end token";
    return std::nullopt;
  }

  // With no tokenizer at hand, rows with the same ids can still vouch for each other's text.
  Fault text_fault(const Row& row, const Case& item, const TokenIds& tokens) {
    const std::string_view prefill =
        drops_prefill(*run_, item, row.method) ? std::string_view() : run_->suite.prefill_for(item);
    if (!row.text.starts_with(prefill)) return "its text does not start with the prefill";
    const std::string_view bytes(reinterpret_cast<const char*>(tokens.data()),
                                 tokens.size() * sizeof(TokenId));
    const Row& first = *first_with_tokens_[prefill].try_emplace(bytes, &row).first->second;
    if (first.text == row.text) return std::nullopt;
    return fmt::format("it has the tokens of line {}, but another text", line_of(first));
  }

  const Run* run_;
  Grader grader_;
  std::unordered_map<std::string_view, SeenCase> cases_;
  std::unordered_map<SharedSchema, std::vector<Field>> fields_;
  // By the prefill that the row's text has, then by its tokens.
  std::map<std::string_view, std::unordered_map<std::string_view, const Row*>> first_with_tokens_;
};

void check_shown_rows(const Run& run, Findings& findings) {
  if (!run.suite.pool) return;
  std::unordered_map<std::string, std::size_t> shown;
  for (const PoolRow& row : run.suite.pool->rows)
    shown.emplace(near_copy_key(row.example.context), row.number);
  for (const Case& item : run.suite.cases) {
    const auto found = shown.empty() ? shown.end() : shown.find(near_copy_key(item.context));
    if (found == shown.end()) continue;
    findings.fail("cases in the pool", run.folder / kSuiteFile,
                  fmt::format(R"(the pool's row {} is case "{}", or a near copy of it)", found->second,
                              abbreviate(item.id, 60)));
  }
}

}  // namespace

void check_rows(const Run& run, Findings& findings) {
  try {
    check_shown_rows(run, findings);
    RowChecker checker(run);
    for (const Row& row : run.rows) checker.check(row, findings);
  } catch (const InputError& error) {
    findings.fail("malformed files", run.folder / kSuiteFile, error.what());
  }
}

}  // namespace assay
