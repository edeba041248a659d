// A run keeps only the hash of its pool, so whoever measures it again brings the rows.
#pragma once

#include <filesystem>
#include <memory>

#include "harness/base/observer.h"
#include "harness/suite/pool.h"

namespace assay {

// `file` is the pool's data file, or a suite that names the pool. Throws InputError unless the rows have the
// hash that `recorded` holds.
std::shared_ptr<const Pool> read_recorded_pool(const Suite& recorded, const std::filesystem::path& file,
                                               Observer& observer);

}  // namespace assay
