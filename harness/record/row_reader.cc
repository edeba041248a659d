// decode_row. Building a Json for each row would be most of an audit's time.
#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "harness/base/errors.h"
#include "harness/base/object_reader.h"
#include "harness/record/row.h"

namespace assay {
namespace {

namespace dom = simdjson::dom;

constexpr int kMaxCount = std::numeric_limits<int>::max();

// The rules that parse_json adds to JSON's. `keys` is scratch space.
// NOLINTBEGIN(modernize-use-ranges): simdjson's containers are not ranges
bool is_strict(dom::element value, int depth, std::vector<std::string_view>& keys) {
  const auto holds = [&](dom::element part) { return is_strict(part, depth + 1, keys); };
  if (dom::array list; value.get(list) == simdjson::SUCCESS) {
    return depth < kMaxJsonDepth && std::all_of(list.begin(), list.end(), holds);
  }
  dom::object object;
  if (value.get(object) != simdjson::SUCCESS) return true;
  keys.clear();
  for (const dom::key_value_pair member : object) keys.push_back(member.key);
  std::ranges::sort(keys, {}, [](std::string_view key) { return std::pair(key.size(), key); });
  return depth < kMaxJsonDepth && std::ranges::adjacent_find(keys) == keys.end() &&
         std::all_of(
             object.begin(), object.end(), [&](dom::key_value_pair member) { return holds(member.value); });
}
// NOLINTEND(modernize-use-ranges)

Json to_value(dom::element value) {
  if (value.is_string()) return std::string_view(value);
  return value.is_bool() ? Json(static_cast<bool>(value)) : Json::parse(simdjson::minify(value));
}

std::optional<int> to_count(dom::element value) {
  double number = -1;
  const bool fits = value.get(number) == simdjson::SUCCESS && number >= 0 && number <= kMaxCount;
  return fits && std::trunc(number) == number ? std::optional(static_cast<int>(number)) : std::nullopt;
}

// A key whose value is null counts as absent. One thread has one reader at a time.
class RowReader {
 public:
  RowReader(std::string_view line, std::string_view file, std::size_t number)
      : line_(line), file_(file), number_(number) {
    thread_local dom::parser parser;
    thread_local std::vector<std::string_view> keys;
    dom::element root;
    const simdjson::error_code error = parser.parse(line.data(), line.size()).get(root);
    if (error == simdjson::SUCCESS && is_strict(root, 0, keys) && root.get(row_) == simdjson::SUCCESS) return;
    // These two say where the fault is, as for any other file.
    const Json json = parse_json(line, file, number);
    throw InputError("{}: {}", ObjectReader(json, where()).where(), simdjson::error_message(error));
  }

  std::optional<std::string> text(std::string_view key) const {
    return std::optional<std::string>(typed<std::string_view>(key, "a string"));
  }
  std::optional<bool> flag(std::string_view key) const { return typed<bool>(key, "true or false"); }
  std::optional<double> number(std::string_view key) const { return typed<double>(key, "a number"); }

  std::optional<int> count(std::string_view key) const {
    const std::optional<dom::element> value = find(row_, key);
    const std::optional<int> whole = value ? to_count(*value) : std::nullopt;
    if (value && !whole) fail(key, fmt::format("a whole number from 0 to {}", kMaxCount));
    return whole;
  }

  template <typename T>
  T required(std::optional<T> (RowReader::*read)(std::string_view) const, std::string_view key) const {
    std::optional<T> value = (this->*read)(key);
    if (!value) throw InputError("{}: the key \"{}\" is missing", where(), key);
    return std::move(*value);
  }

  std::optional<TokenIds> tokens() const {
    const std::optional<dom::array> list = typed<dom::array>("tokens", "a list");
    if (!list) return std::nullopt;
    TokenIds ids;
    ids.reserve(list->size());
    for (const dom::element id : *list) ids.push_back(plain_count(id, "tokens", "token ids"));
    return ids;
  }

  std::vector<std::size_t> nearest() const {
    std::vector<std::size_t> numbers;
    if (const std::optional<dom::array> list = typed<dom::array>("nearest_examples", "a list")) {
      for (const dom::element number : *list)
        numbers.push_back(
            static_cast<std::size_t>(plain_count(number, "nearest_examples", "the numbers of rows")));
    }
    return numbers;
  }

