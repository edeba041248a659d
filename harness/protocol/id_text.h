#pragma once

#include <span>
#include <string>

#include "harness/protocol/tokens.h"

namespace assay {

// The ids as compact JSON: [1,9690,198]. Every request needs this more than once, so it is quick.
std::string dump_ids(std::span<const TokenId> ids);

}  // namespace assay
