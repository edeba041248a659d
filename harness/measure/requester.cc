#include "harness/measure/requester.h"

#include <algorithm>
#include <utility>

#include "harness/base/stopwatch.h"
#include "harness/suite/pool.h"
#include "harness/text/schema.h"

namespace assay {

Requester::Requester(const Suite& suite, const Methods& methods, ModelAccess model, MediaInputs media)
    : suite_(&suite), methods_(&methods), model_(model), media_(std::move(media)), grader_(suite) {}

Answer Requester::ask(const Slot& slot) const {
  const Case& item = *slot.item;
  Row row{
      .case_id = item.id, .method = std::string(slot.method), .repeat = slot.repeat, .warmup = slot.warmup};
  const Method& method =
      **std::ranges::find(*methods_, slot.method, [](const auto& each) { return each->spec().name; });
  const bool sends_media = method.spec().needs_model && !item.media.empty();
  MediaInput input = sends_media ? media_.load(item) : MediaInput();
  const Stopwatch whole_request;
  const Stopwatch validation;
  validate_schema(*item.schema);
  row.prepare_ms = validation.elapsed_ms();

  Outcome outcome = method.answer({suite_, &item, std::move(input.media), model_}, row);
  if (sends_media) {
    row.media_sha256 = std::move(input.sha256);
    row.prompt_tokens = static_cast<std::int64_t>(media_.prompt_tokens(item, 0));
  }
  if (method.spec().needs_model) row.nearest = nearest_numbers(*suite_, item);
  row.server = std::move(outcome.server);
  row.prepare_ms = to_nanoseconds(row.prepare_ms);
  std::optional<Failure::Kind> failure;
  if (outcome.failure) {
    failure = outcome.failure->kind;
    row.error = outcome.failure->message;
    row.elapsed_ms = to_nanoseconds(whole_request.elapsed_ms());
  } else {
    row.inference_ms = to_nanoseconds(outcome.inference_ms);
    row.latency_ms = to_nanoseconds(row.prepare_ms + to_nanoseconds(outcome.inference_ms));
  }
  row.grade = grader_.grade(item, row.text);
  return {std::move(row), failure};
}

}  // namespace assay
