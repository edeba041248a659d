// The files of one commit of a model. Readers throw Json::exception for JSON of another shape, and
// InputError for a file name that leaves the model's folder.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "harness/base/json.h"

namespace assay {

struct HubFile {
  std::uint64_t size = 0;
  // The SHA-256 of an LFS file, else the git blob SHA-1; it also names the file's blob in the cache. Empty
  // where the listing does not tell.
  std::string etag;

  bool operator==(const HubFile&) const = default;
};

// By path in the repository.
using Listing = std::map<std::string, HubFile>;

// Leaves the etag out unless it is one of the two kinds of hash.
HubFile make_hub_file(std::uint64_t size, std::string etag);

// A page of the hub's /tree.
Listing listing_from_tree(const Json& page);

// The hub's /revision, which gives names alone.
Listing listing_from_siblings(const Json& revision);

// The form in which huggingface_hub caches a listing.
Listing listing_from_cache(const Json& stored);
Json listing_for_cache(const Listing& listing);

}  // namespace assay
