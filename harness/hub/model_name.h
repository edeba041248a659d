// Names of models on the hub, and the revisions that assay pins.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace assay {

inline constexpr std::string_view kDefaultModel = "HuggingFaceTB/SmolLM2-135M-Instruct";

struct ModelName {
  std::string repository;  // "org/name"
  std::string revision;    // a commit, a branch or a tag

  std::string with_revision() const { return repository + '@' + revision; }
};

// Reads "org/name[@revision]". The revision defaults to the pinned one, else to "main". Nothing if the text
// cannot be such a name; what is returned is safe to use in a path.
std::optional<ModelName> parse_model_name(std::string_view text);

// The model files of a pinned commit, where they are on record; else none.
std::span<const std::string_view> pinned_files(std::string_view repository, std::string_view commit);

// Exactly `digits` lower-case hexadecimal digits.
bool is_hash(std::string_view text, std::size_t digits);

inline constexpr std::size_t kSha1Digits = 40;
inline constexpr std::size_t kSha256Digits = 64;

inline bool is_commit(std::string_view revision) { return is_hash(revision, kSha1Digits); }

}  // namespace assay
