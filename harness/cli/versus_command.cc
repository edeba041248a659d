#include <algorithm>
#include <limits>
#include <memory>

#include "harness/analysis/comparison_json.h"
#include "harness/campaign/alternation.h"
#include "harness/cli/commands.h"
#include "harness/cli/run_flags.h"
#include "harness/render/check_text.h"
#include "harness/render/progress.h"
#include "harness/render/versus_text.h"

namespace assay {
namespace {

struct VersusFlags {
  RunFlags shared;
  std::vector<std::string> routes;
  std::optional<int> rounds;
  Margins margins;
  bool markdown = false;
};

Json versus_to_json(const AlternationResult& result, const CheckResult& gates) {
  const RunComparison comparison = result.tally.comparison();
  Json json = comparisons_to_json({&comparison, 1});
  json["rounds"] = result.tally.rounds();
  for (const auto& [a, b] : result.runs) json["runs"].push_back({{"a", a.string()}, {"b", b.string()}});
  json.update(check_result_to_json(gates));
  return json;
}

ExitCode execute_versus(const VersusFlags& flags, const Invocation& invocation) {
  if (flags.routes.size() != 2 || !flags.shared.suite) {
    throw InputError(
        "versus needs a suite and two routes, as in: assay versus diagnostic --route old.json --route "
        "new.json");
  }
  if (flags.markdown && invocation.json) throw InputError("give --markdown or --json, not both");
  Alternation plan{.margins = flags.margins};
  plan.run = run_options(flags.shared, invocation);
  plan.routes = {read_route_file(flags.routes[0]), read_route_file(flags.routes[1])};
  if (flags.rounds) plan.rounds = static_cast<std::size_t>(*flags.rounds);
  ConsoleProgress progress;
  const AlternationResult result = alternate(plan, progress);
  const CheckResult gates = result.tally.check(flags.margins);
  print(invocation.json ? dump_indented(versus_to_json(result, gates)) + '\n'
                        : (flags.markdown ? versus_markdown : render_versus)(result.tally.comparison(),
                                                                             result.tally.rounds(), gates));
  if (!gates.failures.empty()) return ExitCode::kCheckFailed;
  return ExitCode::kDone;
}

}  // namespace

Action declare_versus(Arguments& arguments) {
  const auto flags = std::make_shared<VersusFlags>();
  declare_suite_flags(arguments, flags->shared);
  arguments.repeated("--route", "FILE", flags->routes, "Twice: A, the reference, and then B");
  declare_concurrency(arguments, flags->shared);
  arguments.number("--rounds", flags->rounds, 2, 10'000,
                   fmt::format("Default: as the noise needs, from {} to {}", kPilotRounds, kMostRounds));
  arguments.real("--max-slowdown", "SHARE", flags->margins.slowdown, std::numeric_limits<double>::infinity(),
                 "Exit with 1 unless B is shown to be slower by no more, as 0.1");
  declare_accuracy_gate(arguments, flags->margins.accuracy_drop);
  arguments.flag("--markdown", flags->markdown, "Print a short summary in Markdown");
  return {[flags](const Invocation& invocation) { return execute_versus(*flags, invocation); },
          [flags](const Invocation& /*invocation*/) {
            return std::ranges::any_of(flags->routes, [](const std::string& file) {
              return read_route_file(file).starts_built_runner();
            });
          }};
}

}  // namespace assay
