// A suite's "pool" key: where the rows are, or in a run and a frozen suite what is kept of them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/object_reader.h"
#include "harness/suite/pool.h"

namespace assay {

// Gives `suite` a pool's source, or its record. `json` is the whole suite, and `file` is empty if that may
// not refer to other files. Every failure is an InputError that starts with `origin`.
void read_pool_key(const Json& json, const std::string& origin, const std::filesystem::path& file,
                   Suite& suite);

// A case's "nearest_examples", as indexes into the recorded rows.
std::vector<std::size_t> read_nearest_key(ObjectReader& item, const Suite& suite);

// With only the rows that the suite's cases are shown.
Json pool_to_json(const Suite& suite);

}  // namespace assay
