#include "harness/route/http/prompt_length.h"

#include <gmock/gmock.h>

namespace assay {
namespace {

TEST(PromptLength, AnotherTemplateIsNoCutButAFullContextIs) {
  const auto is_cut = [](std::size_t expected, std::int64_t reported) {
    return cut_chat({.turns = std::vector<Turn>(4), .expected_prompt_tokens = expected}, reported)
        .has_value();
  };
  EXPECT_FALSE(is_cut(120, 70));
  EXPECT_FALSE(is_cut(4500, 3900));
  EXPECT_FALSE(is_cut(4100, 4096));
  EXPECT_TRUE(is_cut(4500, 4096));
  EXPECT_TRUE(is_cut(8000, 3000));
}

}  // namespace
}  // namespace assay
