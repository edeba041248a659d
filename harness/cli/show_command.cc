#include <fmt/format.h>

#include <limits>
#include <memory>

#include "harness/analysis/control.h"
#include "harness/analysis/fixed_json.h"
#include "harness/analysis/quality.h"
#include "harness/analysis/row_selection.h"
#include "harness/analysis/summary.h"
#include "harness/base/files.h"
#include "harness/cli/commands.h"
#include "harness/measure/resume_command.h"
#include "harness/record/run_list.h"
#include "harness/record/schedule.h"
#include "harness/render/printable.h"
#include "harness/render/quality_text.h"
#include "harness/render/rows_text.h"
#include "harness/render/run_text.h"

namespace assay {
namespace {

constexpr int kUsualLimit = 20;

struct ShowFlags {
  std::string run;
  std::optional<std::vector<std::string>> cases;
  std::optional<std::vector<std::string>> methods;
  std::optional<int> limit;
  bool wrong = false;
  bool all = false;
};

RowFilter filter_of(const ShowFlags& flags, bool json) {
  if (flags.all && flags.limit) throw InputError("--all shows every row, so leave --limit out");
  RowFilter filter{.cases = flags.cases.value_or(std::vector<std::string>()),
                   .methods = flags.methods.value_or(std::vector<std::string>()),
                   .only_wrong = flags.wrong};
  if (flags.limit || (!flags.all && !json)) filter.limit = flags.limit.value_or(kUsualLimit);
  return filter;
}

// What must be known before any figure is read.
std::string standing(const Run& run) {
  std::string out;
  if (!run.sealed) {
    out += printable(fmt::format("(!) unfinished: {}{}{}", describe_progress(run), kResumeAdvice,
                                 resume_command(run.folder, run.record, run.suite))) +
           '\n';
  }
  if (const std::optional<std::string> successor = successor_of(run.folder, run.record)) {
    out += fmt::format("(!) superseded by {}\n", printable(*successor));
  }
  return out.empty() ? out : out + '\n';
}

std::string as_text(const Run& run, const RowSelection& selection, bool in_full) {
  const IndexedRun index(run);
  const Quality quality = quality_of(index);
  std::string out = standing(run) +
                    render_run(run, summarise(index), compare_within({run.record.name, &run}), quality) +
                    '\n';
  if (!quality.methods.empty()) out += quality_text(quality) + '\n';
  return out + (in_full ? render_rows_in_full(index, selection) : render_rows(selection));
}

Json as_json(const Run& run, const RowSelection& selection) {
  const IndexedRun index(run);
  // Rounded as summary.json is.
  Json json = Json::parse(dump_fixed(summary_to_json(run, summarise(index))));
  json["run"] = fs::absolute(run.folder).lexically_normal().string();
  json["complete"] = run.sealed;
  json["superseded_by"] = successor_of(run.folder, run.record);
  json["quality"] = quality_to_json(quality_of(index));
  if (const auto control = control_results(run); !control.empty()) json["control"] = control_to_json(control);
  // The summary's "rows" is a count.
  json.erase("rows");
  json["row_count"] = count_rows(run);
  json["rows_left_out"] =
      selection.past_limit + selection.warmups_left_out + count_rows(run) - run.rows.size();
  Json& rows = json["rows"] = Json::array();
  for (const Row* row : selection.rows) rows.push_back(Json::parse(encode_row(*row)));
  return json;
}

ExitCode execute_show(const ShowFlags& flags, const Invocation& invocation) {
  const RowFilter filter = filter_of(flags, invocation.json);
  const Run run = read_run(find_run(flags.run, invocation.root));
  const RowSelection selection = select_rows(run, filter);
  print(invocation.json ? dump_indented(as_json(run, selection)) + '\n'
                        : as_text(run, selection, flags.cases.has_value()));
  return ExitCode::kDone;
}

}  // namespace

Action declare_show(Arguments& arguments) {
  const auto flags = std::make_shared<ShowFlags>();
  arguments.positional("RUN", flags->run, "A run's folder, the start of its name, or latest");
  arguments.list("--cases", "A,B", flags->cases, "Only these cases' rows, in full");
  arguments.list("--methods", "A,B", flags->methods, "Only these methods' rows");
  arguments.flag("--wrong", flags->wrong, "Only the rows that are wrong or failed");
  arguments.number("--limit", flags->limit, 0, std::numeric_limits<int>::max(),
                   "Only the first N measured rows (default: 20; with --json, as --all)");
  arguments.flag("--all", flags->all, "Every row, warm-ups too");
  return {[flags](const Invocation& invocation) { return execute_show(*flags, invocation); }};
}

}  // namespace assay
