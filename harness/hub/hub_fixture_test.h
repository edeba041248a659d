// A small model on a fake hub, and an empty cache to fetch it into.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "harness/hub/model_source.h"
#include "tests/support/folders.h"
#include "tests/support/http/fake_hub.h"

namespace assay {

struct HubFixture {
  HubFixture() {
    for (int number = 0; weights.size() < 300000; ++number) weights += std::to_string(number);
    hub.files = {
        {"config.json", "hello world\n"},       {"generation_config.json", "{}"},
        {"tokenizer.json", R"({"model": {}})"}, {"tokenizer_config.json", R"({"chat_template": ""})"},
        {"model.safetensors", weights},         {"pytorch_model.bin", "another format"},
        {"onnx/config.json", "another model"}};
  }

  LocalModel fetch(std::string_view model = "org/model", ModelParts parts = ModelParts::kAll) const {
    return fetch_model(model, parts, progress, settings);
  }
  std::optional<LocalModel> find(std::string_view model = "org/model",
                                 ModelParts parts = ModelParts::kAll) const {
    return find_local_model(model, parts, settings);
  }

  fs::path stored(std::string_view relative) const {
    return settings.cache / "models--org--model" / relative;
  }
  fs::path weights_blob() const { return stored("blobs") / hub.etag_of("model.safetensors"); }
  fs::path partial_weights() const { return weights_blob().string() + ".incomplete"; }

  // The Range header of each request that the store got since the last call.
  std::vector<std::string> take_ranges() {
    std::vector<std::string> ranges;
    for (ServedRequest& request : hub.store.take_requests()) ranges.push_back(request.headers["range"]);
    return ranges;
  }

  std::string weights;
  TempFolder folder;
  FakeHub hub;
  HubSettings settings{.endpoint = hub.server.url(),
                       .cache = folder / "cache",
                       .listing_timeout = std::chrono::seconds(60),
                       .download_timeout = std::chrono::seconds(60),
                       .attempts = 3,
                       .first_retry_delay = {}};
  DownloadProgress progress;
};

}  // namespace assay
