// The keys that freezing adds to a suite file, which docs/suite-file.md describes. Every failure is an
// InputError.
#pragma once

#include <optional>

#include "harness/base/object_reader.h"
#include "harness/suite/suite.h"
#include "harness/text/model_text.h"

namespace assay {

// The suite's "frozen" key.
std::optional<Freezing> read_freezing(ObjectReader& suite);

// The frozen keys of `item`, whose text is already read. Refuses ids or text that their hashes do not fit.
Prompt read_frozen_input(ObjectReader& reader, const Suite& suite, const Case& item);
Json frozen_input_to_json(const Suite& suite, const Case& item);

// Refuses a frozen suite whose ids are not of this model's tokenizer. Any other suite passes.
void check_frozen_for(const Suite& suite, const ModelText& text);

// Refuses a frozen suite whose media files are not the ones that it was frozen with.
void check_frozen_media(const Suite& suite);

}  // namespace assay
