// What libFuzzer runs, and what the ordinary tests replay. See docs/architecture.md.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay::fuzz {

struct Target {
  std::string_view name;  // of its source file, its program and its folder under found/

  // Whether the parser took the input. Anything that is thrown is a finding.
  bool (*check)(std::string_view input);

  // Inputs that the parser takes.
  std::vector<std::string> (*seeds)();

  // Whether the parts of an input can be JSON, which is then also mutated value by value.
  bool holds_json = false;
};

Target event_stream_target();
Target hash_list_target();
Target rows_target();
Target safetensors_target();
Target suite_target();

// Throws std::logic_error unless the invariant holds.
void require(bool holds, std::string_view invariant);
void require_same(std::string_view a, std::string_view b, std::string_view invariant);

// One input can stand for two things, with a NUL byte between them.
struct InputParts {
  std::string_view head;
  std::optional<std::string_view> attachment;
};
InputParts parts_of(std::string_view input);
std::string joined(std::string_view head, std::string_view attachment);

}  // namespace assay::fuzz
