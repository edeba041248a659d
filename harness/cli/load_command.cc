#include <algorithm>
#include <limits>
#include <memory>

#include "harness/base/limits.h"
#include "harness/base/strings.h"
#include "harness/cli/commands.h"
#include "harness/cli/run_flags.h"

namespace assay {
namespace {

constexpr double kUsualDurationSeconds = 30;
constexpr int kUsualMostInFlight = 256;

struct LoadFlags {
  RunFlags run;
  std::optional<std::vector<std::string>> rates;
  std::optional<double> duration_s;
  std::optional<double> budget_ms;
  std::optional<int> most_in_flight;
};

std::vector<double> read_rates(const std::vector<std::string>& words) {
  std::vector<double> rates;
  for (const std::string& word : words) {
    const double rate = read_real(word).value_or(0);
    if (rate < kLeastRate || rate > kMostRate) {
      throw InputError(R"(--rates takes requests a second, from {:g} to {:g}, as in 0.5,1,2, and not "{}")",
                       kLeastRate, kMostRate, abbreviate(word, 40));
    }
    rates.push_back(rate);
  }
  std::ranges::sort(rates);
  rates.erase(std::ranges::unique(rates).begin(), rates.end());
  return rates;
}

LoadRecord load_asked_for(const LoadFlags& flags, bool is_server) {
  if (!flags.rates && !flags.budget_ms)
    throw InputError(
        "load needs --rates, as in 1,2,4, or --budget-ms, with which it finds the capacity itself");
  if (flags.duration_s == 0 || flags.budget_ms == 0)
    throw InputError("--duration and --budget-ms must be above 0");
  if (!is_server && flags.most_in_flight > 1)
    throw InputError("a runner is a queue with one server; leave --concurrency out");
  return {.rates = read_rates(flags.rates.value_or(std::vector<std::string>())),
          .duration_s = flags.duration_s.value_or(kUsualDurationSeconds),
          .budget_ms = flags.budget_ms,
          .most_in_flight = flags.most_in_flight.value_or(is_server ? kUsualMostInFlight : 1)};
}

ExitCode execute_load(const LoadFlags& flags, const Invocation& invocation) {
  if (flags.run.resume) {
    if (flags.rates || flags.duration_s || flags.budget_ms || flags.most_in_flight)
      throw InputError("--resume goes on with the recorded rates, duration, budget and concurrency");
    return execute_run(flags.run, invocation);
  }
  if (!flags.run.suite) throw InputError("load needs a suite, as in: assay load diagnostic --budget-ms 2000");
  RunOptions options = run_options(flags.run, invocation);
  options.load = load_asked_for(flags, options.route.server.has_value());
  return execute_new_run(options, invocation);
}

}  // namespace

Action declare_load(Arguments& arguments) {
  const auto flags = std::make_shared<LoadFlags>();
  declare_suite_flags(arguments, flags->run);
  arguments.list("--rates", "A,B", flags->rates, "Requests a second (default: a search for the capacity)");
  arguments.real("--duration", "S", flags->duration_s, kLongestLevelSeconds,
                 fmt::format("Seconds for each level (default: {:g})", kUsualDurationSeconds));
  arguments.real("--budget-ms", "MS", flags->budget_ms, std::numeric_limits<double>::infinity(),
                 "The p95 latency that a level must keep");
  arguments.number("--concurrency", flags->most_in_flight, 1, kMaxConcurrency,
                   fmt::format("The most requests in flight, on a server (default: {})", kUsualMostInFlight));
  declare_record_flags(arguments, flags->run);
  return {[flags](const Invocation& invocation) { return execute_load(*flags, invocation); },
          [flags](const Invocation& invocation) { return run_needs_runner(flags->run, invocation); }};
}

}  // namespace assay
