#include "harness/http/http_client.h"

#include <curl/curl.h>

#include <array>
#include <exception>
#include <system_error>
#include <utility>

#include "harness/base/files.h"
#include "harness/base/interrupt.h"
#include "harness/base/limits.h"
#include "harness/base/stopwatch.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

constexpr int kPollIntervalMs = 50;
constexpr long kReceiveBufferBytes = 512L << 10U;
constexpr long kMaxRedirects = 10;

template <auto kFree>
struct Freer {
  void operator()(auto* pointer) const { kFree(pointer); }
};
template <typename T, auto kFree>
using Owned = std::unique_ptr<T, Freer<kFree>>;

// The libcurl of a wheel has left its own certificates behind, in the environment that built it.
std::optional<std::string> system_certificates() {
  std::error_code error;
  const char* const own = curl_version_info(CURLVERSION_NOW)->cainfo;
  if (own == nullptr || fs::exists(own, error)) return std::nullopt;
  // Debian's, Red Hat's, SUSE's, and macOS's.
  for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (fs::exists(file, error)) return file;
  }
  return std::nullopt;
}

// libcurl reads none of the certificate variables itself, and leaves out HTTP_PROXY in capitals.
struct NetworkSettings {
  NetworkSettings() {
    for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"}) {
      if (!certificate_file) certificate_file = environment_variable(name);
    }
    if (std::error_code error; certificate_file && fs::is_directory(*certificate_file, error)) {
      certificate_folder = std::exchange(certificate_file, std::nullopt);
    }
    if (!certificate_file) certificate_file = system_certificates();
    if (!environment_variable("http_proxy")) plain_proxy = environment_variable("HTTP_PROXY");
    no_proxy = environment_variable("no_proxy").value_or(environment_variable("NO_PROXY").value_or(""));
    if (no_proxy != "*") no_proxy = "localhost,127.0.0.0/8,::1," + no_proxy;
  }

  void apply(CURL* easy, std::string_view url) const {
    if (certificate_file) curl_easy_setopt(easy, CURLOPT_CAINFO, certificate_file->c_str());
    if (certificate_folder) curl_easy_setopt(easy, CURLOPT_CAPATH, certificate_folder->c_str());
    if (plain_proxy && url.starts_with("http:")) curl_easy_setopt(easy, CURLOPT_PROXY, plain_proxy->c_str());
    curl_easy_setopt(easy, CURLOPT_NOPROXY, no_proxy.c_str());
  }

  std::optional<std::string> certificate_file;
  std::optional<std::string> certificate_folder = environment_variable("SSL_CERT_DIR");
  std::optional<std::string> plain_proxy;
  std::string no_proxy;
};

// One request, from joining the multi handle to leaving it.
class Transfer {
 public:
  Transfer(CURLM* multi, CURL* easy, const HttpRequest& request, const HttpClient::BodySink& sink)
      : multi_(multi), easy_(easy), request_(request), sink_(sink) {
    describe_request();
    curl_easy_setopt(easy_, CURLOPT_ERRORBUFFER, error_text_.data());
    curl_easy_setopt(easy_, CURLOPT_HEADERFUNCTION, &receive<&Transfer::add_header>);
    curl_easy_setopt(easy_, CURLOPT_HEADERDATA, this);
    curl_easy_setopt(easy_, CURLOPT_WRITEFUNCTION, &receive<&Transfer::add_body>);
    curl_easy_setopt(easy_, CURLOPT_WRITEDATA, this);
    curl_multi_add_handle(multi_, easy_);
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    curl_multi_remove_handle(multi_, easy_);
    curl_easy_reset(easy_);
  }

