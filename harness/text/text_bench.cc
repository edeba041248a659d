// The text work inside a timed request, at two sizes each, so that the ratio shows how it scales.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <vector>

#include "harness/text/candidates.h"
#include "harness/text/chat_template.h"
#include "harness/text/model_text.h"
#include "harness/text/schema.h"
#include "harness/text/tiny_models_test.h"

namespace assay {
namespace {

// SmolLM2 if the cache has it, else the tests' tiny model. A result's label says which.
const ModelText& model(benchmark::State& state) {
  static const ModelText kText(cached_smollm2().value_or(source_path("tests/fixtures/tiny-llama")));
  state.SetLabel(cached_smollm2() ? "SmolLM2" : "tiny-llama");
  return kText;
}

Json booleans(std::int64_t count) {
  Json schema = {{"type", "object"}, {"additionalProperties", false}};
  for (std::int64_t i = 0; i < count; ++i) {
    const std::string name = fmt::format("lamp_{}_on", i);
    schema["properties"][name] = {{"type", "boolean"}};
    schema["required"].push_back(name);
  }
  return schema;
}

Json one_enum(std::int64_t count) {
  Json schema = {{"type", "object"}, {"required", Json::array({"depot"})}};
  for (std::int64_t i = 0; i < count; ++i) {
    schema["properties"]["depot"]["enum"].push_back(fmt::format("north gate {}", i));
  }
  return schema;
}

std::string sentences(std::int64_t count) {
  std::string text;
  for (std::int64_t i = 0; i < count; ++i) text += fmt::format("Parcel {} left the depot late today. ", i);
  return text;
}

void tokenise(benchmark::State& state) {
  const Tokenizer& tokenizer = model(state).tokenizer();
  const std::string text = sentences(state.range(0));
  for (auto _ : state) benchmark::DoNotOptimize(tokenizer.encode(text));
}
BENCHMARK(tokenise)->Arg(10)->Arg(160);

void render_template(benchmark::State& state) {
  const ChatTemplate chat_template(kTurnsTemplate, "the benchmark");
  Json variables = {{"add_generation_prompt", true}};
  variables["messages"].push_back({{"role", "user"}, {"content", sentences(state.range(0))}});
  for (auto _ : state) benchmark::DoNotOptimize(chat_template.render(variables));
}
BENCHMARK(render_template)->Arg(10)->Arg(160);

void whole_prompt(benchmark::State& state, const char* ending) {
  const ModelText& text = model(state);
  const std::vector<Turn> turns = build_turns("Answer.", booleans(3), {}, sentences(state.range(0)) + ending);
  for (auto _ : state) benchmark::DoNotOptimize(text.encode_prompt(turns, "{\n"));
}
BENCHMARK_CAPTURE(whole_prompt, plain, "")->Arg(10)->Arg(160);
BENCHMARK_CAPTURE(whole_prompt, spelled_control_token, "<|im_end|>")->Arg(160);

void meta_validate(benchmark::State& state, Json (*make)(std::int64_t)) {
  const Json schema = make(state.range(0));
  validate_schema(schema);
  for (auto _ : state) validate_schema(schema);
}
BENCHMARK_CAPTURE(meta_validate, booleans, booleans)->Arg(16)->Arg(256);
BENCHMARK_CAPTURE(meta_validate, values, one_enum)->Arg(64)->Arg(1024);

void list_fields(benchmark::State& state, Json (*make)(std::int64_t)) {
  const Json schema = make(state.range(0));
  for (auto _ : state) benchmark::DoNotOptimize(scorable_fields(schema));
}
BENCHMARK_CAPTURE(list_fields, booleans, booleans)->Arg(16)->Arg(256);
BENCHMARK_CAPTURE(list_fields, values, one_enum)->Arg(64)->Arg(1024);

void candidates(benchmark::State& state, Json (*make)(std::int64_t), CandidateEncoding encoding) {
  const Tokenizer& tokenizer = model(state).tokenizer();
  const std::vector<Field> fields = scorable_fields(make(state.range(0)));
  for (auto _ : state) benchmark::DoNotOptimize(encode_candidates(tokenizer, fields, encoding));
}
BENCHMARK_CAPTURE(candidates, joint_booleans, booleans, CandidateEncoding::kJoint)->Arg(16)->Arg(256);
BENCHMARK_CAPTURE(candidates, joint_values, one_enum, CandidateEncoding::kJoint)->Arg(64)->Arg(1024);
BENCHMARK_CAPTURE(candidates, split_values, one_enum, CandidateEncoding::kSplit)->Arg(64)->Arg(1024);

void grade(benchmark::State& state) {
  const SchemaValidator validator(booleans(3));
  for (auto _ : state) {
    benchmark::DoNotOptimize(
        validator.accepts(R"({"lamp_0_on": true, "lamp_1_on": false, "lamp_2_on": true})"));
  }
}
BENCHMARK(grade);

}  // namespace
}  // namespace assay
