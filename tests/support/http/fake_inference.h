// An inference server that speaks all three dialects, and gives every prompt the same answer.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/base/json.h"
#include "tests/support/http/loopback_server.h"

namespace assay {

// One server-sent event.
std::string event(std::string_view data);

// Whether assay sent this to find out about the server, and not for a case.
bool is_probe(const ServedRequest& request);

// Change the members only between requests. ThreadSanitizer sees that order only through take_posts().
class FakeInference {
 public:
  // Sees each POST, and may change the reply that it would get.
  using Tamper = std::function<void(const ServedRequest&, ServedReply&)>;

  using Pages = std::map<std::string, std::string>;  // by path, for any method

  // `first_tamper` and `more_pages` are in place before the server listens.
  explicit FakeInference(int port = 0, Tamper first_tamper = {}, Pages more_pages = {});

  // The POST requests that came since the last call.
  std::vector<ServedRequest> take_posts();

  // The log-probability that the server gives a token, wherever it stands.
  static double log_probability(int id) { return -id / 64.0; }

  std::vector<int> tokens = {5, 6, 2};
  std::string text = "{}";
  bool heeds_schemas = true;  // if so, a schema that allows one answer gets it in place of `text`
  Pages pages;                // at first, those of a healthy vLLM
  Tamper tamper;

  LoopbackServer server;

 private:
  std::string text_for(const Json& body, const char* schema_pointer) const;
  ServedReply serve(const ServedRequest& request) const;
  std::vector<Json> llama_cpp_documents(const Json& body) const;
  std::vector<Json> openai_documents(const Json& body) const;
};

}  // namespace assay
