// Six cases on the real SmolLM2-135M-Instruct, against what transformers computes in float32.
#include "harness/text/candidates.h"
#include "harness/text/model_text.h"
#include "tests/real_model.h"
#include "tests/support/http/loopback_server.h"
#include "tests/workspace.h"

namespace assay {
namespace {

class Reference : public testing::Test {
 protected:
  void SetUp() override {
    const std::optional<fs::path> folder = real_model();
    if (!folder) GTEST_SKIP() << kNoNetwork;
    model = *folder;
  }

  fs::path model;
  fs::path suite_file = source_path("tests/fixtures/reference/reference.suite.json");
  Json results = read_json_file(source_path("tests/fixtures/reference/smollm2-135m.expected.json"));
};

TEST_F(Reference, PromptsAndCandidatesAreThoseOfTransformers) {
  const Json suite = read_json_file(suite_file);
  const ModelText text(model);

  ASSERT_FALSE(suite["cases"].empty());
  for (const Json& item : suite["cases"]) {
    const std::string id = item["id"];
    SCOPED_TRACE(id);
    const Json& expected = results["cases"].at(id);
    std::vector<Example> examples;
    for (const Json& example : item.value("examples", Json::array())) {
      examples.push_back({example["context"], example["expected"]});
    }
    const Prompt prompt =
        text.encode_prompt(build_turns(suite["instruction"].get<std::string>(), item["schema"], examples,
                                       item["context"].get<std::string>()),
                           "{\n");
    EXPECT_EQ(prompt.ids, expected["prompt_ids"].get<TokenIds>());
    EXPECT_EQ(input_sha256(prompt.ids), expected["input_sha256"].get<std::string>());

    for (const auto encoding : {CandidateEncoding::kJoint, CandidateEncoding::kSplit}) {
      std::vector<Candidate> wanted;
      for (const Json& pair :
           expected["candidate_ids"][encoding == CandidateEncoding::kJoint ? "joint" : "split"]) {
        wanted.push_back({pair[0].get<TokenIds>(), pair[1].get<TokenIds>()});
      }
      EXPECT_EQ(encode_candidates(text.tokenizer(), scorable_fields(item["schema"]), encoding), wanted);
    }
  }
}

void expect_reference_scores(const Json& scores, const Json& expected) {
  ASSERT_EQ(scores.size(), expected.size());
  for (const auto& [field, options] : expected.items()) {
    ASSERT_EQ(scores.at(field).size(), options.size()) << field;
    for (std::size_t i = 0; i < options.size(); ++i) {
      EXPECT_EQ(scores[field][i]["value"], options[i]["value"]) << field;
      EXPECT_NEAR(scores[field][i]["log_likelihood"], options[i]["log_likelihood"], 0.002) << field;
    }
  }
}

// No step of the reference is within 0.002 of a tie, so every token must agree, on the best device that there
// is.
TEST_F(Reference, TokensAndScoresAreThoseOfTransformers) {
  if (!fs::exists(program("assay-libtorch"))) GTEST_SKIP() << "the LibTorch runner is not built";
  for (const std::string encoding : {"joint", "split"}) {
    const Workspace here;
    ASSERT_THAT(here.assay({"run", suite_file, "--model", model, "--dtype", "float32", "--candidate-encoding",
                            encoding, "--methods", "baseline,constrained,forked",
                            encoding == "joint" ? "--no-prefix-cache" : "--prefix-cache"}),
                exits(0));
    const std::vector<Json> rows = read_rows(here.only_run());
    EXPECT_EQ(rows.size(), 6 * 3);
    for (const Json& row : rows) {
      SCOPED_TRACE(dump_compact({encoding, row["case"], row["method"]}));
      const Json& expected = results["cases"].at(row["case"].get<std::string>());
      EXPECT_EQ(row["input_sha256"], expected["input_sha256"]);
      if (row["method"] == "baseline") {
        EXPECT_EQ(row["tokens"], expected["tokens"]);
      } else {
        expect_reference_scores(row["scores"], expected["scores"][encoding]);
      }
    }
  }
}

TEST(RealModel, OnlyAHubOutOfReachExcusesAFailedDownload) {
  const TempFolder cache;
  HubSettings settings{.cache = cache.path(), .attempts = 1};
  for (const int status : {401, 404, 429, 500}) {
    const LoopbackServer hub([&](const ServedRequest&) { return ServedReply{.status = status}; });
    settings.endpoint = hub.url();
    EXPECT_THROW(real_model(settings), std::runtime_error) << status;
  }
  // Nothing listens there any more.
  EXPECT_EQ(real_model(settings), std::nullopt);
}

}  // namespace
}  // namespace assay
