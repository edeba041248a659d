#include "harness/hub/listing.h"

#include <utility>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/hub/model_name.h"

namespace assay {
namespace {

void add(Listing& listing, const std::string& path, HubFile file) {
  if (!stays_inside_folder(path)) {
    throw InputError(
        "the model's listing has a file {} that would lie outside its folder; the model is refused",
        abbreviate(dump_compact(path), 100));
  }
  listing[path] = std::move(file);
}

}  // namespace

HubFile make_hub_file(std::uint64_t size, std::string etag) {
  if (!is_hash(etag, kSha1Digits) && !is_hash(etag, kSha256Digits)) etag.clear();
  return {.size = size, .etag = std::move(etag)};
}

Listing listing_from_tree(const Json& page) {
  Listing listing;
  for (const Json& entry : page.get_ref<const Json::array_t&>()) {
    if (entry.at("type") != "file") continue;
    // An LFS file's own oid is that of its pointer.
    const auto lfs = entry.find("lfs");
    const Json& content = lfs != entry.end() && lfs->is_object() ? *lfs : entry;
    add(listing, entry.at("path"), make_hub_file(content.at("size"), content.value("oid", "")));
  }
  return listing;
}

Listing listing_from_siblings(const Json& revision) {
  Listing listing;
  for (const Json& entry : revision.at("siblings")) add(listing, entry.at("rfilename"), {});
  return listing;
}

Listing listing_from_cache(const Json& stored) {
  Listing listing;
  for (const auto& [path, entry] : stored.at("files").get_ref<const Json::object_t&>()) {
    add(listing, path,
        make_hub_file(entry.at("size"), entry.value("lfs_sha256", entry.value("blob_id", ""))));
  }
  return listing;
}

Json listing_for_cache(const Listing& listing) {
  Json files = Json::object();
  for (const auto& [path, file] : listing) {
    files[path] = {{"size", file.size},
                   {file.etag.size() == kSha256Digits ? "lfs_sha256" : "blob_id", file.etag}};
  }
  return {{"format_version", 1}, {"files", std::move(files)}};
}

}  // namespace assay
