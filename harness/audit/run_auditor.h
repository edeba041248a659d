// Every check of a run that needs neither weights nor source.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "harness/audit/findings.h"
#include "harness/record/run.h"

namespace assay {

// The tables list an unfinished final run, where an audit fails it.
enum class UnfinishedFinal : char { kFails, kIsNoted };

// Throws InputError for a folder that has none of a run's files.
void require_run_folder(const std::filesystem::path& folder);

class RunAuditor {
 public:
  // `home` holds manifests/. `findings` must outlive the auditor.
  RunAuditor(std::optional<std::filesystem::path> home, UnfinishedFinal unfinished, Findings& findings);

  // The run, if it could be read at all. Damage of any kind is a finding, and never an exception.
  std::optional<Run> audit(const std::filesystem::path& folder);

 private:
  const std::vector<RunRecord>& finals_beside(const Run& run);
  void check_unsealed(const Run& run, const std::vector<RunRecord>& finals);

  std::optional<std::filesystem::path> home_;
  UnfinishedFinal unfinished_;
  Findings* findings_;
  std::map<std::filesystem::path, std::vector<RunRecord>> finals_;  // by their suite's folder
};

}  // namespace assay
