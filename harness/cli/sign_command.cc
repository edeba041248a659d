#include <memory>

#include "harness/audit/signature.h"
#include "harness/cli/commands.h"
#include "harness/render/check_text.h"
#include "harness/render/printable.h"
#include "harness/suite/shipped.h"

namespace assay {
namespace {

struct SignFlags {
  std::vector<std::string> runs;
  std::optional<std::string> key;
};

ExitCode execute_sign(const SignFlags& flags, const Invocation& invocation) {
  if (flags.runs.empty() || !flags.key) {
    throw InputError("sign needs a run and a key, as in: assay sign latest --key ~/.ssh/id_ed25519");
  }
  const std::vector<fs::path> folders = find_runs(flags.runs, invocation.root);
  const CheckResult checked = sign_runs(folders, *flags.key, assay_home());
  std::vector<std::string> signatures;
  for (const fs::path& folder : folders) {
    if (checked.failures.empty()) signatures.push_back(folder / kSignatureFile);
  }
  if (invocation.json) {
    Json json = check_result_to_json(checked);
    json["signatures"] = signatures;
    print(dump_indented(json) + '\n');
  } else {
    print(render_check_result(checked));
    for (const std::string& signature : signatures) print(fmt::format("signed: {}\n", printable(signature)));
    if (signatures.empty()) print("nothing was signed, since a run fails its audit\n");
  }
  return signatures.empty() ? ExitCode::kCheckFailed : ExitCode::kDone;
}

}  // namespace

Action declare_sign(Arguments& arguments) {
  const auto flags = std::make_shared<SignFlags>();
  arguments.positionals("RUN", flags->runs, "A run's folder, the start of its name, or latest");
  arguments.option("--key", "FILE", flags->key, "A private SSH key, or the public one of a key in ssh-agent");
  return {[flags](const Invocation& invocation) { return execute_sign(*flags, invocation); }};
}

}  // namespace assay
