#include "harness/record/row.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/base/strings.h"
#include "harness/protocol/tokens.h"
#include "harness/suite/method.h"

namespace assay {
namespace {

// Writes an object straight to text; building a Json first would triple the cost of a row.
class LineWriter {
 public:
  LineWriter() { line_.reserve(2048); }

  template <typename T>
  void put(std::string_view key, const T& value) {
    line_.append(line_.empty() ? "{\"" : ",\"").append(key).append("\":");
    append(value);
  }

  template <typename T>
  void put_if_present(std::string_view key, const std::optional<T>& value) {
    if (value) put(key, *value);
  }

  std::string finish() { return std::move(line_.append("}\n")); }

 private:
  void append(bool value) { line_ += value ? "true" : "false"; }
  void append(std::signed_integral auto value) { line_ += fmt::format_int(value).c_str(); }

  void append(double value) {
    const std::string number = fmt::to_string(value);
    line_.append(number).append(number.find_first_of(".e") == std::string_view::npos ? ".0" : "");
  }

  void append(const std::string& text) {
    const bool plain =
        std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
    if (plain) {
      line_.append(1, '"').append(text).append(1, '"');
    } else {
      line_ += dump_compact(text);
    }
  }

  void append(const std::vector<std::size_t>& numbers) { line_ += dump_compact(numbers); }
  void append(const TokenIds& ids) { line_ += dump_ids(ids); }

  void append(const std::vector<FieldScores>& scores) {
    for (const FieldScores& field : scores) {
      line_ += &field == scores.data() ? '{' : ',';
      append(field.name);
      for (const ValueScore& score : field.values) {
        line_ += &score == field.values.data() ? ":[{\"value\":" : ",{\"value\":";
        if (score.value.is_string()) {
          append(score.value.get_ref<const std::string&>());
        } else {
          line_ += dump_compact(score.value);
        }
        put("log_likelihood", score.log_likelihood);
        put_if_present("token_count", score.token_count);
        if (score.is_bound) put("bound", true);
        line_ += '}';
      }
      line_ += ']';
    }
    line_ += '}';
  }

  template <typename T>
  void append(const std::optional<T>& value) {
    if (value) {
      append(*value);
    } else {
      line_ += "null";
    }
  }

  std::string line_;
};

}  // namespace

std::string encode_row(const Row& row) {
  LineWriter line;
  line.put("case", row.case_id);
  line.put("method", row.method);
  line.put("repeat", row.repeat);
  line.put("warmup", row.warmup);
  line.put("sitting", row.sitting);
  if (const std::optional<LoadTimes>& load = row.load) {
    line.put("level", load->level);
    line.put("due_ms", load->due_ms);
    line.put("sent_ms", load->sent_ms);
    line.put("queued", load->is_queued);
  }
  line.put("latency_ms", row.latency_ms);
  line.put("prepare_ms", row.prepare_ms);
  line.put("inference_ms", row.inference_ms);
  line.put_if_present("error", row.error);
  line.put_if_present("elapsed_ms", row.elapsed_ms);
  line.put("text", row.text);
  line.put("prompt_tokens", row.prompt_tokens);
  line.put("input_sha256", row.input_sha256);
  line.put_if_present("media_sha256", row.media_sha256);
  if (!row.nearest.empty()) line.put("nearest_examples", row.nearest);
  line.put("syntax_valid", row.grade.syntax_valid);
  line.put("schema_compliant", row.grade.schema_compliant);
  line.put("correct_fields", row.grade.correct_fields);
  line.put("field_count", row.grade.field_count);
  line.put("answer_correct", row.grade.answer_correct);
  line.put("exact_match", row.grade.exact_match);
  line.put_if_present("tokens", row.tokens);
  line.put_if_present("finish_reason", row.finish_reason);
  if (!row.scores.empty()) line.put("scores", row.scores);
  if (const std::optional<ServerExchange>& server = row.server) {
    line.put("request_id", server->request_id);
    line.put("completion_tokens", server->completion_tokens);
    line.put("retries", server->retries);
    line.put("retry_ms", server->retry_ms);
    line.put_if_present("ttft_ms", server->ttft_ms);
    line.put_if_present("cached_tokens", server->cached_tokens);
    if (server->prompt_tokens != row.prompt_tokens)
      line.put_if_present("server_prompt_tokens", server->prompt_tokens);
    line.put_if_present("reasoning_tokens", server->reasoning_tokens);
    if (server->has_reasoned) line.put("reasoned", true);
    if (!server->model.empty()) line.put("reply_model", server->model);
    if (!server->refusal.empty()) line.put("refusal", server->refusal);
    line.put("raw_reply", server->raw_reply);
  }
  return line.finish();
}

std::optional<double> latency_of(const Row& row) {
  if (!row.latency_ms) return std::nullopt;
  return std::max(*row.latency_ms - row.retry_ms_in_times, 0.0);
}

std::optional<double> first_token_time_of(const Row& row) {
  if (!row.latency_ms || !row.server || !row.server->ttft_ms) return std::nullopt;
  return std::max(*row.server->ttft_ms - row.retry_ms_in_times, 0.0);
}

std::optional<std::int64_t> tokens_out_of(const Row& row) {
  if (row.server && row.server->completion_tokens) return row.server->completion_tokens;
  if (row.tokens) return std::ssize(*row.tokens);
  return is_scoring(row.method) ? std::optional<std::int64_t>(0) : std::nullopt;
}

double to_nanoseconds(double ms) { return std::round(ms * 1e6) / 1e6; }

const FieldScores* find_scores(const Row& row, std::string_view field) {
  const auto found = std::ranges::find(row.scores, field, &FieldScores::name);
  return found == row.scores.end() ? nullptr : &*found;
}

const ValueScore& best_value(const FieldScores& field) {
  return *std::ranges::max_element(field.values, {}, &ValueScore::log_likelihood);
}

std::string answer_from_scores(std::span<const FieldScores> scores, std::span<const Field> fields) {
  std::vector<const Json*> values;
  values.reserve(scores.size());
  for (const FieldScores& field : scores) values.push_back(&best_value(field).value);
  return answer_with(fields, values);
}

bool has_bounds(const FieldScores& field) { return std::ranges::any_of(field.values, &ValueScore::is_bound); }

std::optional<std::string> bounds_fault(const Row& row) {
  for (const FieldScores& field : row.scores) {
    if (!has_bounds(field)) continue;
    if (!spec_of(row.method).gives_bounds) return "a score is marked as a bound, and its method gives none";
    if (best_value(field).is_bound) {
      return fmt::format("a bound beats the winner of {}", abbreviate(dump_compact(field.name), 60));
    }
  }
  return std::nullopt;
}

}  // namespace assay
