// A sealed run of any length, half generated and half scored, for benchmarks.
#pragma once

#include <fmt/format.h>

#include "harness/analysis/summary.h"
#include "harness/base/files.h"
#include "harness/base/random.h"
#include "harness/provenance/sha256.h"
#include "harness/record/run_writer.h"
#include "harness/record/schedule.h"
#include "harness/suite/method.h"
#include "harness/suite/suite_file.h"
#include "harness/text/fields.h"

namespace assay::long_run {

inline constexpr TokenId kEndToken = 2;

inline RunRecord record_for(std::size_t cases, int repeats) {
  return {.name = "run",
          .label = "bench",
          .suite = {.name = "tickets", .cases = cases, .repeats = repeats, .warmups = 2},
          .settings = RunSettings(Settings{.model = std::string(kModelPlaceholder),
                                           .device = "cpu",
                                           .dtype = "float32",
                                           .threads = 2,
                                           .repeats = repeats}),
          .model = {.name = "model", .context_length = 8192, .end_tokens = {kEndToken}},
          .sittings = {Sitting{.device_checks = {{"logits are finite", true, 0, 0}}}},
          .runner = ProgramRecord()};
}

inline Suite suite_for(const RunRecord& record) {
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
  suite.settings = choices_of(record.settings);
  return suite;
}

inline Row answer(const Slot& slot, const std::vector<Field>& fields, Random& random) {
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
  row.text = answer_from_scores(row.scores, fields);
  if (!is_scoring(slot.method)) {
    row.scores.clear();
    TokenIds& tokens = row.tokens.emplace(28);
    for (TokenId& token : tokens) token = static_cast<TokenId>(100 + random.below(49'000));
    tokens.back() = kEndToken;
    row.finish_reason = "stop";
  }
  return row;
}

inline fs::path write_run(const fs::path& root, std::size_t cases, int repeats) {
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
  return writer.folder();
}

}  // namespace assay::long_run
