#pragma once

#include <optional>
#include <string>
#include "harness/base/observer.h"

namespace assay {

// The text for `decide`: `argument`, or standard input if that is absent or "-". Throws InputError unless it
// is UTF-8 with something in it.
std::string read_typed_text(const std::optional<std::string>& argument, Observer& observer);

}  // namespace assay
