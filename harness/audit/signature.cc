#include "harness/audit/signature.h"

#include <algorithm>
#include <vector>

#include "harness/audit/run_auditor.h"
#include "harness/audit/stored_text.h"
#include "harness/base/child_process.h"
#include "harness/base/plain_files.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

// So that a signature of any other kind of file cannot pass for that of a run.
constexpr const char* kSignatureNamespace = "assay";
constexpr const char* kSignersCopy = "signers";
constexpr Seconds kKeygenPatience(60);

struct KeygenResult {
  bool succeeded = false;
  std::vector<std::string> lines;
  std::string complaint;  // on one line
};

KeygenResult ask_keygen(const std::vector<std::string>& arguments, std::string_view input = {}) {
  Command command{.argv = {"ssh-keygen", "-Y"}};
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  ChildProcess keygen(command);
  keygen.write(input, kKeygenPatience);
  keygen.close_input();
  KeygenResult result;
  for (std::string line; keygen.read_line(line, kKeygenPatience) == ChildProcess::Wait::kReady;) {
    result.lines.push_back(line);
  }
  result.succeeded = keygen.stop(kKeygenPatience) == 0;
  result.complaint =
      abbreviate(replace_all(trim(with_unix_line_ends(keygen.error_output())), "\n", "; "), 300);
  return result;
}

// A key alone, as in id_ed25519.pub, would match nobody, and every run would seem forged.
void require_principals(std::string_view signers, const fs::path& file) {
  bool has_any = false;
  for_each_line(signers, '\n', [&](std::string_view line, std::size_t number) {
    line = trim(line);
    if (line.empty() || line.starts_with('#')) return;
    has_any = true;
    const std::size_t key = std::min(line.find(" AAAA"), line.find("\tAAAA"));
    if (key != kNowhere && trim(line.substr(0, key)).find_first_of(" \t") != kNowhere) return;
    throw InputError("{}, line {}: a signer is a name and then a public key, as in: NAME ssh-ed25519 AAAA...",
                     file.string(), number);
  });
  if (!has_any) throw InputError("{} lists no signer", file.string());
}

}  // namespace

CheckResult sign_runs(std::span<const fs::path> folders, const fs::path& key,
                      const std::optional<fs::path>& home) {
  open_for_reading(key);
  Findings findings;
  RunAuditor auditor(home, UnfinishedFinal::kIsNoted, findings);
  const ScratchFolder scratch;
  // All in one call, so that a passphrase is asked for once.
  std::vector<std::string> command = {"ssh-keygen", "-q", "-Y", "sign", "-n", kSignatureNamespace, "-f", key};
  std::vector<std::string> copies;
  for (const fs::path& folder : folders) {
    require_run_folder(folder);
    const std::optional<Run> run = auditor.audit(folder);
    if (findings.failure_count() > 0) continue;
    if (!run || !run->sealed) {
      throw InputError("{} is unfinished, and has no {} to sign; assay run --resume continues it",
                       folder.string(), kHashListFile);
    }
    copies.push_back(scratch.file(std::to_string(copies.size())));
    write_file_atomically(copies.back(), read_plain_file(folder / kHashListFile));
  }
  if (findings.failure_count() > 0) return findings.result();

  command.insert(command.end(), copies.begin(), copies.end());
  if (run_in_foreground(command) != 0) {
    throw InputError(
        "ssh-keygen cannot sign with {}; give a private key, or the public one of a key in ssh-agent",
        key.string());
  }
  for (std::size_t i = 0; i < folders.size(); ++i) {
    const fs::path file = folders[i] / kSignatureFile;
    if (is_present(file)) findings.note("replaced signatures", file, "replaces the run's earlier signature");
    write_file_atomically(file, read_file(copies[i] + ".sig"));
  }
  return findings.result();
}

SignatureCheck::SignatureCheck(const std::optional<fs::path>& signers) {
  if (!signers) return;
  const std::string text = replace_all(with_unix_line_ends(read_text_file(*signers)), "\r", "\n");
  require_principals(text, *signers);
  write_file_atomically(scratch_.emplace().file(kSignersCopy), text + '\n');
}

std::optional<std::string> SignatureCheck::check(const Run& run, Findings& findings) const {
  const fs::path file = run.folder / kSignatureFile;
  if (!scratch_) {
    if (is_present(file))
      findings.note("unchecked signatures", file, "was not checked; `assay audit --signers FILE` checks it");
    return std::nullopt;
  }
  const std::optional<std::string> hashes = read_plain_file(run.folder / kHashListFile, findings);
  if (!hashes || !is_plain_file(file)) {
    findings.fail("unsigned runs", run.folder, "is not signed");
    return std::nullopt;
  }

  const std::string signers = scratch_->file(kSignersCopy);
  const std::string signature = fs::absolute(file);
  KeygenResult result = ask_keygen({"find-principals", "-f", signers, "-s", signature});
  const std::vector<std::string> names = result.succeeded ? result.lines : std::vector<std::string>();
  for (const std::string& name : names) {
    result = ask_keygen({"verify", "-f", signers, "-s", signature, "-n", kSignatureNamespace, "-I", name},
                        *hashes);
    if (result.succeeded) return name;
  }
  const std::string fault =
      names.empty()
          ? "is damaged, or by none of the allowed signers"
          : fmt::format("is not {}'s signature of this run, which may have changed since", names.front());
  findings.fail(
      "bad signatures", file,
      fmt::format("{} (ssh-keygen: {})", fault, replace_all(result.complaint, signers, "the signers")));
  return std::nullopt;
}

}  // namespace assay
