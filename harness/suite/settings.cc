#include "harness/suite/settings.h"

#include <algorithm>

#include <tuple>
#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

bool is_device_name(std::string_view name) {
  constexpr std::string_view kNumbered = "cuda:";
  if (!name.starts_with(kNumbered)) return name == "auto" || name == "cpu" || name == "cuda" || name == "mps";
  const std::string_view number = name.substr(kNumbered.size());
  return !number.empty() && number.size() <= 3 && number.find_first_not_of("0123456789") == std::string::npos;
}

void check_methods(const std::vector<std::string>& methods, std::string_view where) {
  if (methods.empty()) throw InputError("{}: the list of methods is empty", where);
  for (const std::string& method : methods) {
    if (std::ranges::count(kMethods, method, &MethodSpec::name) == 0) {
      throw InputError("{}: unknown method \"{}\"{}", where, method,
                       suggestion_or_list(method, method_names()));
    }
    if (std::ranges::count(methods, method) > 1) {
      throw InputError("{}: the method \"{}\" is listed twice", where, method);
    }
  }
}

void read_setting(ObjectReader& reader, const SettingSpec& spec, std::optional<std::string>& text) {
  text = spec.allowed.empty() ? reader.string(spec.key) : reader.choice(spec.key, spec.allowed);
}

void read_setting(ObjectReader& reader, const SettingSpec& spec, std::optional<int>& number) {
  number = reader.integer(spec.key, spec.least, spec.most);
}

void read_setting(ObjectReader& reader, const SettingSpec& spec, std::optional<bool>& is_on) {
  is_on = reader.boolean(spec.key);
}

void read_setting(ObjectReader& reader, const SettingSpec& spec,
                  std::optional<std::vector<std::string>>& list) {
  list = reader.strings(spec.key);
}

Json unknown_like(const Json& value) {
  return value.is_string() ? Json(kUnknownSetting) : Json(value.type());
}

// Leaves the members whose keys `json` lacks.
void take_keys(RunSettings& settings, const Json& json) {
  for_each_setting([&](const SettingSpec& spec, auto& value) { value = json.value(spec.key, value); },
                   settings);
}

}  // namespace

RunSettings::RunSettings(const Settings& chosen) : SettingsOf() {
  for_each_setting(
      []<typename T>(const SettingSpec& spec, T& value, const std::optional<T>& choice) {
        value = choice ? *choice : spec.fallback.get<T>();
      },
      *this, chosen);
}

const RunSettings& default_settings() {
  static const RunSettings kDefaults;
  return kDefaults;
}

Settings read_settings(ObjectReader& reader, const fs::path& folder) {
  Settings settings;
  for_each_setting([&](const SettingSpec& spec, auto& choice) { read_setting(reader, spec, choice); },
                   settings);
  check_settings(settings, reader.where());
  // The suite of a run has no folder, and what it names is not looked for: it may be a stranger's.
  if (folder.empty()) return settings;
  if (std::error_code error; settings.model && fs::is_directory(folder / *settings.model, error)) {
    settings.model = folder / *settings.model;
  }
  return settings;
}

void check_settings(const Settings& settings, std::string_view where) {
  if (settings.device && !is_device_name(*settings.device)) {
    throw InputError("{}: unknown device \"{}\"; choose auto, cpu, cuda, cuda:N or mps", where,
                     *settings.device);
  }
  if (settings.methods) check_methods(*settings.methods, where);
}

Settings overlay(Settings upper, const Settings& lower) {
  for_each_setting(
      [](const SettingSpec& /*spec*/, auto& choice, const auto& below) {
        if (!choice) choice = below;
      },
      upper, lower);
  return upper;
}

Json choices_to_json(const Settings& settings) {
  Json json = Json::object();
  for_each_setting(
      [&](const SettingSpec& spec, const auto& choice) {
        if (choice) json[spec.key] = *choice;
      },
      settings);
  return json;
}

Settings choices_of(const RunSettings& settings) {
  Settings chosen;
  for_each_setting(
      [](const SettingSpec& spec, auto& choice, const auto& member) {
        const Json value = member;
        const bool is_unknown = spec.server_chooses && value == unknown_like(value);
        if (!is_unknown && (spec.since_version == 1 || value != spec.fallback)) choice = member;
      },
      chosen, settings);
  return chosen;
}

void to_json(Json& json, const RunSettings& settings) {
  for_each_setting([&](const SettingSpec& spec, const auto& value) { json[spec.key] = value; }, settings);
  json["concurrency"] = settings.concurrency;
}

void from_json(const Json& json, RunSettings& settings) {
  const Json to_runner = Execution();
  for (const auto& [spec, value] : list_settings(settings)) {
    if (spec.since_version == 1 && !to_runner.contains(spec.key)) std::ignore = json.at(spec.key);
  }
  // An older run on a server knew no more of a later setting than of its dtype.
  if (json.value("dtype", Json()) == Json(kUnknownSetting))
    take_execution(settings, execution_on_a_server({}));
  take_keys(settings, json);
  json.at("concurrency").get_to(settings.concurrency);
}

std::vector<SettingValue> list_settings(const RunSettings& settings) {
  std::vector<SettingValue> list;
  for_each_setting([&](const SettingSpec& spec, const auto& value) { list.push_back({spec, value}); },
                   settings);
  std::ranges::stable_partition(list,
                                [](const SettingValue& setting) { return !setting.value.is_boolean(); });
  return list;
}

Json final_key_of(const RunSettings& settings) {
  Json key = Json::array();
  for (const auto& [spec, value] : list_settings(settings)) {
    if (spec.in_final_key) key.push_back(value);
  }
  return key;
}

Execution execution_of(const RunSettings& settings) { return Json(settings).get<Execution>(); }

Execution execution_of(const Settings& settings) { return execution_of(RunSettings(settings)); }

void take_execution(RunSettings& settings, const Execution& made) { take_keys(settings, made); }

Execution execution_on_a_server(const Execution& asked) {
  Json known = asked;
  for (const auto& [spec, value] : list_settings(default_settings())) {
    if (spec.server_chooses) known[spec.key] = unknown_like(value);
  }
  return known.get<Execution>();
}

std::vector<std::string_view> unheeded_by_a_server(const Execution& asked) {
  RunSettings settings;
  take_execution(settings, asked);
  std::vector<std::string_view> keys;
  for (const auto& [spec, value] : list_settings(settings)) {
    if (spec.server_chooses && value != spec.fallback) keys.push_back(spec.key);
  }
  return keys;
}

}  // namespace assay
