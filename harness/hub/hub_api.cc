#include "harness/hub/hub_api.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ctime>
#include <optional>
#include <set>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/limits.h"
#include "harness/base/strings.h"
#include "harness/http/asked_wait.h"
#include "harness/provenance/model_files.h"
#include "harness/provenance/redact.h"

namespace assay {
namespace {

constexpr double kLongestRetryDelayS = 310;  // the hub counts requests in windows of five minutes
constexpr int kMaxRedirects = 10;

bool is_transient(int status) { return status == 408 || status == 429 || (status >= 500 && status != 501); }

std::optional<std::uint64_t> leading_number(std::string_view text) {
  std::uint64_t number = 0;
  const bool read = std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
  return read ? std::optional(number) : std::nullopt;
}

// Only the query is taken: a mirror passes on links to the hub that it mirrors.
std::optional<std::string> query_of_next_page(const HttpResponse& response) {
  const std::string links = response.header("link");
  for (const std::string_view link : split(links, '<')) {
    const std::size_t query = link.find('?');
    const std::size_t end = link.find('>');
    if (query < end && link.find("rel=\"next\"", end) != std::string_view::npos) {
      return std::string(link.substr(query, end - query));
    }
  }
  return std::nullopt;
}

// Where the body starts in the file.
std::uint64_t offset_of_body(const HttpResponse& head) {
  if (head.status != 206) return 0;
  const std::string range = head.header("content-range");
  if (const auto first = leading_number(replace_all(range, "bytes ", ""))) return *first;
  throw HttpError(HttpError::Kind::kBroken, "the hub sent part of a file without saying which part");
}

}  // namespace

HubApi::HubApi(HubSettings settings, ModelName model)
    : settings_(std::move(settings)), model_(std::move(model)), origin_(url_origin(settings_.endpoint)) {}

std::string HubApi::resolve_commit() {
  if (is_commit(model_.revision)) return model_.revision;
  const Json revision = json_of(send(request_for(api_url("revision", model_.revision))));
  const auto commit = revision.find("sha");
  if (commit == revision.end() || !commit->is_string() || !is_commit(commit->get<std::string>())) {
    throw EnvironmentError("{} does not say which commit {}@{} is; check HF_ENDPOINT", origin_,
                           model_.repository, model_.revision);
  }
  return *commit;
}

Listing HubApi::list_files(const std::string& commit) {
  Listing listing;
  try {
    listing = list_names(commit);
  } catch (const Json::exception& error) {
    throw EnvironmentError("the listing of {} from {} is malformed: {}", model_.repository, origin_,
                           error.what());
  }
  std::erase_if(listing, [](const auto& entry) {
    return !is_model_file(entry.first, ModelParts::kAll) && !entry.first.ends_with(".safetensors");
  });
  // A mirror may give names alone, and the hub hides the hashes of a gated model.
  for (auto& [name, file] : listing) {
    if (file.etag.empty()) file = describe_file(commit, name);
  }
  return listing;
}

Listing HubApi::list_names(const std::string& commit) {
  Listing listing;
  std::set<std::string> asked;
  for (std::optional<std::string> query = "?recursive=true"; query && asked.insert(*query).second;) {
    if (asked.size() > kMaxListingPages) {
      throw EnvironmentError("the listing of {} from {} goes on past {} pages, the limit; check HF_ENDPOINT",
                             model_.repository, origin_, kMaxListingPages);
    }
    const HttpResponse page = send(request_for(api_url("tree", commit) + *query));
    const bool has_no_tree = page.status == 404 || page.status == 405 || page.status == 501;
    if (has_no_tree && page.header("x-error-code").empty()) {
      return listing_from_siblings(json_of(send(request_for(api_url("revision", commit)))));
    }
    listing.merge(listing_from_tree(json_of(page)));
    query = query_of_next_page(page);
  }
  return listing;
}

HubFile HubApi::describe_file(const std::string& commit, const std::string& name) {
  // The facts are on the hub's own reply, not on that of the store to which it redirects.
  HttpRequest request = request_for(file_url(commit, name));
  request.method = "HEAD";
  request.follow_redirects = false;
  HttpResponse head = send(request);
  for (int hops = 0; hops < kMaxRedirects && url_origin(head.redirect_url) == origin_; ++hops) {
    if (!head.header("x-linked-size").empty()) break;
    request.url = head.redirect_url;
    head = send(request);
  }
  if (head.status >= 400) fail(head, name);

  const bool linked = !head.header("x-linked-size").empty();
  const std::optional<std::uint64_t> size =
      leading_number(head.header(linked ? "x-linked-size" : "content-length"));
  const std::string etag = head.header(head.header("x-linked-etag").empty() ? "etag" : "x-linked-etag");
  HubFile file = make_hub_file(size.value_or(0), replace_all(replace_all(etag, "W/", ""), "\"", ""));
  if (!size || file.etag.empty() || !(linked || head.ok())) {
    throw EnvironmentError(
        "{} gives no size and hash for {} of {}, so it cannot be verified; check HF_ENDPOINT", origin_, name,
        model_.repository);
  }
  return file;
}

void HubApi::read_file(const std::string& commit, const std::string& name,
                       const std::function<std::uint64_t()>& resume_at,
                       const std::function<void(std::uint64_t, std::string_view)>& sink) {
  const auto read_from = [&](std::uint64_t start) {
    HttpRequest request = request_for(file_url(commit, name));
    request.silence_timeout = settings_.download_timeout;
    if (start > 0) request.headers["Range"] = fmt::format("bytes={}-", start);
    std::optional<std::uint64_t> offset;
    return client_.send(request, [&](const HttpResponse& head, std::string_view bytes) {
      if (!offset) offset = offset_of_body(head);
      sink(*offset, bytes);
      *offset += bytes.size();
    });
  };
  const auto attempt = [&] {
    const HttpResponse response = read_from(resume_at());
    return response.status == 416 ? read_from(0) : response;
  };
  const HttpResponse response = with_retries(attempt, resume_at);
  if (!response.ok()) fail(response, name);
}

HttpRequest HubApi::request_for(std::string url) const {
  HttpRequest request{
      .url = std::move(url), .follow_redirects = true, .silence_timeout = settings_.listing_timeout};
  if (settings_.token) request.headers["Authorization"] = "Bearer " + *settings_.token;
  return request;
}

std::string HubApi::api_url(std::string_view operation, std::string_view revision) const {
  return fmt::format("{}/api/models/{}/{}/{}", settings_.endpoint, model_.repository, operation,
                     escape_url_part(revision));
}

std::string HubApi::file_url(const std::string& commit, const std::string& name) const {
  return fmt::format("{}/{}/resolve/{}/{}", settings_.endpoint, model_.repository, commit,
                     replace_all(escape_url_part(name), "%2F", "/"));
}

HttpResponse HubApi::with_retries(const std::function<HttpResponse()>& attempt,
                                  const std::function<std::uint64_t()>& progress) const {
  std::uint64_t furthest = progress ? progress() : 0;
  for (int failures = 1;; ++failures) {
    std::string problem;
    double asked_delay_s = 0;
    try {
      HttpResponse response = attempt();
      if (!is_transient(response.status)) return response;
      problem = describe_status(response);
      asked_delay_s = asked_wait(response, std::time(nullptr)).value_or(Seconds(0)).count();
    } catch (const HttpError& error) {
      if (error.kind() == HttpError::Kind::kMisconfigured) {
        throw EnvironmentError("cannot fetch {}: {}", model_.repository, error.what());
      }
      problem = error.what();
    }
    if (progress && progress() > furthest) {
      furthest = progress();
      failures = 1;
    }
    if (failures >= settings_.attempts) {
      throw EnvironmentError(
          "cannot fetch {} after {}: {}; check the network and run again: the download resumes",
          model_.repository, counted(static_cast<std::size_t>(failures), "attempt"), problem);
    }
    const double delay_s = std::ldexp(settings_.first_retry_delay.count(), failures - 1);
    wait_for_server(origin_, Seconds(std::min(std::max(delay_s, asked_delay_s), kLongestRetryDelayS)));
  }
}

HttpResponse HubApi::send(const HttpRequest& request) {
  return with_retries([&] { return client_.send(request); });
}

Json HubApi::json_of(const HttpResponse& response) const {
  if (!response.ok()) fail(response);
  std::optional<Json> json = try_parse_json(response.body);
  if (!json) {
    throw EnvironmentError(
        "{} did not answer with JSON for {}; check HF_ENDPOINT and any proxy or login page", origin_,
        model_.repository);
  }
  return std::move(*json);
}

std::string HubApi::describe_status(const HttpResponse& response) const {
  std::string words = response.header("x-error-message");
  if (words.empty() && !trim(response.body).starts_with('<')) words = trim(response.body);
  if (settings_.token) words = replace_all(words, *settings_.token, kSecretPlaceholder);
  std::ranges::replace_if(words, [](unsigned char byte) { return byte < ' '; }, ' ');
  return fmt::format("{} answered {}{}{}", origin_, response.status, words.empty() ? "" : ": ",
                     abbreviate(words, 200));
}

void HubApi::fail(const HttpResponse& response, std::string_view file) const {
  const std::string code = response.header("x-error-code");
  const std::string& name = model_.repository;
  const std::string_view token_advice = settings_.token
                                            ? "check that your token (HF_TOKEN or the token file) may read it"
                                            : "set HF_TOKEN to a token that may read it";
  if (code == "GatedRepo") {
    throw InputError("{} is gated: accept its terms at {}/{}, and {}", name, origin_, name, token_advice);
  }
  if (code == "RevisionNotFound") {
    throw InputError("{} has no revision \"{}\"; give a branch, a tag or a commit after the @", name,
                     model_.revision);
  }
  if (code == "RepoNotFound") {
    throw InputError("{} is neither a folder nor a model at {}; check the spelling, or if it is private, {}",
                     name, origin_, token_advice);
  }
  if (response.status == 404 && !file.empty()) {
    throw InputError("{}@{} lists {}, but {}", name, model_.revision, file, describe_status(response));
  }
  // A mirror gives a status without a code.
  if (response.status == 401 || response.status == 403 || response.status == 404) {
    throw InputError(
        "{} is not a folder, and cannot be fetched at the revision \"{}\" ({}); check the spelling, or if it "
        "is private or gated, {}",
        name, model_.revision, describe_status(response), token_advice);
  }
  throw EnvironmentError("cannot fetch {}: {}", name, describe_status(response));
}

}  // namespace assay
