#include <cstdint>
#include <memory>

#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/cli/commands.h"
#include "harness/hub/bundle.h"
#include "harness/measure/model_check.h"
#include "harness/render/check_text.h"
#include "harness/render/printable.h"
#include "harness/render/progress.h"

namespace assay {
namespace {

struct BundleFlags {
  std::string model;
  std::optional<std::string> out;
};

std::string describe_bundle(const Manifest& manifest, const fs::path& folder) {
  std::uint64_t bytes = 0;
  for (const auto& [name, digest] : manifest.files) bytes += digest.size_bytes;
  return printable(fmt::format("bundled {}{} in {}: {}, {:.1f} MB", manifest.model,
                               manifest.revision ? '@' + *manifest.revision : "", folder.string(),
                               counted(manifest.files.size(), "file"), static_cast<double>(bytes) / 1e6));
}

ExitCode execute_bundle(const BundleFlags& flags, const Invocation& invocation) {
  if (!flags.out) throw InputError("bundle needs --out DIR, a new or empty folder");
  const fs::path out = *flags.out;
  require_room_for_bundle(out);  // before any download
  ConsoleProgress progress;
  const VouchedModel model = open_model(flags.model, ModelParts::kAll, progress);
  progress.status(fmt::format("hashing and copying {}", model.local.name));
  const Manifest manifest = write_bundle(model, out);

  CheckResult checked;
  if (const auto note = note_missing_licence(out, manifest)) checked.notes.push_back(*note);
  if (invocation.json) {
    const Json json = {{"bundle", fs::canonical(out).string()},
                       {"model", manifest.model},
                       {"revision", manifest.revision},
                       {"files", manifest.files},
                       {"notes", checked.notes}};
    print(dump_indented(json) + '\n');
  } else {
    print(render_check_result(checked) + describe_bundle(manifest, out) + '\n');
  }
  return ExitCode::kDone;
}

}  // namespace

Action declare_bundle(Arguments& arguments) {
  const auto flags = std::make_shared<BundleFlags>();
  arguments.positional("MODEL", flags->model, "A folder, or org/name[@revision]");
  arguments.option("--out", "DIR", flags->out, "A new or empty folder (required)");
  return {[flags](const Invocation& invocation) { return execute_bundle(*flags, invocation); }};
}

}  // namespace assay
