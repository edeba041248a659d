#include <algorithm>
#include <array>
#include <memory>

#include "harness/cli/commands.h"
#include "harness/golden/golden_json.h"
#include "harness/golden/golden_text.h"
#include "harness/render/progress.h"

namespace assay {
namespace {

constexpr const char* kExplainHelp = "Show the competing tokens' logits, and the first layer that departs";

// What record and check share.
struct MatrixFlags {
  Settings settings;
  std::optional<std::string> route;
  std::optional<std::string> label;
};

void declare_matrix(Arguments& arguments, MatrixFlags& flags) {
  Settings& settings = flags.settings;
  arguments.option("--model", "MODEL", settings.model,
                   "A folder, or org/name[@revision] (default: the file's, else SmolLM2-135M-Instruct)");
  arguments.option("--device", "DEVICE", settings.device,
                   "Only cpu, cuda[:N] or mps (default: each that works)");
  arguments.choice("--attention", settings.attention, kAttentions, "Only this one (default: both)");
  arguments.choice("--dtype", settings.dtype, kDtypes, "Default: the file's, else float32");
  arguments.choice("--kernels", settings.kernels, kKernels,
                   "reference is plain LibTorch operators (default: tuned)");
  arguments.number("--threads", settings.threads, 1, kMaxThreads, "Default: every usable core");
  arguments.option("--label", "TEXT", flags.label, "This machine's entries are DEVICE-ATTENTION@TEXT");
  arguments.option("--route", "FILE", flags.route, "The runner to use (default: the LibTorch runner here)");
}

MatrixOptions matrix_options(const MatrixFlags& flags) {
  check_settings(flags.settings, "the command line");
  MatrixOptions options{.flags = flags.settings, .label = flags.label.value_or("")};
  const auto is_plain = [](unsigned char letter) { return letter > ' ' && letter != ',' && letter != '@'; };
  if (flags.label && (options.label.empty() || !std::ranges::all_of(options.label, is_plain))) {
    throw InputError("--label takes one word with no comma or @, as in h100, not \"{}\"", options.label);
  }
  options.route = route_in(flags.route);
  return options;
}

struct RecordFlags {
  MatrixFlags matrix;
  std::optional<std::string> out;
  std::optional<std::string> inputs;
  std::optional<int> steps;
  bool update = false;
};

ExitCode record(const RecordFlags& flags, const Invocation& invocation) {
  if (!flags.out) throw InputError("golden record needs --out FILE");
  ConsoleProgress progress;
  const Recording recording = record_golden(
      {matrix_options(flags.matrix), *flags.out, flags.inputs, flags.steps, flags.update}, progress);
  for (const std::string& warning : recording.warnings) progress.warning(warning);
  print(invocation.json ? dump_indented(recording_json(recording, *flags.out)) + '\n'
                        : render_recording(recording, *flags.out));
  return ExitCode::kDone;
}

Action declare_record(Arguments& arguments) {
  const auto flags = std::make_shared<RecordFlags>();
  arguments.option("--out", "FILE", flags->out, "The golden file to make or add to");
  declare_matrix(arguments, flags->matrix);
  arguments.option("--inputs", "FILE", flags->inputs, "Your own named inputs (default: six generated ones)");
  arguments.number("--steps", flags->steps, 1, kMaxGoldenSteps, "Tokens for each input (default: 8)");
  arguments.flag("--update", flags->update, "Replace this machine's entries");
  return {[flags](const Invocation& invocation) { return record(*flags, invocation); },
          [flags](const Invocation& /*invocation*/) {
            return route_in(flags->matrix.route).starts_built_runner();
          }};
}

struct CheckFlags {
  std::string file;
  MatrixFlags matrix;
  std::optional<std::vector<std::string>> required;
  bool allow_other_weights = false;
  bool explains = false;
};

ExitCode check(const CheckFlags& flags, const Invocation& invocation) {
  const GoldenFile file = read_golden_file(flags.file);
  const CheckOptions options{matrix_options(flags.matrix),
                             flags.required.value_or(std::vector<std::string>()), flags.allow_other_weights};
  ConsoleProgress progress;
  const GoldenCheck result = check_golden(file, options, progress);
  print(invocation.json ? dump_indented(golden_check_json(result, flags.explains)) + '\n'
                        : render_golden_check(file, result, flags.explains));
  return result.ok() ? ExitCode::kDone : ExitCode::kCheckFailed;
}

Action declare_check(Arguments& arguments) {
  const auto flags = std::make_shared<CheckFlags>();
  arguments.positional("FILE", flags->file, "A golden file");
  declare_matrix(arguments, flags->matrix);
  arguments.list("--require", "A,B", flags->required, "Fail if these configurations are skipped");
  arguments.flag("--allow-other-weights", flags->allow_other_weights,
                 "Compare even if the weights' hashes differ");
  arguments.flag("--explain", flags->explains, kExplainHelp);
  return {[flags](const Invocation& invocation) { return check(*flags, invocation); },
          [flags](const Invocation& /*invocation*/) {
            return route_in(flags->matrix.route).starts_built_runner();
          }};
}

struct GoldenDiffFlags {
  std::string file;
  bool explains = false;
};

ExitCode diff(const GoldenDiffFlags& flags, const Invocation& invocation) {
  const GoldenFile file = read_golden_file(flags.file);
  const GoldenDiff result = diff_golden(file);
  print(invocation.json ? dump_indented(golden_diff_json(file, result, flags.explains)) + '\n'
                        : render_golden_diff(file, result, flags.explains));
  return ExitCode::kDone;
}

Action declare_golden_diff(Arguments& arguments) {
  const auto flags = std::make_shared<GoldenDiffFlags>();
  arguments.positional("FILE", flags->file, "A golden file");
  arguments.flag("--explain", flags->explains, kExplainHelp);
  return {[flags](const Invocation& invocation) { return diff(*flags, invocation); }};
}

}  // namespace

Action declare_golden(Arguments& arguments) {
  return arguments.subcommands(std::array<Subcommand, 3>{{
      {"record", "Add this machine's tokens to a golden file",
       "assay golden record --model my-model --out golden.json", declare_record},
      {"check", "Compare this machine with a golden file",
       "assay golden check golden.json --model my-model --explain", declare_check},
      {"diff", "Compare a golden file's entries with its reference",
       "assay golden diff golden.json --explain", declare_golden_diff},
  }});
}

}  // namespace assay
