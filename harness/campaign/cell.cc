#include "harness/campaign/cell.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/json.h"
#include "harness/base/strings.h"
#include "harness/campaign/axes.h"
#include "harness/hub/model_name.h"
#include "harness/provenance/sha256.h"
#include "harness/route/route.h"
#include "harness/suite/settings.h"

namespace assay {
namespace {

constexpr std::size_t kHashDigits = 12;
constexpr std::size_t kLongestIdStem = 80;

bool matches(const std::optional<std::string>& wanted, const AxisEntry& entry) {
  return !wanted || *wanted == entry.name || *wanted == entry.spelling;
}

std::vector<std::string> names_in(const Axis& axis) {
  std::vector<std::string> names;
  names.reserve(axis.size());
  for (const AxisEntry& entry : axis) names.push_back(entry.name);
  return names;
}

class Planner {
 public:
  Planner(const Campaign& campaign, const Settings& flags, bool is_final)
      : campaign_(&campaign),
        flags_(flags),
        is_final_(is_final),
        origin_(campaign.file.string()),
        folder_(fs::weakly_canonical(campaign.file.parent_path())),
        suites_(read_suites(campaign.suites, folder_, origin_)),
        models_(flags.model ? read_models({*flags.model}, fs::current_path(), "--model")
                            : read_models(campaign.models, folder_, origin_)),
        routes_(read_routes(campaign.routes, folder_, origin_)) {
    if (flags.model) flags_.model = models_.front().settings.model;
    if (models_.empty()) models_.emplace_back();
    if (routes_.empty()) routes_.push_back({.name = "local", .route = std::make_shared<const RouteSpec>()});
    require_slurm_routes_listed();
  }

  std::vector<Cell> plan() {
    std::vector<Cell> cells;
    std::map<std::string, std::string> name_by_hash;
    std::set<std::pair<const AxisEntry*, const AxisEntry*>> served;
    for (const AxisEntry& suite : suites_) {
      for (const AxisEntry& listed : models_) {
        const AxisEntry model = listed.name.empty() ? default_model(suite) : listed;
        for (const AxisEntry& route : routes_) {
          if (is_excluded(suite, model, route)) continue;
          const bool is_served_anyway = serves_its_own(*route.route, suite, listed);
          if (is_served_anyway && !served.emplace(&suite, &route).second) continue;
          Cell& cell =
              cells.emplace_back(make_cell(suite, is_served_anyway ? served_by(route) : model, route));
          cell.group = model.name;
          if (const auto [twin, is_new] = name_by_hash.emplace(cell_hash(cell.id), cell.name); !is_new) {
            throw InputError(
                "{}: {} and {} would be the same run, since the route sets its own model; exclude one",
                origin_, twin->second, cell.name);
          }
        }
      }
    }
    require_exclusions_used();
    if (cells.empty()) throw InputError(R"({}: "exclude" leaves no cell)", origin_);
    return cells;
  }

 private:
  AxisEntry default_model(const AxisEntry& suite) const {
    const Settings settings = overlay(campaign_->settings, suite.settings);
    return model_entry(settings.model.value_or(std::string(kDefaultModel)), folder_);
  }

  // A chat route that names its model is one cell for a suite, whichever models are listed.
  bool serves_its_own(const RouteSpec& route, const AxisEntry& suite, const AxisEntry& listed) const {
    const bool has_choice = !listed.name.empty() || campaign_->settings.model || suite.settings.model;
    return can_go_without_model(route) && !route.settings.model && (names_its_model(route) || !has_choice);
  }

  static AxisEntry served_by(const AxisEntry& route) {
    return {.name = route.route->server.value().model.value_or("served")};
  }

  void require_slurm_routes_listed() const {
    if (!campaign_->slurm) return;
    for (const auto& [route, request] : campaign_->slurm->by_route) {
      if (std::ranges::count(routes_, route, &AxisEntry::name) > 0) continue;
      throw InputError(R"({}: executor: routes: no route is named "{}"{})", origin_, route,
                       suggestion_or_list(route, names_in(routes_)));
    }
  }

