#include "harness/campaign/model_changes.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <stdexcept>
#include <system_error>

#include "harness/base/files.h"
#include "harness/base/interrupt.h"
#include "harness/base/strings.h"
#include "harness/hub/model_name.h"
#include "harness/hub/model_source.h"
#include "harness/provenance/model_files.h"
#include "harness/route/http/served_weights.h"
#include "harness/route/remote/route_host.h"
#include "harness/text/model_text.h"

namespace assay {
namespace {

using Names = std::set<std::string>;

// The value for `key`, found on first use. A failure leaves it empty.
template <typename Map, typename Find>
const Map::mapped_type& remembered(Map& known, const typename Map::key_type& key, const Find& find) {
  const auto [entry, is_new] = known.try_emplace(key);
  try {
    if (is_new) entry->second = find();
  } catch (const std::runtime_error&) {
    throw_if_interrupted();
  }
  return entry->second;
}

bool is_weights(std::string_view name) { return holds_weights(name) || name == kWeightIndexFile; }

bool is_card_or_licence(std::string_view name) {
  const std::string lower = to_lower(name);
  return lower.starts_with("readme") || lower.starts_with("licen") || lower.starts_with("notice");
}

void add_changed(const FileDigests& then, const FileDigests& now, Names& changed) {
  const bool has_weights = std::ranges::any_of(now, [](const auto& file) { return is_weights(file.first); });
  for (const auto& [name, digest] : then) {
    if (now.empty() || is_card_or_licence(name) || (is_weights(name) && !has_weights)) continue;
    if (!now.contains(name) || now.at(name) != digest) changed.insert(name);
  }
}

void add_changed_text(const ModelRecord& then, const ModelRecord& now, Names& changed) {
  if (then.tokenizer_sha256 != now.tokenizer_sha256) changed.emplace("tokenizer.json");
  if (then.template_sha256 != now.template_sha256) changed.emplace("chat template");
  if (then.end_tokens != now.end_tokens) changed.emplace("end tokens");
}

FileDigests weights_among(FileDigests files) {
  std::erase_if(files, [](const auto& file) { return !file.first.ends_with(".safetensors"); });
  return files;
}

}  // namespace

std::optional<std::string> ModelChanges::since(const ModelRecord& measured, const Cell& cell) {
  const std::string model = cell.settings.model.value_or("");
  const bool on_server = cell.route_spec->server.has_value();
  Names changed;
  if (on_server) add_changed(measured.files, files_served(cell), changed);
  if (fs::path(model).is_absolute()) {
    if (const std::optional<ModelRecord>& text = text_in(model)) add_changed_text(measured, *text, changed);
    if (!on_server) {
      // A runner's own copy must have this machine's weights, and may differ in the rest.
      add_changed(weights_among(measured.files), files_in(model), changed);
      add_changed(measured.files, files_loaded(cell), changed);
    }
  } else if (measured.revision && commit_of(model).value_or(*measured.revision) != measured.revision) {
    // A run holds a hub model's files to their commit.
    changed.emplace("revision");
  }
  if (changed.empty()) return std::nullopt;
  return fmt::format("the model changed ({})", abbreviate(fmt::to_string(fmt::join(changed, ", ")), 300));
}

const std::optional<std::string>& ModelChanges::commit_of(const std::string& model) {
  return remembered(commits_, model, [&]() -> std::optional<std::string> {
    const std::optional<ModelName> name = parse_model_name(model);
    if (name && is_commit(name->revision)) return name->revision;
    if (ask_runner_) return fetch_model(model, ModelParts::kTextOnly, {}).revision;
    return find_local_model(model, ModelParts::kTextOnly).value_or(LocalModel()).revision;
  });
}

const std::optional<ModelRecord>& ModelChanges::text_in(const fs::path& folder) {
  return remembered(texts_, folder, [&] {
    const ModelText text(folder);
    return ModelRecord{.tokenizer_sha256 = text.tokenizer_sha256(),
                       .template_sha256 = text.template_sha256(),
                       .end_tokens = text.end_tokens()};
  });
}

const FileDigests& ModelChanges::files_in(const fs::path& folder) {
  return remembered(folders_, folder, [&] { return digest_model_files(folder, ModelParts::kAll); });
}

const FileDigests& ModelChanges::files_served(const Cell& cell) {
  const std::optional<fs::path>& weights = cell.route_spec->server->weights;
  return remembered(served_, weights.value_or(""), [&] { return describe_weights(weights).files; });
}

const FileDigests& ModelChanges::files_loaded(const Cell& cell) {
  const std::string model = cell.settings.model.value_or("");
  const fs::path folder = cell.route_spec->model_path.value_or(model);
  if (std::error_code error;
      host_of(*cell.route_spec).kind == RouteHost::Kind::kHere && fs::is_directory(folder, error)) {
    return files_in(folder);
  }
  return remembered(far_copies_, {cell.route, model},
                    [&] { return ask_runner_ ? ask_runner_(cell) : FileDigests(); });
}

}  // namespace assay
