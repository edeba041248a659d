#include "harness/campaign/campaign_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <chrono>
#include <system_error>

#include "harness/base/interrupt.h"
#include "harness/base/json.h"

namespace assay {

ASSAY_JSON_STRUCT_WITH_DEFAULTS(CellFailure, code, cause)

namespace {

bool is_held(const fs::path& lock_file) {
  const Descriptor lock(::open(lock_file.c_str(), O_RDONLY | O_CLOEXEC));
  return lock && !try_lock(lock, LOCK_SH);
}

}  // namespace

Descriptor CampaignFolder::lock_campaign() const {
  make_folders(cells_folder());
  Descriptor lock = open_for_writing(path_ / "lock", 0);
  if (!try_lock(lock, LOCK_EX)) {
    throw InputError("the campaign \"{}\" is already running in {}; wait for it, or stop it",
                     path_.filename().string(), path_.string());
  }
  if (!fs::exists(path_ / ".gitignore")) {
    write_file_atomically(path_ / ".gitignore", "# Logs name hosts and paths.\n/cells/\n/lock\n");
  }
  return lock;
}

Descriptor CampaignFolder::lock_cell(const Cell& cell) const {
  make_folders(cells_folder());
  Descriptor lock = open_for_writing(cell_file(cell, ".lock"), 0);
  while (!try_lock(lock, LOCK_EX)) sleep_unless_interrupted(std::chrono::milliseconds(100));
  return lock;
}

bool CampaignFolder::is_running(const Cell& cell) const { return is_held(cell_file(cell, ".lock")); }

std::vector<std::string> CampaignFolder::running_cells() const {
  std::vector<std::string> ids;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(cells_folder(), absent)) {
    const fs::path& file = entry.path();
    if (file.extension() == ".lock" && is_held(file)) ids.push_back(file.stem());
  }
  return ids;
}

std::optional<CellFailure> CampaignFolder::failure(const Cell& cell) const {
  const fs::path file = cell_file(cell, ".failure");
  if (std::error_code error; !fs::exists(file, error)) return std::nullopt;
  try {
    return read_json_file(file).get<CellFailure>();
  } catch (const std::exception& error) {
    return CellFailure{.cause = error.what()};
  }
}

void CampaignFolder::set_failure(const Cell& cell, const CellFailure& failure) const {
  write_file_atomically(cell_file(cell, ".failure"), dump_indented(failure) + '\n');
}

void CampaignFolder::clear_failure(const Cell& cell) const {
  std::error_code absent;
  fs::remove(cell_file(cell, ".failure"), absent);
}

}  // namespace assay