  HttpResponse run() {
    const Stopwatch total;
    for (int running = 1;;) {
      throw_if_interrupted();
      const CURLMcode code = curl_multi_perform(multi_, &running);
      if (thrown_) std::rethrow_exception(thrown_);
      if (code != CURLM_OK) fail(HttpError::Kind::kBroken, curl_multi_strerror(code));
      if (running == 0) break;
      check_timeout(total, request_.total_timeout, "the request did not finish in");
      check_timeout(silence_, request_.silence_timeout, "nothing came for");
      curl_multi_poll(multi_, nullptr, 0, kPollIntervalMs, nullptr);
    }
    int unread = 0;
    const CURLMsg* const outcome = curl_multi_info_read(multi_, &unread);
    check_result(outcome != nullptr ? outcome->data.result : CURLE_FAILED_INIT);
    const char* redirect = nullptr;
    curl_easy_getinfo(easy_, CURLINFO_REDIRECT_URL, &redirect);
    if (redirect != nullptr) response_.redirect_url = redirect;
    return std::move(response_);
  }

 private:
  void describe_request() {
    // "Expect: 100-continue" would add a round trip to a large POST.
    header_list_.reset(curl_slist_append(nullptr, "Expect:"));
    for (const auto& [name, value] : request_.headers) {
      const std::string line = fmt::format("{}: {}", name, value);
      if (line.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
        throw InputError("the value of the HTTP header {} holds a line break or a NUL byte", name);
      }
      curl_slist_append(header_list_.get(), line.c_str());
    }
    curl_easy_setopt(easy_, CURLOPT_HTTPHEADER, header_list_.get());
    curl_easy_setopt(easy_, CURLOPT_URL, request_.url.c_str());
    curl_easy_setopt(easy_, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy_, CURLOPT_USERAGENT, "assay");
    curl_easy_setopt(easy_, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy_, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy_, CURLOPT_BUFFERSIZE, kReceiveBufferBytes);
    curl_easy_setopt(easy_, CURLOPT_FOLLOWLOCATION, request_.follow_redirects ? 1L : 0L);
    curl_easy_setopt(easy_, CURLOPT_MAXREDIRS, kMaxRedirects);
    if (request_.method == "HEAD") {
      curl_easy_setopt(easy_, CURLOPT_NOBODY, 1L);
    } else if (request_.method != "GET") {
      curl_easy_setopt(easy_, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
      curl_easy_setopt(easy_, CURLOPT_POSTFIELDS, request_.body.data());
      if (request_.method != "POST") curl_easy_setopt(easy_, CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    }
  }

  // An exception must not pass through libcurl, which is C.
  template <void (Transfer::*kHandle)(std::string_view)>
  static std::size_t receive(char* data, std::size_t /*one*/, std::size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    try {
      (transfer.*kHandle)({data, size});
      transfer.silence_ = {};
      return size;
    } catch (...) {
      transfer.thrown_ = std::current_exception();
      return CURL_WRITEFUNC_ERROR;
    }
  }

  void add_header(std::string_view line) {
    if (line.starts_with("HTTP/")) {
      long status = 0;
      curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &status);
      response_ = {.status = static_cast<int>(status)};
    } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
      std::string& value = response_.headers[to_lower(line.substr(0, colon))];
      value.append(value.empty() ? "" : ", ").append(trim(line.substr(colon + 1)));
    }
  }

  void add_body(std::string_view bytes) {
    if (sink_ && response_.ok()) {
      sink_(response_, bytes);
    } else if (response_.body.append(bytes).size() > kMaxReplyBytes) {
      fail(HttpError::Kind::kBroken, fmt::format("the reply is over {} long", size_text(kMaxReplyBytes)));
    }
  }

  // In floating point, so that no time-out is too long to count.
  void check_timeout(const Stopwatch& clock, const std::optional<std::chrono::duration<double>>& limit,
                     std::string_view what) const {
    if (limit && clock.elapsed_ms() > limit->count() * 1000) {
      fail(HttpError::Kind::kTimedOut, fmt::format("{} {:g} s", what, limit->count()));
    }
  }

