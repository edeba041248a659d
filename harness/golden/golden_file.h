// The golden file, which docs/golden-files.md describes.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/json.h"
#include "harness/golden/recipe.h"
#include "harness/protocol/trace.h"
#include "harness/provenance/sha256.h"

namespace assay {

inline constexpr int kGoldenFormatVersion = 1;
inline constexpr int kDefaultGoldenSteps = 8;
inline constexpr int kMaxGoldenSteps = 4096;

struct Configuration {
  std::string device;  // "cuda", with no number
  std::string attention;
  std::string label;  // may be empty

  std::string name() const;  // "cuda-sdpa@h100"
  bool operator==(const Configuration&) const = default;
};

// Nothing unless `name` is DEVICE-ATTENTION[@LABEL].
std::optional<Configuration> parse_configuration(std::string_view name);

// What made an entry.
struct Machine {
  std::string runner;
  std::string device;  // as the runner describes it
  std::string processor;
  std::vector<std::string> instruction_sets;
  std::string torch;
  std::string kernels;
  int threads = 0;
  std::map<std::string, std::string> settings;  // the runner's other details
};
ASSAY_JSON_STRUCT_WITH_DEFAULTS(Machine, runner, device, processor, instruction_sets, torch, kernels, threads,
                                settings)

struct Sequence {
  TokenIds tokens;
  std::vector<TraceStep> steps;  // one for each token, or none in a file without details
};

struct GoldenEntry {
  Configuration configuration;
  std::optional<Machine> machine;
  std::map<std::string, Sequence> sequences;  // by input
};

struct GoldenModel {
  std::string name;
  std::optional<std::string> revision;  // only of a model that the hub has
  std::string architecture;
  FileDigests files;  // the weights and config.json
};
ASSAY_JSON_STRUCT_WITH_DEFAULTS(GoldenModel, name, revision, architecture, files)

// How far the model in the file's dtype lies from itself in float32, both on a CPU.
struct OwnRounding {
  double margin = 0;                      // the largest change in the gap between two of the best logits
  std::vector<double> distances;          // between fingerprints, from the decoder's input on
  std::map<std::string, Sequence> exact;  // what float32 gave, by input
};

struct GoldenFile {
  std::filesystem::path path;
  std::string dtype;
  int steps = kDefaultGoldenSteps;
  Configuration reference;
  std::optional<GoldenModel> model;
  std::optional<OwnRounding> rounding;
  Recipe recipe;                    // empty if the file gives none, or only prose
  std::vector<std::string> inputs;  // of the recipe and the entries, in the file's order
  std::vector<GoldenEntry> entries;
  Json document;  // as it was read, so that writing keeps what this release does not know

  const GoldenEntry* find(const Configuration& configuration) const;
};

// Throws an InputError that names the file and the key if it is damaged or of a newer format.
GoldenFile read_golden_file(const std::filesystem::path& path);

// The text of `file` with `recorded` in place of any entries of their names. A file with no document yet is
// made from its members, with the first of `recorded` as its reference.
std::string golden_file_text(const GoldenFile& file, const std::vector<GoldenEntry>& recorded);

}  // namespace assay
