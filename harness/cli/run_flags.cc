#include "harness/cli/run_flags.h"

#include <limits>

#include "harness/base/limits.h"
#include "harness/cli/setting_flags.h"
#include "harness/suite/shipped.h"

namespace assay {

void declare_suite_flags(Arguments& arguments, RunFlags& flags) {
  arguments.positional("SUITE", flags.suite, "A suite file, or the name of a shipped suite");
  declare_setting_flags(arguments, flags.run.flags);
  arguments.list("--cases", "A,B", flags.cases, "Only these cases");
  arguments.number("--limit", flags.run.limit, 1, std::numeric_limits<int>::max(), "Only the first N cases");
}

void declare_concurrency(Arguments& arguments, RunFlags& flags) {
  arguments.number("--concurrency", flags.concurrency, 1, kMaxConcurrency,
                   "Requests in flight at once, on a server (default: 1)");
}

void declare_record_flags(Arguments& arguments, RunFlags& flags) {
  arguments.option("--route", "FILE", flags.route, "Where requests go (default: the LibTorch runner here)");
  arguments.option("--label", "TEXT", flags.run.label, "Default: the route's name, else the hardware's");
  arguments.flag("--final", flags.run.is_final,
                 "Declare, before it starts, that this run goes into the tables");
  arguments.option("--supersede", "REASON", flags.run.supersede,
                   "Replace the final run with the same settings");
  arguments.option("--resume", "RUN", flags.resume, "Continue an interrupted run");
}

void declare_accuracy_gate(Arguments& arguments, std::optional<double>& most_drop) {
  arguments.real("--max-accuracy-drop", "SHARE", most_drop, 1,
                 "Exit with 1 unless B is shown to be less accurate by no more, as 0.02");
}

RunOptions run_options(const RunFlags& flags, const Invocation& invocation) {
  RunOptions options = flags.run;
  check_settings(options.flags, "the command line");
  options.suite = find_suite(flags.suite.value());
  options.root = invocation.root;
  options.route = route_in(flags.route);
  options.cases = flags.cases.value_or(std::vector<std::string>());
  options.concurrency = flags.concurrency.value_or(1);
  options.arguments = invocation.arguments;
  return options;
}

}  // namespace assay
