#include "harness/measure/freeze.h"

#include <utility>

#include "harness/base/gzip.h"
#include "harness/base/new_file.h"
#include "harness/base/strings.h"
#include "harness/measure/case_input.h"
#include "harness/measure/media_inputs.h"
#include "harness/measure/preflight.h"
#include "harness/measure/suite_cases.h"
#include "harness/suite/case_media.h"
#include "harness/suite/suite_file.h"
#include "harness/text/prompt_size.h"

namespace assay {
namespace {

// A suite that is already frozen is frozen afresh from its text.
void freeze_cases(Suite& suite, const LocalModel& model) {
  const ModelText text(model.folder);
  const std::string name = model.revision ? fmt::format("{}@{}", model.name, *model.revision) : model.name;
  suite.frozen = {name, text.tokenizer_sha256(), text.template_sha256()};
  // A folder's path would mean nothing on another machine.
  suite.settings.model = model.revision ? std::optional(name) : std::nullopt;
  for (Case& item : suite.cases) {
    item.frozen = in_case(
        item, [&] { return encode_new_prompt(text, turns_for(suite, item), suite.prefill_for(item)); });
  }
  check_fits(find_longest_input(suite, text), text.context_length());
}

}  // namespace

Suite freeze_suite(const FreezeOptions& options, Observer& observer) {
  require_new_file(options.out);
  Suite suite = read_suite_file(options.suite);
  if (options.model) suite.settings.model = options.model;

  // The ids serve every method, and a run may choose others than the suite's.
  const auto methods = std::exchange(suite.settings.methods, std::vector{std::string(kBaseline)});
  take_cases(suite, {}, std::nullopt, observer);
  for (const std::string& warning : check_schemas(suite)) observer.warning(warning);
  check_media_decodes(suite);
  freeze_cases(suite, open_model_text(suite, observer));
  suite.settings.methods = methods;
  suite.pool_source.reset();
  leave_out_learners(suite, observer);

  copy_media(suite, options.out.parent_path());
  const std::string text = suite_to_text(suite);
  write_new_file(options.out, to_lower(options.out.string()).ends_with(".gz") ? gzip(text) : text);
  return suite;
}

}  // namespace assay
