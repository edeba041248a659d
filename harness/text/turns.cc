#include "harness/text/turns.h"

#include <fmt/format.h>

namespace assay {

std::vector<Turn> build_turns(std::string_view instruction, const Json& schema,
                              std::span<const Example> examples, std::string_view context) {
  std::vector<Turn> turns;
  turns.push_back({"system", fmt::format("{}\n{}", instruction, dump_spaced(schema))});
  for (const Example& example : examples) {
    turns.push_back({"user", example.context});
    turns.push_back({"assistant", dump_indented(example.expected)});
  }
  turns.push_back({"user", std::string(context)});
  return turns;
}

}  // namespace assay
