// HTTP over libcurl, with the proxy and certificate settings of the environment.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "harness/base/errors.h"

namespace assay {

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  std::map<std::string, std::string> headers;
  std::string body;
  // Authorization does not follow a redirect to another scheme, host or port.
  bool follow_redirects = false;
  std::optional<std::chrono::duration<double>> total_timeout;
  std::optional<std::chrono::duration<double>> silence_timeout;  // with nothing received; connecting counts
};

struct HttpResponse {
  int status = 0;
  std::map<std::string, std::string> headers;  // by lower-case name; a repeated one is joined with ", "
  std::string body;
  std::string redirect_url;  // absolute; empty unless a redirect was not followed

  bool ok() const { return status >= 200 && status < 300; }
  std::string header(const std::string& lower_case_name) const;  // empty if absent
};

// No whole response came. The message holds no header, and no password or query from the URL.
class HttpError : public EnvironmentError {
 public:
  enum class Kind : char {
    kUnreachable,  // nothing was sent
    kTimedOut,
    kBroken,         // the connection failed on the way
    kMisconfigured,  // the URL or a certificate: trying again cannot help
  };

  HttpError(Kind kind, std::string_view message) : EnvironmentError("{}", message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

// Keeps connections open between requests. Loopback never goes through a proxy. For one thread.
class HttpClient {
 public:
  // Gets the status and headers, and the next piece of the body. What it throws comes out of send().
  using BodySink = std::function<void(const HttpResponse& head, std::string_view bytes)>;

  HttpClient();
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  // Any status is a response. With a sink, the body of a 2xx response goes there as it arrives, and not into
  // the result. Throws HttpError, or a plain EnvironmentError when the user interrupts.
  HttpResponse send(const HttpRequest& request, const BodySink& sink = {});

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
};

// Percent-encodes all but letters, digits and "-._~".
std::string escape_url_part(std::string_view text);

// "https://host:port", without a user, password, path or query: fit for a message.
std::string url_origin(const std::string& url);

}  // namespace assay
