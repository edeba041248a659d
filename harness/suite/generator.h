// Cases that are drawn from a seed, as docs/suite-file.md describes them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/json.h"
#include "harness/suite/suite.h"
#include "harness/text/model_text.h"

namespace assay {

// The length of a prompt whose filler is not sized.
inline constexpr int kShortLength = 0;

struct Generator {
  std::uint64_t seed = 0;
  int variants = 4;
  std::vector<std::string> tasks;
  std::vector<int> lengths = {kShortLength, 2048, 8192};  // of whole prompts, in tokens
  std::map<int, int> lowered;                             // lengths that the model had no room for

  std::size_t case_count() const {
    return lengths.size() * tasks.size() * static_cast<std::size_t>(variants);
  }
};

// A suite's "generator", or with `is_record` the "generated_from" that stands beside the generated cases.
// Throws an InputError that starts with `where`.
Generator read_generator(const Json& json, const std::string& where, std::uint64_t default_seed,
                         bool is_record);
Json generator_to_json(const Generator& generator);

// Gives `suite` those of its generator's cases that select_cases would keep, each as near below its length
// as whole sentences allow. Throws InputError for a length that is less than a prompt with no filler.
void generate_cases(Suite& suite, const ModelText& text, const std::vector<std::string>& ids = {},
                    std::optional<int> limit = {});

}  // namespace assay