  std::vector<FieldScores> scores() const {
    constexpr std::string_view kShape = "a list of {value, log_likelihood} for each field";
    std::vector<FieldScores> scores;
    const std::optional<dom::object> fields = typed<dom::object>("scores", "an object");
    if (!fields) return scores;
    for (const auto [name, values] : *fields) {
      dom::array list;
      if (values.get(list) != simdjson::SUCCESS || list.size() == 0) fail("scores", kShape);
      FieldScores& field = scores.emplace_back(std::string(name));
      field.values.reserve(list.size());
      for (const dom::element item : list) {
        ValueScore& score = field.values.emplace_back();
        dom::element value;
        if (item["value"].get(value) != simdjson::SUCCESS ||
            item["log_likelihood"].get(score.log_likelihood) != simdjson::SUCCESS) {
          fail("scores", kShape);
        }
        score.value = to_value(value);
        if (const std::optional<dom::element> tokens = find(item, "token_count")) {
          score.token_count =
              plain_count(*tokens, "scores", R"(a list in which each "token_count" is a whole number)");
        }
        if (const std::optional<dom::element> bound = find(item, "bound");
            bound && bound->get(score.is_bound) != simdjson::SUCCESS) {
          fail("scores", R"(a list in which each "bound" is true or false)");
        }
      }
    }
    return scores;
  }

  std::string where() const { return fmt::format("{}: line {}", file_, number_); }

 private:
  static std::optional<dom::element> find(dom::object object, std::string_view key) {
    dom::element value;
    return object[key].get(value) == simdjson::SUCCESS && !value.is_null() ? std::optional(value)
                                                                           : std::nullopt;
  }

  template <typename T>
  std::optional<T> typed(std::string_view key, std::string_view expected) const {
    const std::optional<dom::element> value = find(row_, key);
    if (!value) return std::nullopt;
    T result{};
    if (value->get(result) != simdjson::SUCCESS) fail(key, expected);
    return result;
  }

  // In digits alone.
  int plain_count(dom::element value, std::string_view key, std::string_view expected) const {
    const std::optional<int> whole = to_count(value);
    if (!whole || !value.is_uint64()) fail(key, expected);
    return *whole;
  }

  [[noreturn]] void fail(std::string_view key, std::string_view expected) const {
    const Json json = parse_json(line_, file_, number_);
    ObjectReader(json, where()).fail(key, expected);
  }

  std::string_view line_;
  std::string_view file_;
  std::size_t number_;
  dom::object row_;
};

std::optional<ServerExchange> read_exchange(const RowReader& in) {
  std::optional<std::string> request_id = in.text("request_id");
  if (!request_id) return std::nullopt;
  return ServerExchange{
      .request_id = std::move(*request_id),
      .retries = in.count("retries").value_or(0),
      .retry_ms = in.number("retry_ms").value_or(0),
      .ttft_ms = in.number("ttft_ms"),
      .completion_tokens = in.count("completion_tokens"),
      .prompt_tokens = in.count("server_prompt_tokens"),
      .cached_tokens = in.count("cached_tokens"),
      .reasoning_tokens = in.count("reasoning_tokens"),
      .has_reasoned = in.flag("reasoned").value_or(false),
      .model = in.text("reply_model").value_or(""),
      .refusal = in.text("refusal").value_or(""),
      .raw_reply = in.text("raw_reply").value_or(""),
  };
}

std::optional<LoadTimes> read_load_times(const RowReader& in) {
  const std::optional<int> level = in.count("level");
  if (!level) return std::nullopt;
  return LoadTimes{*level, in.required(&RowReader::number, "due_ms"),
                   in.required(&RowReader::number, "sent_ms"), in.required(&RowReader::flag, "queued")};
}

}  // namespace

Row decode_row(std::string_view line, std::string_view file, std::size_t line_number) {
  const RowReader in(line, file, line_number);
  Row row{
      .case_id = in.required(&RowReader::text, "case"),
      .method = in.required(&RowReader::text, "method"),
      .repeat = in.required(&RowReader::count, "repeat"),
      .warmup = in.required(&RowReader::flag, "warmup"),
      .sitting = in.required(&RowReader::count, "sitting"),
      .error = in.text("error"),
      .elapsed_ms = in.number("elapsed_ms"),
      .latency_ms = in.number("latency_ms"),
      .prepare_ms = in.required(&RowReader::number, "prepare_ms"),
      .inference_ms = in.number("inference_ms"),
      .text = in.required(&RowReader::text, "text"),
      .prompt_tokens = in.count("prompt_tokens"),
      .input_sha256 = in.text("input_sha256"),
      .media_sha256 = in.text("media_sha256"),
      .nearest = in.nearest(),
      .grade = {.syntax_valid = in.required(&RowReader::flag, "syntax_valid"),
                .schema_compliant = in.required(&RowReader::flag, "schema_compliant"),
                .correct_fields = in.required(&RowReader::count, "correct_fields"),
                .field_count = in.required(&RowReader::count, "field_count"),
                .answer_correct = in.flag("answer_correct"),
                .exact_match = in.flag("exact_match")},
      .tokens = in.tokens(),
      .finish_reason = in.text("finish_reason"),
      .scores = in.scores(),
      .server = read_exchange(in),
      .load = read_load_times(in),
  };
  if (row.error.has_value() == row.latency_ms.has_value()) {
    throw InputError("{}: a row has a latency or an error, and this has {}", in.where(),
                     row.error ? "both" : "neither");
  }
  return row;
}

}  // namespace assay
