// What is refused before any inference. Each refusal is an InputError that names the case.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/measure/media_inputs.h"
#include "harness/suite/suite.h"
#include "harness/text/model_text.h"

namespace assay {

// Refuses a schema that is invalid or that a chosen method cannot honour, and a prefill that starts no
// answer. Returns warnings about expected answers and examples that their schema rules out. Needs no model.
std::vector<std::string> check_schemas(const Suite& suite, bool on_server = false);

// A warning that names the keywords that the method `grammar` leaves to the grader, if the suite has both.
std::optional<std::string> unenforced_keywords(const Suite& suite);

// For a server that takes ids: refuses frozen ids from which the method grammar cannot take the prefill.
void check_prefill_comes_off(const Suite& suite, const ModelText& text);

// The case that needs the most of the model's context.
struct LongestInput {
  std::string case_id;
  std::size_t prompt_tokens = 0;
  std::size_t answer_tokens = 0;  // its longest candidate, or the one token that generation needs
  bool has_media = false;
};

// Refuses a prompt that the template will not render, and frozen ids that are not of this tokenizer.
// Without `media`, an item of media counts as its placeholder.
LongestInput find_longest_input(const Suite& suite, const ModelText& text, const MediaInputs& media = {});

void check_fits(const LongestInput& input, std::optional<std::int64_t> context_length);

}  // namespace assay
