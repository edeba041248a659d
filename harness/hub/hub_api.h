// What assay asks the hub about one model.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "harness/http/http_client.h"
#include "harness/hub/hub_settings.h"
#include "harness/hub/listing.h"
#include "harness/hub/model_name.h"

namespace assay {

// A model, revision or file that is absent or gated is an InputError. A network or hub that still fails
// after the settings' attempts is an EnvironmentError. No message holds the token.
class HubApi {
 public:
  HubApi(HubSettings settings, ModelName model);

  // The commit that the model's revision names now.
  std::string resolve_commit();

  // The commit's model files and safetensors files, each with its size and etag.
  Listing list_files(const std::string& commit);

  // Passes the file's bytes to `sink`, in order, with the offset of each piece. Every attempt asks for the
  // bytes from `resume_at()` on, but the hub may start again from 0.
  void read_file(const std::string& commit, const std::string& name,
                 const std::function<std::uint64_t()>& resume_at,
                 const std::function<void(std::uint64_t offset, std::string_view bytes)>& sink);

 private:
  HttpRequest request_for(std::string url) const;
  std::string api_url(std::string_view operation, std::string_view revision) const;
  std::string file_url(const std::string& commit, const std::string& name) const;

  // Failures count against the attempts only while `progress`, if given, reaches no new high.
  HttpResponse with_retries(const std::function<HttpResponse()>& attempt,
                            const std::function<std::uint64_t()>& progress = {}) const;
  HttpResponse send(const HttpRequest& request);
  Json json_of(const HttpResponse& response) const;
  Listing list_names(const std::string& commit);
  HubFile describe_file(const std::string& commit, const std::string& name);
  std::string describe_status(const HttpResponse& response) const;
  [[noreturn]] void fail(const HttpResponse& response, std::string_view file = {}) const;

  HubSettings settings_;
  ModelName model_;
  std::string origin_;
  HttpClient client_;
};

}  // namespace assay