  bool is_excluded(const AxisEntry& suite, const AxisEntry& model, const AxisEntry& route) {
    bool excluded = false;
    for (const Exclusion& rule : campaign_->exclude) {
      if (!matches(rule.suite, suite) || !matches(rule.model, model) || !matches(rule.route, route)) continue;
      used_.insert(&rule);
      excluded = true;
    }
    return excluded;
  }

  void require_exclusions_used() const {
    for (std::size_t i = 0; i < campaign_->exclude.size(); ++i) {
      const Exclusion& rule = campaign_->exclude[i];
      if (used_.contains(&rule) || (flags_.model && rule.model)) continue;
      std::string hint;
      const auto explain = [&](const char* kind, const std::optional<std::string>& wanted,
                               const Axis& entries) {
        const auto fits = [&](const AxisEntry& entry) {
          return matches(wanted, entry) || entry.name.empty();
        };
        if (std::ranges::any_of(entries, fits)) return;
        const std::string word = wanted.value_or("");
        hint = fmt::format(R"(: there is no {} "{}"{})", kind, word,
                           suggestion_or_list(word, names_in(entries)));
      };
      explain("route", rule.route, routes_);
      explain("model", rule.model, models_);
      explain("suite", rule.suite, suites_);
      throw InputError("{}: exclude[{}] matches no cell{}", origin_, i, hint);
    }
  }

  Cell make_cell(const AxisEntry& suite, const AxisEntry& model, const AxisEntry& route) const {
    Cell cell{
        .name = fmt::format("{} / {} / {}", suite.name, model.name, route.name),
        .suite = suite.name,
        .model = model.name,
        .route = route.name,
        .suite_file = suite.file,
        .route_spec = route.route,
        .choices = overlay(flags_, overlay(route.settings, overlay(model.settings, campaign_->settings)))};
    if (route.settings.model && !flags_.model)
      cell.choices.model = model_entry(*route.settings.model, folder_).settings.model;
    cell.settings = overlay(cell.choices, suite.settings);
    if (!model.settings.model) cell.choices.model = cell.settings.model = std::nullopt;
    if (is_final_ &&
        (cell.settings.repeats < suite.settings.repeats || cell.settings.warmups < suite.settings.warmups)) {
      throw InputError(
          "{}: a final run takes the whole suite as it asks, and this one has fewer repeats or warm-ups; "
          "drop that, or --final",
          cell.name);
    }
    const std::string stem =
        slug(fmt::format("{}-{}-{}", suite.name, fs::path(model.name).filename().string(), route.name));
    cell.id =
        slug(fmt::format("{}-{}", stem.substr(0, kLongestIdStem), hash_of(suite, route, cell.settings)));
    return cell;
  }

  // Holds no absolute path, so a study that is moved as a whole keeps its cells.
  std::string hash_of(const AxisEntry& suite, const AxisEntry& route, Settings settings) const {
    if (const fs::path model = settings.model.value_or(""); model.is_absolute()) {
      settings.model = model.lexically_relative(folder_).string();
    }
    Json identity = {{"campaign", campaign_->name},
                     {"final", is_final_},
                     {"suite", suite.sha256},
                     {"route", route.sha256}};
    identity.update(choices_to_json(settings));
    return sha256(dump_compact(identity)).substr(0, kHashDigits);
  }

  const Campaign* campaign_;
  Settings flags_;
  bool is_final_;
  std::string origin_;
  fs::path folder_;
  Axis suites_;
  Axis models_;  // one without a name stands for each suite's own
  Axis routes_;
  std::set<const Exclusion*> used_;
};

}  // namespace

std::vector<Cell> plan_cells(const Campaign& campaign, const Settings& flags, bool is_final) {
  return Planner(campaign, flags, is_final).plan();
}

std::string_view cell_hash(std::string_view id) {
  return id.substr(id.size() - std::min(id.size(), kHashDigits));
}

}  // namespace assay
