// The conversation that every method is given.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/json.h"

namespace assay {

struct Example {
  std::string context;
  Json expected;
};
ASSAY_JSON_WRITER(Example, context, expected)

struct Turn {
  std::string role;
  std::string content;
  std::vector<std::string> media;  // the kinds of those that come before the text
  bool is_own = false;             // it is the case's own, as the last turn always is
};

// A system turn with the instruction and schema, two turns for each of `examples` and then of the case's
// `own`, and last the context.
std::vector<Turn> build_turns(std::string_view instruction, const Json& schema,
                              std::span<const Example> examples, std::string_view context,
                              std::span<const Example> own = {});

}  // namespace assay
