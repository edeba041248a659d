// The choices that a suite, a route and the command line can each make.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/object_reader.h"
#include "harness/protocol/messages.h"

namespace assay {

inline constexpr std::array<std::string_view, 3> kDtypes = {"float32", "bfloat16", "float16"};
inline constexpr std::array<std::string_view, 2> kAttentions = {"eager", "sdpa"};
inline constexpr std::array<std::string_view, 2> kKernels = {"tuned", "reference"};
inline constexpr std::array<std::string_view, 2> kCandidateEncodings = {"joint", "split"};
inline constexpr int kMaxThreads = 4096;
inline constexpr int kMaxRepeats = 1'000'000;

// An absent member leaves the choice to the next layer.
struct Settings {
  std::optional<std::string> model;
  std::optional<std::string> device;
  std::optional<std::string> dtype;
  std::optional<std::string> attention;
  std::optional<std::string> kernels;
  std::optional<int> threads;
  std::optional<bool> prefix_cache;
  std::optional<std::vector<std::string>> methods;
  std::optional<std::string> candidate_encoding;
  std::optional<int> repeats;
  std::optional<int> warmups;

  bool operator==(const Settings&) const = default;
};

// Reads the keys that are settings and leaves the others. A model folder is relative to `folder`.
Settings read_settings(ObjectReader& reader, const std::filesystem::path& folder);

// Throws an InputError that starts with `where` for a bad device name or list of methods.
void check_settings(const Settings& settings, std::string_view where);

// The choices of `upper`, and those of `lower` where it makes none.
Settings overlay(Settings upper, const Settings& lower);

// With the defaults where no choice was made.
Execution execution_of(const Settings& settings);

}  // namespace assay
