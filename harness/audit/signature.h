// Who vouches for a run: an OpenSSH signature of its SHA256SUMS, which in turn holds every other file.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "harness/audit/findings.h"
#include "harness/base/check_result.h"
#include "harness/base/scratch_folder.h"
#include "harness/record/run.h"

namespace assay {

// Signs all of the runs, or none if one fails its audit. ssh-keygen may ask the user for the key's
// passphrase. Throws InputError for an unfinished run or a key that cannot sign. `home` holds manifests/.
CheckResult sign_runs(std::span<const std::filesystem::path> folders, const std::filesystem::path& key,
                      const std::optional<std::filesystem::path>& home);

class SignatureCheck {
 public:
  // `signers` is a file of OpenSSH's allowed signers. Without one, a signature is only noted.
  explicit SignatureCheck(const std::optional<std::filesystem::path>& signers);

  // Who signed the run, if that is one of the signers.
  std::optional<std::string> check(const Run& run, Findings& findings) const;

 private:
  std::optional<ScratchFolder> scratch_;  // with the signers
};

}  // namespace assay
