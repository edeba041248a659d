#pragma once

#include <memory>

#include "harness/measure/methods.h"

namespace assay {

// The control: a linear classifier on words for each field, which learns from the suite's pool.
std::unique_ptr<Method> make_words_method(const MethodSpec& spec);

}  // namespace assay
