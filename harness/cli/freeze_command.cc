#include <memory>

#include "harness/base/strings.h"
#include "harness/cli/commands.h"
#include "harness/measure/freeze.h"
#include "harness/provenance/sha256.h"
#include "harness/render/printable.h"
#include "harness/render/progress.h"
#include "harness/suite/shipped.h"

namespace assay {
namespace {

struct FreezeFlags {
  std::string suite;
  std::optional<std::string> model;
  std::optional<std::string> out;
};

ExitCode execute_freeze(const FreezeFlags& flags, const Invocation& invocation) {
  if (!flags.out) throw InputError("freeze needs a file to write, as in: --out frozen.json.gz");
  ConsoleProgress progress;
  const Suite suite = freeze_suite({find_suite(flags.suite), flags.model, *flags.out}, progress);
  std::size_t tokens = 0;
  for (const Case& item : suite.cases) tokens += item.frozen->ids.size();
  const std::string hash = digest_file(*flags.out).sha256;
  if (invocation.json) {
    print(dump_indented({{"file", *flags.out},
                         {"sha256", hash},
                         {"suite", suite.name},
                         {"model", suite.frozen->model},
                         {"tokenizer_sha256", suite.frozen->tokenizer_sha256},
                         {"cases", suite.cases.size()},
                         {"tokens", tokens}}) +
          '\n');
  } else {
    print(fmt::format("froze {} for {}: {}, {}\n{}  {}\n", printable(suite.name),
                      printable(suite.frozen->model), counted(suite.cases.size(), "case"),
                      counted(tokens, "token"), hash, printable(*flags.out)));
  }
  return ExitCode::kDone;
}

}  // namespace

Action declare_freeze(Arguments& arguments) {
  const auto flags = std::make_shared<FreezeFlags>();
  arguments.positional("SUITE", flags->suite, "A suite file, or the name of a shipped suite");
  arguments.option("--model", "MODEL", flags->model,
                   "A folder, or org/name[@revision]; needs no weights (default: as for run)");
  arguments.option("--out", "FILE", flags->out, "A new file; gzip if its name ends in .gz");
  return {[flags](const Invocation& invocation) { return execute_freeze(*flags, invocation); }};
}

}  // namespace assay
