#include "harness/route/harmless.h"

#include <algorithm>
#include <string>
#include <system_error>

#include "harness/base/strings.h"

namespace assay {
namespace {

// Each list is words with a space between them. A setting that takes only numbers or switches needs no entry.
constexpr std::string_view kSettings =
    // what is served, and where
    "m model model-path models alias served-model-name revision tokenizer tokenizer-path tokenizer-mode "
    "tokenizer-revision hf hfr hff hf-repo hf-file hf-home hf-hub-cache download-dir md model-draft mmproj "
    "lora lora-modules config host port chat-template chat-template-file chat-template-content-format "
    // how it is computed
    "ctx-size context-length max-model-len max-num-batched-tokens max-total-tokens max-prefill-tokens "
    "chunked-prefill-size dtype quantization load-format kv-cache-dtype kv-cache-type ctk ctv cache-type-k "
    "cache-type-v sm split-mode dev device ot override-tensor override-kv numa cpu-mask rope-scaling "
    "rope-freq-base spec-type speculative-algorithm method mode cudagraph-mode attention-backend backend "
    "sampling-backend grammar-backend guided-decoding-backend distributed-executor-backend "
    "scheduling-policy schedule-policy generation-config model-impl keep-alive llm-library log-level "
    "logging-level "
    // what is asked
    "seed max-tokens max-completion-tokens min-tokens n-predict num-predict num-ctx temperature top-p "
    "min-p stop stop-token-ids logit-bias samplers dry-sequence-breakers grammar json-schema "
    "response-format structured-outputs guided-json reasoning-effort reasoning-format reasoning-parser "
    "effort think thinking-budget budget-tokens verbosity service-tier tool-choice tool-call-parser type "
    // the machine's share
    "cuda-visible-devices hip-visible-devices cuda-device-order omp-places omp-proc-bind "
    "pytorch-cuda-alloc-conf path ld-library-path ld-preload pythonpath cpu-list cpuset-cpus gpus gres "
    "partition constraint qos time mem cpu-bind job-name runtime ipc network shm-size volume workdir name";

constexpr std::string_view kSettingPrefixes = "llama-arg- ollama- vllm- sglang-";

constexpr std::string_view kPrograms =
    "apptainer assay-libtorch assay-transformers bash cd conda docker env exec export llama-server "
    "micromamba nice nohup numactl ollama podman python python3 run serve sglang sh singularity srun ssh "
    "stdbuf stop sudo taskset timeout uv vllm";

constexpr std::string_view kSwitches =
    "true false on off yes no auto none all minimal low medium high {model} {revision} context-compression "
    "$@";
constexpr std::string_view kImageSources = "docker:// docker.io/ ghcr.io/ nvcr.io/ lmsysorg/ ollama/ vllm/";
constexpr std::string_view kRelativePaths = "./ ../ ~/ $HOME/";
constexpr std::string_view kFileEndings = ".gguf .safetensors .json .jinja .yaml .yml .py .sh .sif";
constexpr std::string_view kUrlSegments =
    "api chat compat compatible-mode completions deployments engines inference llama.cpp models ollama "
    "openai "
    "v1 v1beta v2 v3 v4 vllm";
constexpr std::string_view kQueryNames = "api-version api_version";
constexpr std::string_view kStandInKeys =
    "anything changeme lm-studio not-needed password placeholder whatever";
constexpr std::string_view kCredentialParts =
    "auth bearer cookie credential hft jwt key pass pwd secret session signature token";

template <typename Test>
bool any_of_list(std::string_view list, const Test& test) {
  return std::ranges::any_of(split(list, ' '), test);
}

bool is_listed(std::string_view list, std::string_view word) {
  return any_of_list(list, [&](std::string_view entry) { return entry == word; });
}

bool starts_with_any(std::string_view word, std::string_view list) {
  return any_of_list(list, [&](std::string_view start) { return word.starts_with(start); });
}

// "8192", "-1", "0.9", "0-3,8", "127.0.0.1:8080", "16g".
bool is_short_numbers(std::string_view value) {
  constexpr std::size_t kMostInARow = 5;
  constexpr std::size_t kMostDigits = 11;
  if (value.size() > 1 && std::string_view("kKmMgGsh").find(value.back()) != kNowhere) value.remove_suffix(1);
  std::size_t digits = 0;
  std::size_t in_a_row = 0;
  for (const char c : value) {
    const bool is_digit = c >= '0' && c <= '9';
    in_a_row = is_digit ? in_a_row + 1 : 0;
    if (is_digit) ++digits;
    if (in_a_row > kMostInARow || (!is_digit && std::string_view(".,:-").find(c) == kNowhere)) return false;
  }
  return digits > 0 && digits <= kMostDigits;
}

// "$WORK", "$USER@$HOST".
bool names_variables(std::string_view value) {
  return value.starts_with('$') && value.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_$@{}") == kNowhere;
}

}  // namespace

bool is_setting_name(std::string_view name) {
  const std::string plain = slug(name);
  return is_listed(kSettings, plain) || any_of_list(kSettingPrefixes, [&](std::string_view prefix) {
           return plain.starts_with(prefix) && is_listed(kSettings, plain.substr(prefix.size()));
         });
}

bool is_known_program(std::string_view word) {
  return word.find_first_of("=? ") == kNowhere && is_listed(kPrograms, word.substr(word.rfind('/') + 1));
}

bool is_harmless_value(std::string_view value) {
  return value.empty() || is_short_numbers(value) || is_listed(kSwitches, to_lower(value)) ||
         names_variables(value);
}

bool is_harmless_word(std::string_view word, const std::filesystem::path& folder) {
  if (is_harmless_value(word) || environment_variable(std::string(word).c_str())) return true;
  if (std::error_code error; std::filesystem::exists(folder / word, error)) return true;
  return word.find_first_of("=? ") == kNowhere &&
         (starts_with_any(word, kImageSources) || starts_with_any(word, kRelativePaths) ||
          any_of_list(kFileEndings, [&](std::string_view ending) { return word.ends_with(ending); }));
}

bool is_stand_in_key(std::string_view value) { return is_listed(kStandInKeys, to_lower(value)); }

bool is_common_url_segment(std::string_view segment) {
  return segment.empty() || is_listed(kUrlSegments, segment);
}

bool is_harmless_in_query(std::string_view name) { return is_listed(kQueryNames, name); }

bool names_credential(std::string_view name) {
  if (is_setting_name(name)) return false;
  const std::string plain = replace_all(replace_all(to_lower(name), "tokens", ""), "tokeniz", "");
  return any_of_list(kCredentialParts, [&](std::string_view part) { return plain.find(part) != kNowhere; });
}

}  // namespace assay
