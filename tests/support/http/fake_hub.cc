#include "tests/support/http/fake_hub.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <array>
#include <iterator>

#include "harness/base/json.h"
#include "harness/base/strings.h"
#include "harness/provenance/sha256.h"

namespace assay {
namespace {

constexpr std::size_t kFilesPerPage = 4;

bool is_in_lfs(const std::string& name) { return name.ends_with(".safetensors"); }

ServedReply refusal(int status, const char* code) {
  return {.status = status, .headers = {{"X-Error-Code", code}}};
}

ServedReply bytes_in_range(const ServedRequest& request, const std::string& bytes) {
  const auto range = request.headers.find("range");
  if (range == request.headers.end()) return {.body = bytes};
  const std::size_t first = std::stoul(range->second.substr(range->second.find('=') + 1));
  if (first >= bytes.size()) return {.status = 416};
  return {
      .status = 206,
      .headers = {{"Content-Range", fmt::format("bytes {}-{}/{}", first, bytes.size() - 1, bytes.size())}},
      .body = bytes.substr(first)};
}

}  // namespace

std::string FakeHub::etag_of(const std::string& name) const {
  const std::string& bytes = files.at(name);
  if (is_in_lfs(name)) return sha256(bytes);
  const std::string object = "blob " + std::to_string(bytes.size()) + '\0' + bytes;
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(object.data()), object.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

ServedReply FakeHub::tampered(const ServedRequest& request, ServedReply reply) const {
  if (tamper) tamper(request, reply);
  return reply;
}

ServedReply FakeHub::serve_hub(const ServedRequest& request) const {
  const std::string api = "/api/models/" + repository;
  const std::string& target = request.target;
  if (target.starts_with(api + "/tree/" + commit)) return serve_tree(request);
  if (const std::string prefix = "/" + repository + "/resolve/" + commit + "/"; target.starts_with(prefix)) {
    return serve_file(request, replace_all(target.substr(prefix.size()), "%20", " "));
  }
  for (const std::string revision : {"main", "refs%2Fpr%2F1", commit.c_str()}) {
    if (target != fmt::format("{}/revision/{}", api, revision)) continue;
    Json siblings = Json::array();
    for (const auto& [name, bytes] : files) siblings.push_back({{"rfilename", name}});
    return {.body = dump_compact({{"sha", commit}, {"siblings", siblings}})};
  }
  // The hub does not tell an absent model from a private one.
  return target.starts_with(api + "/") ? refusal(404, "RevisionNotFound") : refusal(401, "RepoNotFound");
}

ServedReply FakeHub::serve_tree(const ServedRequest& request) const {
  const std::size_t cursor = request.target.find("cursor=");
  std::size_t index = cursor == std::string::npos ? 0 : std::stoul(request.target.substr(cursor + 7));
  Json page = Json::array({{{"type", "directory"}, {"oid", commit}, {"size", 0}, {"path", "onnx"}}});
  for (; index < files.size() && page.size() <= kFilesPerPage; ++index) {
    const auto& [name, bytes] = *std::next(files.begin(), static_cast<std::ptrdiff_t>(index));
    Json entry = {{"type", "file"}, {"oid", etag_of(name)}, {"size", bytes.size()}, {"path", name}};
    if (is_in_lfs(name)) {
      entry["oid"] = std::string(40, 'f');
      entry["lfs"] = {{"oid", etag_of(name)}, {"size", bytes.size()}, {"pointerSize", 134}};
    }
    page.push_back(entry);
  }
  ServedReply reply{.body = dump_compact(page)};
  // As behind a mirror, the link is to another server.
  if (index < files.size()) {
    reply.headers["Link"] =
        fmt::format("<{}/tree?recursive=true&cursor={}>; rel=\"next\"", store.url(), index);
  }
  return reply;
}

ServedReply FakeHub::serve_file(const ServedRequest& request, const std::string& name) const {
  if (!files.contains(name)) return refusal(404, "EntryNotFound");
  if (is_in_lfs(name)) {
    return {.status = 302,
            .headers = {{"Location", store.url() + "/lfs/" + etag_of(name)},
                        {"X-Linked-Etag", '"' + etag_of(name) + '"'},
                        {"X-Linked-Size", std::to_string(files.at(name).size())}},
            .body = "Found"};
  }
  ServedReply reply = bytes_in_range(request, files.at(name));
  reply.headers["ETag"] = "W/\"" + etag_of(name) + '"';
  return reply;
}

ServedReply FakeHub::serve_store(const ServedRequest& request) const {
  for (const auto& [name, bytes] : files) {
    if (request.target == "/lfs/" + etag_of(name)) return bytes_in_range(request, bytes);
  }
  return {.status = 404};
}

}  // namespace assay
