#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/record/row.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

TEST(RowReader, TakesNoLineThatTheGeneralReaderRefusesOrReadsOtherwise) {
  const Row row{.case_id = "é\t1",
                .method = "m",
                .repeat = 10,
                .latency_ms = 3,
                .prepare_ms = 1e-7,
                .text = "a\n\"\\",
                .prompt_tokens = 5,
                .tokens = TokenIds{0, 70},
                .finish_reason = "stop",
                .scores = {{"a", {{"x", -2, 3}, {nullptr, -1.5, 10}}}, {"b", {{true, -0.5}, {12, -0.5}}}}};
  std::string line = encode_row(row);
  line.pop_back();
  ASSERT_EQ(encode_row(decode_row(line, "rows", 1)), line + '\n');
  for (std::size_t at = 0; at < line.size(); ++at) {
    for (const char byte : std::string_view("01abe.-\"\\,:{}[] \n\xC3")) {
      for (const int edit : {0, 1, 2}) {  // replaced, inserted, deleted
        const std::string changed = std::string(line).replace(at, edit == 1 ? 0 : 1, edit == 2 ? 0 : 1, byte);
        Row read;
        try {
          read = decode_row(changed, "rows", 1);
        } catch (const InputError&) {
          continue;
        }
        const std::optional<Json> general = try_parse_json(changed);
        ASSERT_TRUE(general) << changed;
        ASSERT_EQ(encode_row(read), encode_row(decode_row(dump_compact(*general), "rows", 1))) << changed;
      }
    }
  }
}

TEST(RowReader, RefusesARepeatedKeyAtAnyDepthAndTooDeepANest) {
  const std::string line = encode_row({.latency_ms = 1, .scores = {{"a", {{1, -2}}}, {"b", {{2, -1}}}}});
  const auto with = [&](std::string_view from, const std::string& to) {
    return [changed = replace_all(line, from, to)] { decode_row(changed, "rows", 7); };
  };
  EXPECT_THAT(with("\"text\"", R"("latency_ms":0.5,"text")"),
              throws<InputError>("line 7", "latency_ms", "twice"));
  EXPECT_THAT(with("\"b\"", R"("\u0061")"), throws<InputError>("line 7", "\"a\" appears twice"));
  EXPECT_THAT(with("\"value\":2", R"("value":2,"value":3)"), throws<InputError>("line 7", "value", "twice"));
  EXPECT_THAT(with("\"value\":2", "\"value\":" + std::string(200, '[') + std::string(200, ']')),
              throws<InputError>("line 7", "128 levels"));
}

}  // namespace
}  // namespace assay
