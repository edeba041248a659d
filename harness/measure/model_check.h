// Holds a run's model to its manifest, or else to the hub's hashes. The runner hashes the weights as it
// loads them, so they are hashed here only to explain a failure.
#pragma once

#include <string>

#include "harness/base/observer.h"
#include "harness/hub/vouched_model.h"
#include "harness/route/route.h"

namespace assay {

// open_model with the shipped manifests, and with its progress and warnings told to `observer`.
VouchedModel open_model(const std::string& model, ModelParts parts, Observer& observer);

// The same with the parts that the route needs. A model that the shipped runner cannot run is refused before
// its weights are downloaded.
VouchedModel open_model_for(const RouteSpec& route, const std::string& model, Observer& observer);

// A difference is an InputError that names the file.
class ModelCheck {
 public:
  // Fetches what the route needs of the model, and checks all but its weights.
  ModelCheck(std::string model, RouteSpec route, Observer& observer);

  // Starts the route, and checks the files that its runner loaded.
  RouteFacts start(Route& route, const RouteNeeds& needs) const;

  const LocalModel& model() const { return model_.local; }
  bool is_bundle() const { return model_.is_bundle; }

 private:
  // Throws if the weights on this machine explain why a start failed.
  void blame_local_weights() const;

  std::string as_given_;
  RouteSpec route_;
  VouchedModel model_;
};

}  // namespace assay
