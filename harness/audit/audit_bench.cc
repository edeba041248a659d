// The audit of one run of 12,500 to 100,000 rows, half generated and half scored, and how its time grows.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "harness/analysis/summary.h"
#include "harness/audit/audit.h"
#include "harness/base/random.h"
#include "harness/measure/schedule.h"
#include "harness/provenance/sha256.h"
#include "harness/record/run_writer.h"
#include "harness/suite/method.h"
#include "harness/suite/suite_file.h"
#include "harness/text/fields.h"
#include "tests/support/folders.h"

namespace assay {
namespace {

constexpr TokenId kEndToken = 2;

RunRecord record_for(std::size_t cases, int repeats) {
  return {.name = "run",
          .label = "bench",
          .suite = {.name = "tickets", .cases = cases, .repeats = repeats, .warmups = 2},
          .settings = {.model = std::string(kModelPlaceholder),
                       .execution = {.device = "cpu", .dtype = "float32", .threads = 2},
                       .methods = {"baseline", "constrained"},
                       .candidate_encoding = "joint",
                       .repeats = repeats,
                       .warmups = 2},
          .model = {.name = "model", .context_length = 8192, .end_tokens = {kEndToken}},
          .sittings = {Sitting{.device_checks = {{"logits are finite", true, 0, 0}}}},
          .runner = ProgramRecord()};
}

Suite suite_for(const RunRecord& record) {
  Json json = Json::parse(R"({"name": "tickets", "warmup_scope": "run", "schema": {"type": "object",
    "properties": {"topic": {"enum": ["billing", "account access", "account deletion", "bug report"]},
                   "device": {"enum": ["phone", "tablet", "laptop", "television"]},
                   "urgent": {"type": "boolean"}},
    "required": ["topic", "device", "urgent"], "additionalProperties": false}})");
  for (std::size_t i = 0; i < record.suite.cases; ++i) {
    json["cases"].push_back(
        {{"id", fmt::format("ticket-{}", i)},
         {"context",
          fmt::format("I renewed order {} on my phone and you charged me twice. It is urgent.", i)},
         {"expected", {{"topic", "billing"}, {"device", "phone"}, {"urgent", true}}}});
  }
  Suite suite = read_inlined_suite(json, "the benchmark's suite");
  suite.settings = settings_of(record.settings);
  return suite;
}

Row answer(const Slot& slot, const std::vector<Field>& fields, Random& random) {
  const auto draw = [&](double most) { return most * static_cast<double>(random.below(1'000'000)) / 1e6; };
  Row row{.case_id = slot.item->id,
          .method = std::string(slot.method),
          .repeat = slot.repeat,
          .warmup = slot.warmup,
          .prepare_ms = draw(1),
          .inference_ms = 100 + draw(100),
          .prompt_tokens = 180,
          .input_sha256 = sha256(slot.item->id)};
  row.latency_ms = row.prepare_ms + *row.inference_ms;
  for (const Field& field : fields) {
    FieldScores& scores = row.scores.emplace_back(field.name);
    for (const Json& value : field.values) scores.values.push_back({value, -draw(1) * 12.3456789});
  }
  row.text = answer_from_scores(row.scores);
  if (!is_scoring(slot.method)) {
    row.scores.clear();
    TokenIds& tokens = row.tokens.emplace(28);
    for (TokenId& token : tokens) token = static_cast<TokenId>(100 + random.below(49'000));
    tokens.back() = kEndToken;
    row.finish_reason = "stop";
  }
  return row;
}

void write_run(const fs::path& root, std::size_t cases, int repeats) {
  RunRecord record = record_for(cases, repeats);
  const Suite suite = suite_for(record);
  const std::vector<Field> fields = scorable_fields(*suite.schema);
  const Grader grader(suite);
  RunWriter writer = RunWriter::create(root, record, suite);
  Random random(1);
  const auto append = [&](const Slot& slot) {
    Row row = answer(slot, fields, random);
    row.grade = grader.grade(*slot.item, row.text);
    writer.append(row);
  };
  Schedule schedule(suite);
  for (const Slot& slot : schedule.warmups({})) append(slot);
  for (std::size_t i = 0; i < schedule.size(); ++i) append(schedule.measured(i));
  writer.seal(summary_file(read_run(writer.folder())));
}

void time_audit(benchmark::State& state, std::int64_t cases) {
  const std::int64_t rows = state.range(0);
  const TempFolder root;
  write_run(root.path(), static_cast<std::size_t>(cases), static_cast<int>(rows / (2 * cases)));
  for ([[maybe_unused]] const auto pass : state) {
    const AuditReport report = audit({.root = root.path()});
    if (!report.verdict.failures.empty()) {
      state.SkipWithError(report.verdict.failures.front());
      return;
    }
  }
  state.SetComplexityN(rows);
  state.SetItemsProcessed(state.iterations() * rows);
}

void audit_many_repeats(benchmark::State& state) { time_audit(state, 10); }
void audit_many_cases(benchmark::State& state) { time_audit(state, state.range(0) / 2); }

BENCHMARK(audit_many_repeats)
    ->ArgsProduct({{12'500, 25'000, 50'000, 100'000}})
    ->Iterations(3)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond)
    ->Complexity();
BENCHMARK(audit_many_cases)
    ->ArgsProduct({{12'500, 25'000, 50'000, 100'000}})
    ->Iterations(3)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond)
    ->Complexity();

}  // namespace
}  // namespace assay
