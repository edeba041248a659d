// A chat API that holds requests to one provider's rules, in that provider's words. The rules come from the
// providers' SDKs and from public reports.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/base/json.h"
#include "tests/support/http/loopback_server.h"

namespace assay {

// What breaks OpenAI's rules for a strict schema; empty if nothing does.
std::string strict_mode_fault(const Json& schema);

// Answers with the first value that a schema allows. Change the members only between requests.
class FakeHostedApi {
 public:
  static constexpr std::string_view kKey = "k3y/of=the-provider";

  // `provider` is the name of a shipped route.
  explicit FakeHostedApi(std::string provider);

  // Of the chat requests since the last call.
  std::vector<Json> take_bodies();

  bool reasons = false;        // unless told not to, and then up to the token limit
  bool must_reason = false;    // it refuses to be told so
  int reasoning_tokens = 400;  // or the limit, if that is lower

  LoopbackServer server;

 private:
  ServedReply serve(const ServedRequest& request) const;
  std::string fault_in(const Json& body) const;
  ServedReply refuse(int status, const std::string& words) const;
  ServedReply answer(const Json& body) const;
  bool thinks_on(const Json& body) const;

  std::string provider_;
};

}  // namespace assay
