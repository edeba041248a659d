// One request and what came of it: a line of rows.jsonl.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/json.h"
#include "harness/protocol/tokens.h"
#include "harness/record/load_record.h"
#include "harness/record/server_exchange.h"
#include "harness/suite/grade.h"
#include "harness/text/fields.h"

namespace assay {

struct ValueScore {
  Json value;
  double log_likelihood = 0;
  std::optional<int> token_count;  // of the value tokens that were summed; older rows lack it
  bool is_bound = false;           // the true log-likelihood is at most this
};

struct FieldScores {
  std::string name;
  std::vector<ValueScore> values;  // never empty
};

struct Row {
  std::string case_id;
  std::string method;
  int repeat = 0;  // warm-ups count separately, and on through later sittings
  bool warmup = false;
  int sitting = 0;  // an index into the run's sittings

  // A failed request has an error and an elapsed time, and neither a latency nor an inference time.
  std::optional<std::string> error;
  std::optional<double> elapsed_ms;
  std::optional<double> latency_ms;
  double prepare_ms = 0;
  std::optional<double> inference_ms;

  std::string text;
  std::optional<std::int64_t> prompt_tokens;
  std::optional<std::string> input_sha256;
  std::optional<std::string> media_sha256;  // of what the runner got, for a case with media
  std::vector<std::size_t> nearest;         // the numbers of the pool's rows that its prompt showed
  Grade grade;

  std::optional<TokenIds> tokens;  // generating methods
  std::optional<std::string> finish_reason;
  std::vector<FieldScores> scores;  // scoring methods

  std::optional<ServerExchange> server;  // HTTP routes
  std::optional<LoadTimes> load;  // in a level, where `repeat` is its number and `latency_ms` holds its wait

  // Not stored. Format version 1 timed a request from its first attempt, so its times hold this much too
  // much.
  double retry_ms_in_times = 0;
};

// Of the attempt that answered, in any format version. A failed row has neither.
std::optional<double> latency_of(const Row& row);
std::optional<double> first_token_time_of(const Row& row);

// By the server's count, or else the ids'; absent if nothing tells.
std::optional<std::int64_t> tokens_out_of(const Row& row);

// As times are stored.
double to_nanoseconds(double ms);

// One line, with its newline.
std::string encode_row(const Row& row);

// Throws an InputError that names `file` and the line if it is not a whole row.
Row decode_row(std::string_view line, std::string_view file, std::size_t line_number);

// Null if the row has none for that field.
const FieldScores* find_scores(const Row& row, std::string_view field);

// The highest score, and the first listed on a tie.
const ValueScore& best_value(const FieldScores& field);

// What a scoring method answers: the best value of each of `fields`, whose scores these are.
std::string answer_from_scores(std::span<const FieldScores> scores, std::span<const Field> fields);

bool has_bounds(const FieldScores& field);

// Absent unless the row has a bound that its method cannot give, or that beats its field's winner.
std::optional<std::string> bounds_fault(const Row& row);

}  // namespace assay
