#include "harness/campaign/route_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "harness/analysis/differing_keys.h"
#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/interrupt.h"
#include "harness/measure/model_check.h"
#include "harness/provenance/model_files.h"
#include "harness/record/run.h"
#include "harness/route/http/served_weights.h"
#include "harness/route/remote/route_host.h"
#include "harness/route/route.h"
#include "harness/route/runner/far_side.h"

namespace assay {
namespace {

struct Claim {
  std::string claimant;
  std::optional<fs::path> folder;  // on this machine, and hashed only if there is another claim
  FileDigests files;
  bool is_served = false;
};

std::string describe_file(const FileDigests& files, const std::string& name) {
  const auto found = files.find(name);
  return found == files.end() ? "absent" : "SHA-256 " + found->second.sha256;
}

bool is_disputed(const std::string& name, const Claim& a, const Claim& b) {
  const bool is_weights = holds_weights(name);
  if (!is_weights && name != "config.json" && name != "tokenizer.json") return false;
  const bool both_have_it = a.files.contains(name) && b.files.contains(name);
  // A server may hold a conversion of the model, so it claims only weights of the same name and size.
  if (a.is_served || b.is_served) {
    return is_weights && both_have_it && a.files.at(name).size_bytes == b.files.at(name).size_bytes;
  }
  return both_have_it || (is_weights && is_model_file(name, ModelParts::kAll));
}

void require_agreement(const Claim& first, const Claim& later) {
  for (const std::string& name : differing_keys(first.files, later.files)) {
    if (!is_disputed(name, first, later)) continue;
    throw InputError(
        "{}: its weights differ from those of {}, so nothing was measured\n"
        "  its {} is {}\n  the other is {}\n"
        "copy the model again, or list the other weights as a model of their own",
        later.claimant, first.claimant, name, describe_file(later.files, name),
        describe_file(first.files, name));
  }
}

// All that is claimed of one model's weights.
class Claims {
 public:
  void add(Claim claim) {
    if (claim.folder && std::ranges::count(claims_, claim.folder, &Claim::folder) > 0) return;
    if (claim.folder || !claim.files.empty()) claims_.push_back(std::move(claim));
  }

  void require_same() {
    if (claims_.size() < 2) return;
    // This machine's copy goes first, so that the far one is named as the one that differs.
    std::ranges::stable_partition(claims_, [](const Claim& claim) { return claim.folder.has_value(); });
    for (std::size_t later = 0; later < claims_.size(); ++later) {
      Claim& claim = claims_[later];
      if (claim.folder) claim.files = digest_model_files(*claim.folder, ModelParts::kAll);
      for (std::size_t first = 0; first < later; ++first) require_agreement(claims_[first], claim);
    }
  }

 private:
  std::vector<Claim> claims_;
};

class Checker {
 public:
  Checker(bool on_nodes, Observer& observer) : on_nodes_(on_nodes), observer_(&observer) {}

  void add_finished(const Cell& cell, const fs::path& run) {
    if (!models_.contains(model_of(cell)) || !finished_.emplace(cell.route, model_of(cell)).second) return;
    const RunRecord record = read_run_record(run);
    models_[model_of(cell)].add(
        {.claimant = fmt::format("the finished cell {} ({})", cell.name, run.string()),
         .files = record.model.files,
         .is_served = !record.runner});
  }

  void add_to_run(const Cell& cell) {
    const auto [entry, is_new] = outcomes_.try_emplace({cell.route, model_of(cell)});
    if (is_new) entry->second = check(cell);
    if (const std::optional<CellFailure>& failure = entry->second) result_.failures.emplace(&cell, *failure);
  }

  RouteChecks finish() {
    for (auto& [model, claims] : models_) claims.require_same();
    return result_;
  }

 private:
  static std::string model_of(const Cell& cell) { return cell.settings.model.value_or(""); }

  std::optional<CellFailure> check(const Cell& cell) {
    if (const auto broken = broken_routes_.find(cell.route); broken != broken_routes_.end())
      return broken->second;
    std::optional<FarSideFault> fault;
    try {
      fault = gather_claims(cell);
    } catch (const InputError& error) {
      return CellFailure{ExitCode::kBadInput, error.what()};
    } catch (const EnvironmentError& error) {
      throw_if_interrupted();
      return CellFailure{ExitCode::kEnvironment, error.what()};
    }
    if (!fault) return std::nullopt;
    using Cause = FarSideFault::Cause;
    if (fault->cause == Cause::kOtherProtocol) {
      throw InputError("{}: {}\nnothing was measured", cell.name, fault->message);
    }
    CellFailure failure{fault->cause == Cause::kNoModel ? ExitCode::kBadInput : ExitCode::kEnvironment,
                        fault->message};
    if (fault->cause == Cause::kUnreachable) result_.unreachable_routes.insert(cell.route);
    if (fault->cause == Cause::kUnreachable || fault->cause == Cause::kNoCommand) {
      broken_routes_.emplace(cell.route, failure);
    }
    return failure;
  }

  std::optional<FarSideFault> gather_claims(const Cell& cell) {
    const RouteSpec& spec = *cell.route_spec;
    if (!cell.settings.model) return std::nullopt;
    const VouchedModel model = open_model_for(spec, model_of(cell), *observer_);
    const fs::path& folder = model.local.folder;
    Claims& claims = models_[model_of(cell)];
    if (spec.server) {
      claims.add(
          {.claimant = cell.name, .files = describe_weights(spec.server->weights).files, .is_served = true});
      return std::nullopt;
    }
    if (holds_checkpoint(folder)) {
      claims.add({.claimant = fmt::format("{} on this machine", model.local.name), .folder = folder});
    } else if (model.manifest) {
      claims.add(
          {.claimant = fmt::format("the manifest of {}", model.local.name), .files = model.manifest->files});
    }
    const bool is_here = host_of(spec).kind == RouteHost::Kind::kHere;
    if (is_here && on_nodes_) {
      if (spec.model_path && holds_checkpoint(*spec.model_path)) {
        claims.add({.claimant = cell.name, .folder = *spec.model_path});
      }
      return std::nullopt;
    }
    // A runner that reads this machine's copy has only its protocol to tell.
    const bool reads_our_copy = is_here && !spec.model_path;
    if (reads_our_copy && !greeted_.insert(cell.route).second) return std::nullopt;
    observer_->status(
        fmt::format("checking the route {}{}", cell.route, reads_our_copy ? "" : " with " + cell.model));
    const FarSide far =
        probe_far_side(spec, reads_our_copy ? fs::path() : folder, execution_of(cell.settings));
    if (!far.fault) claims.add({.claimant = cell.name, .files = far.model_files});
    return far.fault;
  }

  using RouteAndModel = std::pair<std::string, std::string>;

  bool on_nodes_;
  Observer* observer_;
  std::map<std::string, Claims> models_;
  std::map<RouteAndModel, std::optional<CellFailure>> outcomes_;
  std::set<RouteAndModel> finished_;
  std::map<std::string, CellFailure> broken_routes_;
  std::set<std::string> greeted_;
  RouteChecks result_;
};

}  // namespace

RouteChecks check_routes(std::span<const Cell* const> to_run, const std::map<const Cell*, fs::path>& finished,
                         bool on_nodes, Observer& observer) {
  Checker checker(on_nodes, observer);
  for (const Cell* cell : to_run) checker.add_to_run(*cell);
  for (const auto& [cell, run] : finished) checker.add_finished(*cell, run);
  return checker.finish();
}

}  // namespace assay