  // When a kept connection dies without a reply, libcurl tries a new one and reports only how that went.
  bool was_sent() const {
    long bytes = 0;
    curl_easy_getinfo(easy_, CURLINFO_REQUEST_SIZE, &bytes);
    return bytes > 0 && !request_.follow_redirects;
  }

  void check_result(CURLcode code) const {
    const std::string detail = error_text_[0] != '\0' ? error_text_.data() : curl_easy_strerror(code);
    switch (code) {
      case CURLE_OK:
        return;
      case CURLE_COULDNT_RESOLVE_HOST:
      case CURLE_COULDNT_RESOLVE_PROXY:
      case CURLE_COULDNT_CONNECT:
        fail(was_sent() ? HttpError::Kind::kBroken : HttpError::Kind::kUnreachable, detail);
      case CURLE_OPERATION_TIMEDOUT:
        fail(HttpError::Kind::kTimedOut, detail);
      case CURLE_PEER_FAILED_VERIFICATION:
      case CURLE_SSL_CACERT_BADFILE:
        fail(HttpError::Kind::kMisconfigured,
             detail + "; set SSL_CERT_FILE to the certificates that this network uses");
      case CURLE_URL_MALFORMAT:
      case CURLE_UNSUPPORTED_PROTOCOL:
      case CURLE_TOO_MANY_REDIRECTS:
        fail(HttpError::Kind::kMisconfigured, detail);
      default:
        fail(HttpError::Kind::kBroken, detail);
    }
  }

  [[noreturn]] void fail(HttpError::Kind kind, std::string_view detail) const {
    throw HttpError(kind, fmt::format("{}: {}", url_origin(request_.url), detail));
  }

  CURLM* multi_;
  CURL* easy_;
  const HttpRequest& request_;
  const HttpClient::BodySink& sink_;
  Owned<curl_slist, curl_slist_free_all> header_list_;
  std::array<char, CURL_ERROR_SIZE> error_text_{};
  HttpResponse response_;
  Stopwatch silence_;
  std::exception_ptr thrown_;
};

}  // namespace

std::string HttpResponse::header(const std::string& lower_case_name) const {
  const auto found = headers.find(lower_case_name);
  return found == headers.end() ? "" : found->second;
}

struct HttpClient::Handles {
  // The multi handle owns the open connections, and lets a wait end for Ctrl-C.
  Owned<CURLM, curl_multi_cleanup> multi{curl_multi_init()};
  Owned<CURL, curl_easy_cleanup> easy{curl_easy_init()};
  NetworkSettings network;
};

HttpClient::HttpClient() {
  static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (kStarted == CURLE_OK) handles_ = std::make_unique<Handles>();
  if (!handles_ || !handles_->multi || !handles_->easy) throw EnvironmentError("libcurl cannot start");
}

HttpClient::~HttpClient() = default;

HttpResponse HttpClient::send(const HttpRequest& request, const BodySink& sink) {
  Transfer transfer(handles_->multi.get(), handles_->easy.get(), request, sink);
  handles_->network.apply(handles_->easy.get(), request.url);
  return transfer.run();
}

std::string escape_url_part(std::string_view text) {
  const Owned<char, curl_free> escaped(
      curl_easy_escape(nullptr, std::string(text).c_str(), static_cast<int>(text.size())));
  return escaped ? escaped.get() : "";
}

std::string url_origin(const std::string& url) {
  const Owned<CURLU, curl_url_cleanup> parsed(curl_url());
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), CURLU_GUESS_SCHEME) != CURLUE_OK) {
    return "(a malformed URL)";
  }
  const auto part = [&](CURLUPart which) -> std::string {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, 0);
    const Owned<char, curl_free> owner(text);
    return text != nullptr ? text : "";
  };
  const std::string port = part(CURLUPART_PORT);
  return fmt::format("{}://{}{}{}", part(CURLUPART_SCHEME), part(CURLUPART_HOST), port.empty() ? "" : ":",
                     port);
}

}  // namespace assay
