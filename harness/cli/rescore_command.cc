#include <memory>

#include "harness/analysis/lenient.h"
#include "harness/cli/commands.h"
#include "harness/render/lenient_text.h"

namespace assay {
namespace {

struct RescoreFlags {
  std::string run;
  std::optional<std::vector<std::string>> lenient;
};

ExitCode execute_rescore(const RescoreFlags& flags, const Invocation& invocation) {
  const LenientRules rules = read_lenient_rules(flags.lenient.value_or(std::vector<std::string>()));
  const Run run = read_run(find_run(flags.run, invocation.root));
  const std::vector<Rescored> methods = rescore(run, rules);
  print(invocation.json ? dump_indented(rescored_to_json(run, methods, rules)) + '\n'
                        : render_rescored(run, methods, rules));
  return ExitCode::kDone;
}

}  // namespace

Action declare_rescore(Arguments& arguments) {
  const auto flags = std::make_shared<RescoreFlags>();
  arguments.positional("RUN", flags->run, "A run's folder, the start of its name, or latest");
  arguments.list("--lenient", "RULE", flags->lenient, "Of fence and integer-as-string");
  return {[flags](const Invocation& invocation) { return execute_rescore(*flags, invocation); }};
}

}  // namespace assay
