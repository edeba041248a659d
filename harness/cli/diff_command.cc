#include <memory>

#include "harness/analysis/comparison.h"
#include "harness/analysis/comparison_gate.h"
#include "harness/analysis/comparison_json.h"
#include "harness/analysis/lenient.h"
#include "harness/base/add_once.h"
#include "harness/base/strings.h"
#include "harness/cli/commands.h"
#include "harness/cli/run_flags.h"
#include "harness/render/check_text.h"
#include "harness/render/diff_text.h"
#include "harness/render/lenient_text.h"

namespace assay {
namespace {

struct DiffFlags {
  std::vector<std::string> runs;
  std::optional<std::vector<std::string>> methods;
  std::optional<std::vector<std::string>> require;
  std::optional<std::vector<std::string>> lenient;
  std::optional<double> most_accuracy_drop;
};

std::optional<Requirements> requirements_of(const DiffFlags& flags) {
  if (!flags.require) return std::nullopt;
  Requirements required;
  for (const std::string& kind : *flags.require) {
    if (kind != "tokens" && kind != "answers") {
      throw InputError("--require does not take \"{}\"{}", kind,
                       suggestion_or_list(kind, {"tokens", "answers"}));
    }
    (kind == "tokens" ? required.same_tokens : required.same_answers) = true;
  }
  return required;
}

std::vector<RunComparison> compare(const DiffFlags& flags, const std::optional<LenientRules>& lenient,
                                   const Invocation& invocation) {
  if (flags.runs.empty()) throw InputError("diff needs one run or more, as in: assay diff latest");
  std::vector<Run> runs;
  runs.reserve(flags.runs.size());
  for (const std::string& run : flags.runs) runs.push_back(read_run(find_run(run, invocation.root)));
  std::vector<NamedRun> named;
  named.reserve(runs.size());
  for (const Run& run : runs) named.push_back({run.folder.string(), &run});
  ComparisonOptions options{.methods = flags.methods.value_or(std::vector<std::string>())};
  if (lenient) {
    for (Run& run : runs) regrade(run, *lenient);
    options.read_answer = [&](const Case& item, std::string_view text) {
      return read_leniently(item, text, *lenient);
    };
  }
  return compare_runs(named, options);
}

ExitCode execute_diff(const DiffFlags& flags, const Invocation& invocation) {
  const std::optional<Requirements> required = requirements_of(flags);
  const auto lenient = flags.lenient ? std::optional(read_lenient_rules(*flags.lenient)) : std::nullopt;
  const std::vector<RunComparison> comparisons = compare(flags, lenient, invocation);
  CheckResult checked;
  if (flags.most_accuracy_drop) checked = check_accuracy_drop(comparisons, *flags.most_accuracy_drop);
  if (required) {
    for (const std::string& failure : check_requirements(comparisons, *required))
      add_once(checked.failures, failure);
  }
  const bool is_gated = required || flags.most_accuracy_drop;
  if (invocation.json) {
    Json json = lenient ? lenient_label_json(*lenient) : Json::object();
    json.update(comparisons_to_json(comparisons));
    if (is_gated) json.update(check_result_to_json(checked));
    print(dump_indented(json) + '\n');
  } else {
    if (lenient) print(lenient_label(*lenient) + '\n');
    print(render_comparisons(comparisons));
    if (is_gated) print('\n' + render_check_result(checked));
    if (is_gated && checked.failures.empty())
      print(fmt::format("ok: {} holds\n", required ? "--require" : "--max-accuracy-drop"));
  }
  return checked.failures.empty() ? ExitCode::kDone : ExitCode::kCheckFailed;
}

}  // namespace

Action declare_diff(Arguments& arguments) {
  const auto flags = std::make_shared<DiffFlags>();
  arguments.positionals("RUN", flags->runs,
                        "A run's folder, the start of its name, or latest; one run compares its own methods");
  arguments.list("--methods", "A,X:Y", flags->methods,
                 "Only these; X:Y is X in the first run against Y in the second");
  arguments.list("--require", "KIND", flags->require, "Exit with 1 on any change of tokens, or of answers");
  declare_accuracy_gate(arguments, flags->most_accuracy_drop);
  arguments.list("--lenient", "RULE", flags->lenient,
                 "A diagnostic: grade by fence, integer-as-string or both");
  return {[flags](const Invocation& invocation) { return execute_diff(*flags, invocation); }};
}

}  // namespace assay
