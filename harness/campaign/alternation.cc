#include "harness/campaign/alternation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <memory>
#include <system_error>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/interrupt.h"
#include "harness/base/strings.h"
#include "harness/campaign/campaign_options.h"
#include "harness/campaign/executor.h"
#include "harness/measure/resume_command.h"

namespace assay {
namespace {

constexpr double kUsualMargin = 0.1;  // to plan the rounds by, where no gate gives one

// One run at a time. Its output lasts until it is read.
class RunStarter final : public JobListener {
 public:
  explicit RunStarter(const Alternation& plan)
      : plan_(&plan), folder_(staging_path(plan.run.root / fmt::format("versus-{}", ::getpid()))) {
    make_folders(folder_);
  }
  RunStarter(const RunStarter&) = delete;
  RunStarter& operator=(const RunStarter&) = delete;

  ~RunStarter() override {
    executor_->clean_up();
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  Run measure(const RouteSpec& route, const std::string& label) {
    cell_ = {.name = label, .route_spec = std::make_shared<const RouteSpec>(route)};
    job_ = {.cell = &cell_, .command = command_for(route, label), .log = folder_ / "log"};
    fs::remove(job_.log);
    executor_->run({&job_, 1}, *this);
    throw_if_interrupted();
    const Json summary = try_parse_json(read_file(folder_ / "summary")).value_or(Json());
    if (const Json& run = json_member(summary, "run"); run.is_string())
      return read_run(run.get<std::string>());

    const std::string log = "\n" + read_file(job_.log);
    constexpr std::string_view kLead = "\nassay: ";
    const std::size_t at = log.rfind(kLead);
    const std::string cause = at == kNowhere ? failure_ : log.substr(at + kLead.size());
    const std::string message = fmt::format("{}: {}", label, trim(without_resume_advice(cause)));
    if (failure_.ends_with(describe_exit(static_cast<int>(ExitCode::kBadInput))))
      throw InputError("{}", message);
    throw EnvironmentError("{}", message);
  }

  void submitted(const CellJob& /*job*/, const std::string& /*job_id*/) override {}
  void noted(const CellJob& /*job*/, std::string_view /*news*/) override {}
  void ended(const CellJob& /*job*/, const std::optional<std::string>& failure) override {
    failure_ = failure.value_or("it ended without a run");
  }

 private:
  Command command_for(const RouteSpec& route, const std::string& label) const {
    const RunOptions& run = plan_->run;
    std::vector<std::string> argv = {"/bin/sh", "-c", R"(exec "$@" >"$0")", folder_ / "summary",
                                     executable_path()};
    argv.insert(argv.end(),
                {"run", "--json", "--route=" + route.file.string(), "--label=" + label,
                 "--root=" + run.root.string(), fmt::format("--concurrency={}", run.concurrency)});
    if (run.limit) argv.push_back(fmt::format("--limit={}", *run.limit));
    if (!run.cases.empty()) argv.push_back(fmt::format("--cases={}", fmt::join(run.cases, ",")));
    for (std::string& flag : setting_arguments(run.flags)) argv.push_back(std::move(flag));
    argv.push_back(fs::absolute(run.suite));
    return {.argv = argv};
  }

  const Alternation* plan_;
  fs::path folder_;
  Cell cell_;
  CellJob job_;
  std::string failure_;
  std::unique_ptr<Executor> executor_ = make_local_executor();
};

bool is_finished(const Alternation& plan, const VersusTally& tally) {
  if (plan.rounds) return tally.rounds() == *plan.rounds;
  return tally.rounds() >= kPilotRounds &&
         tally.has_enough_rounds(plan.margins.slowdown.value_or(kUsualMargin));
}

}  // namespace

AlternationResult alternate(const Alternation& plan, Observer& observer) {
  AlternationResult result{.names = {plan.routes[0].name.value_or("a"), plan.routes[1].name.value_or("b")}};
  if (result.names[0] == result.names[1]) result.names = {result.names[0] + "-a", result.names[1] + "-b"};
  RunStarter starter(plan);
  while (!is_finished(plan, result.tally)) {
    const std::size_t round = result.tally.rounds();
    std::array<Run, 2> runs;
    for (const std::size_t side : {round % 2, 1 - (round % 2)}) {
      observer.status(fmt::format("round {} of {}{}: {}", round + 1, plan.rounds ? "" : "at most ",
                                  plan.rounds.value_or(kMostRounds), result.names.at(side)));
      runs.at(side) = starter.measure(plan.routes.at(side), result.names.at(side));
    }
    result.tally.add_round({result.names[0], &runs.front()}, {result.names[1], &runs.back()});
    result.runs.push_back({runs[0].folder, runs[1].folder});
    if (const auto reason = why_incomparable(runs[0].record, runs[1].record); reason && plan.margins.slowdown)
      throw InputError("--max-slowdown cannot be judged, since {}", *reason);
  }
  return result;
}

}  // namespace assay
