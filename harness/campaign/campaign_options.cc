#include "harness/campaign/campaign_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/route/remote/runner_mark.h"
#include "harness/suite/settings.h"

namespace assay {

// A user's value is joined to its flag, since it may start with a hyphen.
std::vector<std::string> setting_arguments(const Settings& settings) {
  std::vector<std::string> arguments;
  const Json choices = choices_to_json(settings);
  for (const auto& [key, value] : choices.items()) {
    const std::string flag = replace_all(key, "_", "-");
    if (value.is_boolean()) {
      arguments.push_back((value == true ? "--" : "--no-") + flag);
    } else if (value.is_array()) {
      arguments.push_back(
          fmt::format("--{}={}", flag, fmt::join(value.get<std::vector<std::string>>(), ",")));
    } else {
      arguments.push_back(fmt::format("--{}={}", flag, plain_text(value)));
    }
  }
  return arguments;
}

Command cell_command(const Campaign& campaign, const Cell& cell, const CampaignOptions& options) {
  std::vector<std::string> arguments = {executable_path(), "campaign", campaign.file};
  arguments.insert(arguments.end(), {"--root", fs::absolute(options.root), "--runner-mark", runner_owner(),
                                     "--cell", std::string(cell_hash(cell.id))});
  if (options.is_final) arguments.emplace_back("--final");
  if (options.supersede) arguments.push_back("--supersede=" + *options.supersede);
  for (std::string& flag : setting_arguments(options.flags)) arguments.push_back(std::move(flag));
  return {.argv = arguments, .folder = fs::current_path()};
}

}  // namespace assay
