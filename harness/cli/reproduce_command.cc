#include <limits>
#include <memory>

#include "harness/analysis/comparison_json.h"
#include "harness/cli/commands.h"
#include "harness/render/check_text.h"
#include "harness/render/progress.h"
#include "harness/render/reproduction_text.h"
#include "harness/reproduce/reproduce.h"
#include "harness/suite/shipped.h"

namespace assay {
namespace {

struct ReproduceFlags {
  std::string run;
  std::optional<std::string> route;
  std::optional<std::string> pool;
  ReproduceOptions given;
};

ReproduceOptions reproduce_options(const ReproduceFlags& flags, const Invocation& invocation) {
  ReproduceOptions options = flags.given;
  check_settings(options.flags, "the command line");
  options.run = find_run(flags.run, invocation.root);
  options.root = invocation.root;
  options.home = assay_home();
  options.pool = flags.pool;
  if (flags.route) options.route = read_route_file(*flags.route);
  options.arguments = invocation.arguments;
  return options;
}

ExitCode execute_reproduce(const ReproduceFlags& flags, const Invocation& invocation) {
  ConsoleProgress progress;
  const auto [checked, reproduction] = reproduce(reproduce_options(flags, invocation), progress);
  if (invocation.json) {
    Json json = check_result_to_json(checked);
    if (reproduction) json.update(reproduction_to_json(*reproduction));
    print(dump_indented(json) + '\n');
  } else if (reproduction) {
    print(render_reproduction(*reproduction, checked));
  } else {
    print(render_check_result(checked) + "nothing was run, since the run fails its audit\n");
  }
  if (checked.failures.empty()) return ExitCode::kDone;
  return reproduction && reproduction->answers.differing.empty() ? ExitCode::kEnvironment
                                                                 : ExitCode::kCheckFailed;
}

}  // namespace

Action declare_reproduce(Arguments& arguments) {
  const auto flags = std::make_shared<ReproduceFlags>();
  arguments.positional("RUN", flags->run, "A run's folder, the start of its name, or latest");
  arguments.option("--model", "MODEL", flags->given.flags.model,
                   "A copy of the recorded model (default: the hub's, at the recorded revision)");
  arguments.option("--device", "DEVICE", flags->given.flags.device, "In place of the recorded one");
  arguments.number("--limit", flags->given.limit, 1, std::numeric_limits<int>::max(),
                   "Only the first N cases");
  arguments.option("--pool", "FILE", flags->pool,
                   "The run's pool: its data file, or the suite that names it");
  arguments.option("--route", "FILE", flags->route, "Needed unless the run was on a shipped runner, locally");
  return {[flags](const Invocation& invocation) { return execute_reproduce(*flags, invocation); },
          [flags](const Invocation& invocation) {
            return reproducing_needs_runner(reproduce_options(*flags, invocation));
          }};
}

}  // namespace assay
