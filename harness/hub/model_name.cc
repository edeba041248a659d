#include "harness/hub/model_name.h"

#include <algorithm>
#include <array>
#include <vector>

#include "harness/base/strings.h"

namespace assay {
namespace {

struct Pin {
  std::string_view repository;
  std::string_view commit;
  std::span<const std::string_view> files;
};

constexpr auto kSmolLm2Files = std::to_array<std::string_view>(
    {"README.md", "config.json", "generation_config.json", "merges.txt", "model.safetensors",
     "special_tokens_map.json", "tokenizer.json", "tokenizer_config.json", "vocab.json"});

constexpr std::array kPins = {
    Pin{"HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac", kSmolLm2Files},
    Pin{"HuggingFaceTB/SmolLM2-360M-Instruct", "a10cc1512eabd3dde888204e902eca88bddb4951", kSmolLm2Files},
    Pin{"LiquidAI/LFM2.5-350M", "9e6c6ccf47cd318696e137d381a7ded8fe4df09f", {}},
};

// The hub's own rule. "--" is out because the cache writes it for "/".
bool is_name_part(std::string_view part) {
  const std::string lower = to_lower(part);
  return !lower.empty() && lower.front() != '.' && lower.front() != '-' &&
         lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") == std::string::npos &&
         lower.find("--") == std::string::npos && lower.find("..") == std::string::npos;
}

bool is_revision_part(std::string_view part) {
  return !part.empty() && part.front() != '.' &&
         std::ranges::none_of(part, [](unsigned char byte) { return byte <= ' '; });
}

}  // namespace

std::optional<ModelName> parse_model_name(std::string_view text) {
  const std::size_t at = text.find('@');
  ModelName name{.repository = std::string(text.substr(0, at)), .revision = "main"};
  const std::vector<std::string_view> parts = split(name.repository, '/');
  if (parts.size() != 2 || !std::ranges::all_of(parts, is_name_part)) return std::nullopt;

  for (const Pin& pin : kPins) {
    if (to_lower(pin.repository) != to_lower(name.repository)) continue;
    name = {.repository = std::string(pin.repository), .revision = std::string(pin.commit)};
  }
  if (at != std::string_view::npos) name.revision = text.substr(at + 1);
  if (!std::ranges::all_of(split(name.revision, '/'), is_revision_part)) return std::nullopt;
  return name;
}

std::span<const std::string_view> pinned_files(std::string_view repository, std::string_view commit) {
  for (const Pin& pin : kPins) {
    if (pin.repository == repository && pin.commit == commit) return pin.files;
  }
  return {};
}

bool is_hash(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace assay
