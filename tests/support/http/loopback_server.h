// An HTTP server on 127.0.0.1 for tests, in the target assay_test_server. It keeps httplib.h, which is slow
// to compile, in one file.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

struct ServedRequest {
  std::string method;
  std::string target;                          // path and query, as sent
  std::map<std::string, std::string> headers;  // by lower-case name
  std::string body;
  int client_port = 0;
};

struct ServedReply {
  // Writes to the network at once. False when the client is gone.
  using Send = std::function<bool(std::string_view bytes)>;

  int status = 200;
  std::map<std::string, std::string> headers;
  std::string body;
  // In place of `body`. It is sent in chunks unless a length is promised; a stream that ends short of its
  // promise drops the connection.
  std::function<void(const Send&)> stream;
  std::optional<std::size_t> promised_length;
};

// Listens on `port`, or on a free one, from construction to destruction. The server does nothing by itself: a
// Range header, for one, is the handler's business.
class LoopbackServer {
 public:
  // Called on the server's threads, one request at a time; streams do run side by side.
  using Handler = std::function<ServedReply(const ServedRequest&)>;

  explicit LoopbackServer(Handler handler, int port = 0);
  LoopbackServer(const LoopbackServer&) = delete;
  LoopbackServer& operator=(const LoopbackServer&) = delete;
  ~LoopbackServer();

  std::string url() const;  // "http://127.0.0.1:PORT"

  // Those that came since the last call.
  std::vector<ServedRequest> take_requests();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay
