// The Hugging Face hub with one model, and the store to which it sends requests for LFS files.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "tests/support/http/loopback_server.h"

namespace assay {

// Change the members only between requests.
class FakeHub {
 public:
  // Safetensors files are in LFS.
  std::string etag_of(const std::string& name) const;

  std::string repository = "org/model";
  std::string commit = std::string(40, 'a');  // of every branch
  std::map<std::string, std::string> files;
  // Sees each request to the hub or the store, and may change the reply that it would get.
  std::function<void(const ServedRequest&, ServedReply&)> tamper;

  LoopbackServer store{
      [this](const ServedRequest& request) { return tampered(request, serve_store(request)); }};
  LoopbackServer server{
      [this](const ServedRequest& request) { return tampered(request, serve_hub(request)); }};

 private:
  ServedReply tampered(const ServedRequest& request, ServedReply reply) const;
  ServedReply serve_hub(const ServedRequest& request) const;
  ServedReply serve_store(const ServedRequest& request) const;
  ServedReply serve_tree(const ServedRequest& request) const;
  ServedReply serve_file(const ServedRequest& request, const std::string& name) const;
};

}  // namespace assay
