#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <utility>

#include "tests/support/folders.h"
#include "tests/support/run_command.h"

namespace assay::libtorch {
namespace {

CommandResult run_config_check(const TempFolder& folder) {
  return run_command({{ASSAY_LIBTORCH, "--check-config", folder.path().string()}}, Seconds(120));
}

void expect_one_line_refusal(const CommandResult& result, const std::string& words) {
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.output, "");
  EXPECT_THAT(result.error_output, testing::HasSubstr(words));
  EXPECT_EQ(std::ranges::count(result.error_output, '\n'), 1);
}

TEST(CheckConfig, IsSilentOnAConfigThatRunsAndNeedsNoWeights) {
  const TempFolder folder;
  folder.write("config.json", R"({"model_type": "mistral"})");
  const CommandResult result = run_config_check(folder);
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.output + result.error_output, "");
}

TEST(CheckConfig, GivesTheReasonOnOneLine) {
  const TempFolder folder;
  expect_one_line_refusal(run_config_check(folder), "config.json");
  for (const auto& [config, words] :
       {std::pair{R"({"model_type": "two\nlines"})", "unknown architecture"},
        {R"({"model_type": "qwen2", "quantization": {"bits": 4}})", "quantised"},
        {"{", "config.json"}}) {
    folder.write("config.json", config);
    expect_one_line_refusal(run_config_check(folder), words);
  }
}

TEST(CheckConfig, NeedsAFolder) {
  expect_one_line_refusal(run_command({{ASSAY_LIBTORCH, "--check-config"}}, Seconds(120)), "FOLDER");
}

}  // namespace
}  // namespace assay::libtorch
