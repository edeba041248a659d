#pragma once

#include <string>
#include "harness/record/diagnosis.h"

namespace assay {

std::string render_diagnosis(const Diagnosis& found);
Json diagnosis_to_json(const Diagnosis& found);

}  // namespace assay
