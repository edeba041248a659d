#include "tests/support/http/loopback_server.h"

// For the connections of a run under load.
// NOLINTBEGIN(*-macro-usage): the library takes these only as macros
#define CPPHTTPLIB_THREAD_POOL_MAX_COUNT 1100
#define CPPHTTPLIB_LISTEN_BACKLOG 1024
// NOLINTEND(*-macro-usage)
#include <httplib.h>

#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>

#include "harness/base/strings.h"

namespace assay {
namespace {

ServedRequest convert(const httplib::Request& request) {
  ServedRequest served{.method = request.method,
                       .target = request.target,
                       .body = request.body,
                       .client_port = request.remote_port};
  for (const auto& [name, value] : request.headers) served.headers[to_lower(name)] = value;
  return served;
}

void fill(httplib::Response& response, ServedReply reply) {
  const auto type = reply.headers.extract("Content-Type");
  const std::string content_type = type ? type.mapped() : "application/octet-stream";
  response.status = reply.status;
  for (const auto& [name, value] : reply.headers) response.set_header(name, value);
  if (!reply.stream) {
    response.set_content(std::move(reply.body), content_type);
    return;
  }

  const auto run = [stream = std::move(reply.stream)](httplib::DataSink& sink) {
    std::size_t sent = 0;
    stream([&](std::string_view bytes) {
      sent += bytes.size();
      return sink.is_writable() && (bytes.empty() || sink.write(bytes.data(), bytes.size()));
    });
    return sent;
  };
  if (reply.promised_length) {
    response.set_content_provider(*reply.promised_length, content_type,
                                  [run](std::size_t /*offset*/, std::size_t length, httplib::DataSink& sink) {
                                    return run(sink) == length;
                                  });
  } else {
    response.set_chunked_content_provider(content_type,
                                          [run](std::size_t /*offset*/, httplib::DataSink& sink) {
                                            run(sink);
                                            sink.done();
                                            return true;
                                          });
  }
}

}  // namespace

struct LoopbackServer::State {
  httplib::Server server;
  int port = 0;
  std::thread listener;
  std::mutex mutex;
  std::vector<ServedRequest> requests;
};

LoopbackServer::LoopbackServer(Handler handler, int port) : state_(std::make_unique<State>()) {
  const auto answer = [state = state_.get(), handler = std::move(handler)](const httplib::Request& request,
                                                                           httplib::Response& response) {
    // Or httplib would cut the handler's reply to the range once more.
    const_cast<httplib::Request&>(request).ranges.clear();  // NOLINT(*-const-cast)
    const std::scoped_lock lock(state->mutex);
    fill(response, handler(state->requests.emplace_back(convert(request))));
  };
  state_->server.Get(".*", answer).Post(".*", httplib::Server::Handler(answer)).set_tcp_nodelay(true);
  if (port == 0) {
    state_->port = state_->server.bind_to_any_port("127.0.0.1");
  } else {
    state_->port = state_->server.bind_to_port("127.0.0.1", port) ? port : -1;
  }
  if (state_->port < 0) throw std::runtime_error("cannot listen on 127.0.0.1");
  state_->listener = std::thread([this] { state_->server.listen_after_bind(); });
  state_->server.wait_until_ready();
}

LoopbackServer::~LoopbackServer() {
  state_->server.stop();
  state_->listener.join();
}

std::string LoopbackServer::url() const { return "http://127.0.0.1:" + std::to_string(state_->port); }

std::vector<ServedRequest> LoopbackServer::take_requests() {
  const std::scoped_lock lock(state_->mutex);
  return std::exchange(state_->requests, {});
}

}  // namespace assay
