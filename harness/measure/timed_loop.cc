#include "harness/measure/timed_loop.h"

#include <algorithm>
#include <mutex>

#include "harness/analysis/summary.h"
#include "harness/base/errors.h"
#include "harness/base/interrupt.h"
#include "harness/base/shell_word.h"
#include "harness/base/strings.h"
#include "harness/measure/deaths.h"
#include "harness/measure/in_order.h"
#include "harness/measure/load_levels.h"
#include "harness/measure/requester.h"
#include "harness/measure/resume_command.h"
#include "harness/measure/same_setup.h"
#include "harness/record/media_copies.h"
#include "harness/route/remote/far_names.h"

namespace assay {
namespace {

FatalRequest request_of(const Row& row) { return {row.case_id, row.method}; }

std::string describe_failure(const Row& row) {
  return fmt::format("case \"{}\", {}: {}", row.case_id, row.method, row.error.value_or(""));
}

class TimedLoop {
 public:
  TimedLoop(Run& run, RunWriter& writer, Rig& rig, Observer& observer)
      : run_(&run),
        writer_(&writer),
        rig_(&rig),
        observer_(&observer),
        schedule_(run.suite),
        requester_(rig.requester()),
        spared_server_("not sent again: the server died twice during this request", rig.route().takes_ids()) {
  }

  void finish() {
    while (!(sit() && sit_under_load()) && is_unfinished()) {
      end_sitting();
      rig_->start();
      require_same_setup(run_->record, rig_->describe());
      Sitting next = rig_->describe_sitting({});
      next.arguments = run_->record.sittings.back().arguments;
      run_->record.sittings.push_back(std::move(next));
      writer_->replace_record(run_->record);
    }
    end_sitting();
  }

  // On a full disk this fails too, and the first failure is the one to report.
  void note_stop(std::string_view reason) noexcept {
    try {
      std::optional<std::string>& stopped_by = run_->record.sittings.back().stopped_by;
      stopped_by =
          (stopped_by ? *stopped_by + "; then " : "") + rig_->redactor().text(without_far_names(reason));
      end_sitting();
      writer_->replace_record(run_->record);
    } catch (const std::exception&) {
      return;
    }
  }

 private:
  void end_sitting() {
    if (const std::optional<PeakMemory> peak = rig_->route().peak_memory()) {
      run_->record.sittings.back().peak_memory = peak;
      writer_->replace_record(run_->record);
    }
    if (const std::optional<std::string> outcome = rig_->route().stop()) {
      run_->record.sittings.back().server_stop = rig_->redactor().text(*outcome);
      writer_->replace_record(run_->record);
    }
  }

  bool is_unfinished() const { return run_->record.load || count_measured(run_->rows) < schedule_.size(); }

  bool sit_under_load() {
    return !run_->record.load || measure_levels(run_->record, *writer_, *rig_, *observer_);
  }

  // False, like the last, if the route must be started again.
  bool sit() {
    if (rig_->is_server()) killers_ = find_killers(*run_);
    if (!killers_.empty() && !refuser_) refuser_.emplace(rig_->requester(&spared_server_));
    if (!try_suspects_alone()) return false;
    const std::vector<Slot> warmups = schedule_.warmups(run_->rows);
    return request_each("warming up", 0, warmups.size(), [&](std::size_t i) { return warmups[i]; }) &&
           request_each("measuring", count_measured(run_->rows), schedule_.size(),
                        [&](std::size_t i) { return schedule_.measured(i); });
  }

  // These answers are no rows: they were not timed under the run's load.
  bool try_suspects_alone() {
    const std::vector<Case>& cases = run_->suite.cases;
    for (const FatalRequest& suspect : find_open_suspects(*run_)) {
      const auto item = std::ranges::find(cases, suspect.case_id, &Case::id);
      if (item == cases.end() || std::ranges::count(rig_->methods(), suspect.method) == 0) continue;
      observer_->status(fmt::format("trying case \"{}\", {} alone", suspect.case_id, suspect.method));
      const Answer answer = requester_.ask({.item = &*item, .method = suspect.method});
      if (answer.failure != Failure::Kind::kDied) continue;
      run_->record.sittings.back().fatal_request = suspect;
      observer_->warning(describe_failure(answer.row));
      note_stop(describe_failure(answer.row));
      return false;
    }
    return true;
  }

  // For any thread.
  Answer ask(const Slot& slot) {
    throw_if_interrupted();
    const bool kills = std::ranges::any_of(killers_, [&](const FatalRequest& killer) {
      return killer.case_id == slot.item->id && killer.method == slot.method;
    });
    Answer answer = kills ? refuser_->ask(slot) : requester_.ask(slot);
    if (answer.failure != Failure::Kind::kDied || run_->record.settings.concurrency == 1) return answer;
    // Any of those in flight may have done it.
    const std::scoped_lock lock(suspects_mutex_);
    std::vector<FatalRequest>& suspects = run_->record.sittings.back().suspects;
    if (std::ranges::count(suspects, request_of(answer.row)) == 0) suspects.push_back(request_of(answer.row));
    throw EnvironmentError(
        "{}\non resuming, each request that was in flight is tried alone; if none kills the server then, it "
        "cannot bear --concurrency {}",
        answer.row.error.value_or(""), run_->record.settings.concurrency);
  }

  bool request_each(std::string_view activity, std::size_t first, std::size_t end,
                    const std::function<Slot(std::size_t)>& slot_at) {
    if (first == end) return true;
    std::size_t done = first;
    observer_->progressed(activity, done, end);
    return ask_in_order({.count = end - first,
                         .slot_at = [&](std::size_t i) { return slot_at(first + i); },
                         .ask = [&](const Slot& slot) { return ask(slot); },
                         .take =
                             [&](Answer answer) {
                               const bool can_go_on = keep(std::move(answer));
                               observer_->progressed(activity, ++done, end);
                               return can_go_on;
                             }},
                        run_->record.settings.concurrency);
  }

  bool keep(Answer answer) {
    auto& [row, failure] = answer;
    row.sitting = static_cast<int>(run_->record.sittings.size()) - 1;
    rig_->redact(row);
    if (row.error) {
      if (failure == Failure::Kind::kDied) stop_unless_it_killed_before(row);
      observer_->warning(describe_failure(row));
    }
    writer_->append(row);
    const bool can_go_on = failure.value_or(Failure::Kind::kRequest) == Failure::Kind::kRequest;
    if (!can_go_on) note_stop(row.error.value_or(""));
    run_->rows.push_back(std::move(row));
    return can_go_on;
  }

  // One death may be the machine's doing, and gets no row.
  void stop_unless_it_killed_before(const Row& row) {
    run_->record.sittings.back().fatal_request = request_of(row);
    if (!was_at_an_earlier_death(*run_, request_of(row))) throw EnvironmentError("{}", describe_failure(row));
  }

  Run* run_;
  RunWriter* writer_;
  Rig* rig_;
  Observer* observer_;
  Schedule schedule_;
  Requester requester_;
  // For the requests that always kill a server. Another death would take the requests beside them along, and
  // a server may take minutes to start, or be someone else's.
  RefusingRoute spared_server_;
  std::optional<Requester> refuser_;  // asks spared_server_
  std::vector<FatalRequest> killers_;
  std::mutex suspects_mutex_;
};

}  // namespace

void measure_remaining(Run& run, RunWriter& writer, Rig& rig, Observer& observer) {
  TimedLoop loop(run, writer, rig, observer);
  try {
    loop.finish();
  } catch (const std::runtime_error& error) {
    loop.note_stop(error.what());
    throw EnvironmentError(
        "{}\n{}{} kept{}{}", error.what(), counted(run.rows.size(), "finished row"),
        run.record.load ? " and every level that ended" : "", kResumeAdvice,
        resume_command(writer.folder(), run.record, rig.model_as_given().value_or(default_settings().model),
                       rig.route_spec(), run.suite));
  }
}

Run seal_run(const RunWriter& writer) {
  Run run = read_run(writer.folder());
  try {
    writer.seal(summary_file(run), require_media_copies(run));
  } catch (const EnvironmentError& error) {
    throw EnvironmentError("{}\nevery row is kept{}assay run --resume {}", error.what(), kResumeAdvice,
                           shell_word(writer.folder().string()));
  }
  run.sealed = true;
  return run;
}

}  // namespace assay
