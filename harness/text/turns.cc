#include "harness/text/turns.h"

#include <fmt/format.h>

namespace assay {

std::vector<Turn> build_turns(std::string_view instruction, const Json& schema,
                              std::span<const Example> examples, std::string_view context,
                              std::span<const Example> own) {
  std::vector<Turn> turns;
  turns.push_back({"system", fmt::format("{}\n{}", instruction, dump_spaced(schema))});
  const auto add = [&](const Example& example, bool is_own) {
    turns.push_back({.role = "user", .content = example.context, .is_own = is_own});
    turns.push_back({.role = "assistant", .content = dump_indented(example.expected), .is_own = is_own});
  };
  for (const Example& example : examples) add(example, false);
  for (const Example& example : own) add(example, true);
  turns.push_back({"user", std::string(context)});
  return turns;
}

}  // namespace assay
