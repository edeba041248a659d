#include "harness/hub/model_cache.h"

#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>
#include <utility>

#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/hub/model_name.h"

namespace assay {
namespace {

// assay's listings stay out of huggingface_hub's folder: they leave out files that it would expect there.
constexpr std::string_view kOwnListings = ".assay";
constexpr std::string_view kHuggingFaceListings = "trees";

bool is_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

bool has_size(const fs::path& path, std::uint64_t size) {
  std::error_code error;
  return fs::file_size(path, error) == size && !error;
}

// Two processes may store the same thing at once, so each stages under a name of its own.
void store(const fs::path& path, std::string_view bytes) {
  make_folders(path.parent_path());
  const fs::path staged = staging_path(path).string() + std::to_string(std::random_device()());
  write_file_atomically(staged, bytes);
  if (::rename(staged.c_str(), path.c_str()) != 0) fail_to_write(path);
}

}  // namespace

bool has_safetensors(const Listing& listing) {
  return listing.contains(std::string(kWeightsFile)) || listing.contains(std::string(kWeightIndexFile));
}

ModelCache::ModelCache(fs::path cache, std::string repository)
    : cache_(std::move(cache)),
      repository_(std::move(repository)),
      folder_(cache_ / ("models--" + replace_all(repository_, "/", "--"))) {}

std::optional<std::string> ModelCache::commit_of(std::string_view revision) const {
  if (is_commit(revision)) return std::string(revision);
  const fs::path ref = folder_ / "refs" / revision;
  if (!is_file(ref)) return std::nullopt;
  const std::string commit(trim(read_file(ref)));
  return is_commit(commit) ? std::optional(commit) : std::nullopt;
}

void ModelCache::store_commit_of(std::string_view revision, std::string_view commit) const {
  if (commit_of(revision) != commit) store(folder_ / "refs" / revision, commit);
}

std::optional<Listing> ModelCache::listing(std::string_view commit) const {
  for (const std::string_view place : {kOwnListings, kHuggingFaceListings}) {
    const fs::path path = folder_ / place / fmt::format("{}.json", commit);
    const std::optional<Json> stored = is_file(path) ? try_parse_json(read_file(path)) : std::nullopt;
    try {
      if (stored && stored->at("format_version") == 1) return listing_from_cache(*stored);
    } catch (const Json::exception&) {
      continue;
    }
  }
  return std::nullopt;
}

void ModelCache::store_listing(std::string_view commit, const Listing& listing) const {
  store(folder_ / kOwnListings / fmt::format("{}.json", commit), dump_indented(listing_for_cache(listing)));
}

std::vector<std::string> ModelCache::missing_files(std::string_view commit, const Listing& listing,
                                                   ModelParts parts) const {
  const fs::path folder = snapshot(commit);
  std::vector<std::string> missing;
  const auto holds = [&](const std::string& name) {
    const auto listed = listing.find(name);
    const bool held = listed != listing.end() && has_size(folder / name, listed->second.size);
    if (!held) missing.push_back(name);
    return held;
  };
  for (const auto& [name, file] : listing) {
    if (is_model_file(name, ModelParts::kTextOnly)) holds(name);
  }
  if (parts == ModelParts::kTextOnly) return missing;

  const std::string index(kWeightIndexFile);
  const std::string weights(kWeightsFile);
  if (listing.contains(weights) || !listing.contains(index)) holds(weights);
  if (listing.contains(index) && holds(index)) {
    for (const std::string& shard : list_indexed_shards(folder)) holds(shard);
  }
  return missing;
}

std::vector<std::string> ModelCache::usual_files(std::string_view commit, ModelParts parts) const {
  const fs::path folder = snapshot(commit);
  std::vector<std::string> names = {"config.json", "tokenizer.json", "tokenizer_config.json"};
  // huggingface_hub notes the files that it asked for and the hub did not have.
  const auto add_unless_known_absent = [&](const char* name) {
    if (!is_file(folder_ / ".no_exist" / commit / name)) names.emplace_back(name);
  };
  add_unless_known_absent("generation_config.json");
  const fs::path tokenizer_config = folder / "tokenizer_config.json";
  if (is_file(tokenizer_config) &&
      read_file(tokenizer_config).find("\"chat_template\"") == std::string::npos) {
    add_unless_known_absent("chat_template.jinja");
  }
  if (parts == ModelParts::kAll) {
    const std::vector<std::string> shards = list_indexed_shards(folder);
    names.insert(names.end(), shards.begin(), shards.end());
    if (shards.empty()) names.emplace_back(kWeightsFile);
  }
  return names;
}

ModelCache::Gaps ModelCache::gaps(std::string_view commit, ModelParts parts) const {
  if (const std::optional<Listing> known = listing(commit)) {
    return {.files = missing_files(commit, *known, parts), .certain = true};
  }
  Gaps gaps;
  for (const std::string_view name : pinned_files(repository_, commit)) {
    if (is_model_file(name, parts)) gaps.files.emplace_back(name);
  }
  gaps.certain = !gaps.files.empty();
  if (!gaps.certain) gaps.files = usual_files(commit, parts);
  std::erase_if(gaps.files, [&](const std::string& name) { return is_file(snapshot(commit) / name); });
  return gaps;
}

std::optional<Descriptor> ModelCache::try_lock(std::string_view etag) const {
  const fs::path path = cache_ / ".locks" / folder_.filename() / fmt::format("{}.lock", etag);
  make_folders(path.parent_path());
  Descriptor lock = open_for_writing(path, 0);
  // Where there are no locks, the hash check still keeps a garbled blob out.
  if (!assay::try_lock(lock, LOCK_EX)) return std::nullopt;
  // huggingface_hub may delete the file as it lets go, and a lock on a deleted file holds nobody off.
  if (struct stat status{}; ::fstat(lock.get(), &status) == 0 && status.st_nlink == 0) return std::nullopt;
  return lock;
}

void ModelCache::link(std::string_view commit, std::string_view name, std::string_view etag) const {
  const fs::path path = (snapshot(commit) / name).lexically_normal();
  const fs::path target = blob(etag).lexically_normal();
  const fs::path staged = staging_path(path);
  make_folders(path.parent_path());
  std::error_code error;
  fs::remove(staged, error);
  fs::create_symlink(target.lexically_relative(path.parent_path()), staged, error);
  if (error) fs::copy_file(target, staged, error);  // a file system without links
  if (!error) fs::rename(staged, path, error);
  if (error) fail_to_write(path, error.message());
}

}  // namespace assay
