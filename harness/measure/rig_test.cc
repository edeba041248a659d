#include "harness/measure/rig.h"

#include "harness/base/errors.h"
#include "harness/suite/suite_file.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

// Gives every case the answer of the first example.
class FirstExample final : public Method {
 public:
  FirstExample()
      : Method({.name = "first",
                .evidence = Evidence::kTextAlone,
                .needs_model = false,
                .needs_labelled_rows = true}) {}

  void prepare(const Suite& suite) override { learned_ += dump_compact(suite.examples->front().expected); }

  Outcome answer(Question /*question*/, Row& row) const override {
    row.text = learned_;
    return {.inference_ms = 0.25};
  }

 private:
  std::string learned_;
};

class RigWithoutModel : public testing::Test {
 protected:
  void SetUp() override {
    suite.settings.methods = {"first"};
    methods.push_back(std::make_unique<FirstExample>());
  }

  Suite suite = read_inlined_suite(Json::parse(R"({
    "name": "s", "schema": {"type": "object", "properties": {"a": {"type": "boolean"}}, "required": ["a"]},
    "examples": [{"context": "x", "expected": {"a": true}}],
    "cases": [{"id": "1", "context": "y", "expected": {"a": true}}]})"),
                                   "suite");
  Methods methods;
  Observer observer;
  // Either would be refused if it were touched.
  std::string model = "./no/such/model";
  RouteSpec route{.command = {"/no/such/runner"}};
};

TEST_F(RigWithoutModel, FetchesNoneStartsNoRouteAndPreparesOnce) {
  Rig rig(suite, std::move(methods), model, route, 1, observer);
  rig.start();
  rig.start();
  const Row row = rig.requester().ask({.item = &suite.cases.front(), .method = "first"}).row;
  EXPECT_EQ(row.text, R"({"a":true})");
  EXPECT_EQ(row.grade.answer_correct, true);
  EXPECT_EQ(row.inference_ms, 0.25);
  EXPECT_EQ(row.input_sha256, std::nullopt);

  const RunRecord record = read_record(record_to_json([&] {
                                         RunRecord described = rig.describe();
                                         described.sittings = {rig.describe_sitting({})};
                                         return described;
                                       }()),
                                       "run.json");
  EXPECT_FALSE(has_model(record) || is_served(record));
  EXPECT_EQ(record.settings.model, "$MODEL");
  EXPECT_EQ(record.settings.methods, std::vector<std::string>{"first"});
}

TEST_F(RigWithoutModel, RefusesAMethodThatHasNothingToLearnFrom) {
  suite.examples = std::make_shared<const std::vector<Example>>();
  EXPECT_THAT([&] { Rig(suite, std::move(methods), model, route, 1, observer); },
              throws<InputError>("first", "examples"));
}

TEST_F(RigWithoutModel, OneMethodThatNeedsItBringsItBack) {
  suite.settings.methods = {"first", "baseline"};
  methods.push_back(std::move(methods_of(suite).front()));
  EXPECT_THAT([&] { Rig(suite, std::move(methods), model, route, 1, observer); },
              throws<InputError>("no/such/model"));
}

}  // namespace
}  // namespace assay
