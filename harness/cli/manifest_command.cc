#include <fmt/format.h>
#include <memory>
#include "harness/base/new_file.h"
#include "harness/base/strings.h"
#include "harness/cli/commands.h"
#include "harness/measure/model_manifest.h"
#include "harness/record/run.h"
#include "harness/render/check_text.h"
#include "harness/render/cyclonedx.h"
#include "harness/render/printable.h"
#include "harness/render/progress.h"

namespace assay {
namespace {

struct ManifestFlags {
  std::string subject;
  std::optional<std::string> out;
  std::optional<std::string> check;
  bool cyclonedx = false;
};

ExitCode check(const ManifestFlags& flags, const Invocation& invocation, Observer& observer) {
  if (flags.out || flags.cyclonedx) throw InputError("--check goes with neither --out nor --cyclonedx");
  const Manifest manifest = read_manifest(*flags.check);
  const CheckResult checked = check_model(flags.subject, manifest, observer);
  if (invocation.json) {
    print(dump_indented(check_result_to_json(checked)) + '\n');
  } else {
    print(render_check_result(checked));
    if (checked.failures.empty()) {
      print(fmt::format("ok: {} as in the manifest of {}\n", counted(manifest.files.size(), "file"),
                        printable(manifest.model)));
    }
  }
  return checked.failures.empty() ? ExitCode::kDone : ExitCode::kCheckFailed;
}

ExitCode execute_manifest(const ManifestFlags& flags, const Invocation& invocation) {
  ConsoleProgress progress;
  if (flags.check) return check(flags, invocation, progress);
  if (flags.out) require_new_file(*flags.out);
  const std::string text =
      flags.cyclonedx
          ? dump_indented(to_cyclonedx(read_run_record(find_run(flags.subject, invocation.root)))) + '\n'
          : manifest_text(hash_model(flags.subject, progress));
  if (flags.out) {
    write_new_file(*flags.out, text);
    progress.status(fmt::format("wrote {}", *flags.out));
  }
  if (!flags.out || invocation.json) print(text);
  return ExitCode::kDone;
}

}  // namespace

Action declare_manifest(Arguments& arguments) {
  const auto flags = std::make_shared<ManifestFlags>();
  arguments.positional("MODEL", flags->subject,
                       "A folder, org/name[@revision] or one weights file; with --cyclonedx, a run");
  arguments.option("--out", "FILE", flags->out, "Write to this new file");
  arguments.option("--check", "FILE", flags->check, "Compare the model with this manifest");
  arguments.flag("--cyclonedx", flags->cyclonedx, "Export a run's inventory as CycloneDX 1.6");
  return {[flags](const Invocation& invocation) { return execute_manifest(*flags, invocation); }};
}

}  // namespace assay
