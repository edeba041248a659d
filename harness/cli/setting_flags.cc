#include "harness/cli/setting_flags.h"
#include "harness/base/strings.h"

namespace assay {

namespace {

void declare_flag(Arguments& arguments, const std::string& name, const SettingSpec& spec,
                  std::optional<std::string>& text) {
  if (spec.allowed.empty()) {
    arguments.option("--" + name, spec.value_name, text, spec.help);
  } else {
    arguments.choice("--" + name, text, spec.allowed, spec.help);
  }
}

void declare_flag(Arguments& arguments, const std::string& name, const SettingSpec& spec,
                  std::optional<int>& number) {
  arguments.number("--" + name, number, spec.least, spec.most, spec.help);
}

void declare_flag(Arguments& arguments, const std::string& name, const SettingSpec& spec,
                  std::optional<bool>& is_on) {
  arguments.toggle(name, is_on, spec.help);
}

void declare_flag(Arguments& arguments, const std::string& name, const SettingSpec& spec,
                  std::optional<std::vector<std::string>>& list) {
  arguments.list("--" + name, spec.value_name, list, spec.help);
}

void declare_flags(Arguments& arguments, Settings& settings, bool of_whole_runs) {
  for_each_setting(
      [&](const SettingSpec& spec, auto& choice) {
        if (spec.of_whole_runs != of_whole_runs) return;
        declare_flag(arguments, replace_all(spec.key, "_", "-"), spec, choice);
      },
      settings);
}

}  // namespace

void declare_model_flags(Arguments& arguments, Settings& settings) {
  declare_flags(arguments, settings, false);
}

void declare_setting_flags(Arguments& arguments, Settings& settings) {
  declare_model_flags(arguments, settings);
  declare_flags(arguments, settings, true);
}

}  // namespace assay
