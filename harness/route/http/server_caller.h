// Calls to one server in its dialect, with what has been learned of its ways.
#pragma once

#include <optional>
#include <string>

#include "harness/route/http/launched_server.h"
#include "harness/route/http/server_client.h"

namespace assay {

// For any number of threads, while nobody changes the quirks.
class ServerCaller {
 public:
  struct Options {
    std::string model;
    bool prefix_cache = false;
    LaunchedServer* launched = nullptr;  // if assay started it
  };

  // The client and the launched server must outlive it.
  ServerCaller(ServerClient& client, const Dialect& dialect, Options options)
      : client_(&client), dialect_(&dialect), options_(std::move(options)) {}

  CallResult call(const GenerateRequest& request, Retries retries = Retries::kUsual);
  CallResult call(const ChatRequest& request, Retries retries = Retries::kUsual);
  CallResult call_for_scores(const TokenIds& ids, const std::string& request_id,
                             Retries retries = Retries::kUsual);

  // A request that is no case's: a few words, or a few ids, by the dialect.
  struct Probe {
    std::string question;
    int max_new_tokens = 0;
    std::optional<Json> schema;
    bool is_strict = true;
  };
  CallResult call(const Probe& probe);

  // Throws EnvironmentError if a probe failed because the server is gone, or limits the rate.
  CallResult require_alive(CallResult result);

  // Why the server counts as gone after this failure, if it does.
  std::optional<std::string> outage_after(const CallResult& failed);

  ServerClient& client() { return *client_; }
  const Dialect& dialect() const { return *dialect_; }
  Quirks& quirks() { return quirks_; }

 private:
  BodyOptions options_for(const std::string& request_id) const;
  CallResult post(ServerCall call, const std::string& request_id, Retries retries);

  ServerClient* client_;
  const Dialect* dialect_;
  Options options_;
  Quirks quirks_;
};

// Ids that every vocabulary has.
TokenIds probe_ids(std::size_t count);

}  // namespace assay
