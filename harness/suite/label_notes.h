// The small files that say what labels mean: those of `init --names` and `init --describe`.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace assay {

struct LabelNote {
  std::string group;               // the key of the object that holds it; may be empty
  std::optional<std::string> key;  // absent in a plain list, where the place tells
  std::string text;
};

// From JSON of any nesting, or from a line for each. Every failure is an InputError that names the file.
std::vector<LabelNote> read_names_file(const std::filesystem::path& file);
std::vector<LabelNote> read_descriptions_file(const std::filesystem::path& file);

}  // namespace assay
