#include "harness/record/row.h"

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

Row scored_row() {
  return {.case_id = "부산 \"1\"",
          .method = "constrained",
          .latency_ms = 3,
          .prepare_ms = 0.1,
          .inference_ms = 2.9,
          .text = "a\n\x1b",
          .scores = {{"b", {{"x", -2}, {nullptr, -1e-7}}}, {"a", {{true, -0.5}, {false, -0.5}}}}};
}

TEST(Row, IsOneLineOfJsonWithTheDesignedKeys) {
  const std::string line = encode_row(scored_row());
  EXPECT_EQ(line.find('\n'), line.size() - 1);
  const Json json = Json::parse(line);
  EXPECT_EQ(json["case"], "부산 \"1\"");
  EXPECT_EQ(json["text"], "a\n\x1b");
  EXPECT_TRUE(json["latency_ms"].is_number_float());
  EXPECT_FALSE(json.contains("error") || json.contains("tokens"));
  EXPECT_EQ(json["scores"], Json::parse(R"({
    "b": [{"value": "x", "log_likelihood": -2}, {"value": null, "log_likelihood": -1e-7}],
    "a": [{"value": true, "log_likelihood": -0.5}, {"value": false, "log_likelihood": -0.5}]})"));
}

TEST(Row, SurvivesBeingWrittenAndRead) {
  const Row failed{.case_id = "x", .method = "baseline", .warmup = true, .error = "no", .elapsed_ms = 1.5};
  const Row generated{.case_id = "x",
                      .method = "baseline",
                      .latency_ms = 1,
                      .tokens = TokenIds{0, 70000},
                      .finish_reason = "stop"};
  for (const Row& row : {scored_row(), failed, generated}) {
    EXPECT_EQ(encode_row(decode_row(encode_row(row), "rows", 1)), encode_row(row));
  }
}

TEST(Row, KeepsATokenCountAndOpensWithoutOne) {
  Row row = scored_row();
  row.scores[0].values[0].token_count = 3;
  const std::string line = encode_row(row);
  for (const std::string& text : {line, ' ' + line}) {
    const Row read = decode_row(text, "rows", 1);
    EXPECT_EQ(read.scores[0].values[0].token_count, 3);
    EXPECT_EQ(read.scores[0].values[1].token_count, std::nullopt);
  }
  EXPECT_THAT([&] { decode_row(replace_all(line, "\"token_count\":3", "\"token_count\":-3"), "rows", 2); },
              throws<InputError>("line 2", "token_count"));
}

TEST(Row, ALatencyCannotBeBlankedWithoutAnError) {
  const std::string line = replace_all(encode_row(scored_row()), "\"latency_ms\":3.0", "\"latency_ms\":null");
  EXPECT_THAT([&] { decode_row(line, "rows.jsonl", 4); },
              throws<InputError>("rows.jsonl", "line 4", "neither"));
}

TEST(Row, TheFirstListedValueWinsATie) {
  EXPECT_EQ(answer_from_scores(scored_row().scores, std::vector<Field>{{"b"}, {"a"}}),
            "{\n  \"b\": null,\n  \"a\": true\n}");
}

}  // namespace
}  // namespace assay
