// One model's part of the Hugging Face cache, laid out and locked as huggingface_hub does it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/files.h"
#include "harness/hub/listing.h"
#include "harness/provenance/model_files.h"

namespace assay {

// Reading changes nothing, so a complete cache may be read-only. A write that fails is an EnvironmentError.
class ModelCache {
 public:
  ModelCache(fs::path cache, std::string repository);

  fs::path snapshot(std::string_view commit) const { return folder_ / "snapshots" / commit; }
  fs::path blob(std::string_view etag) const { return folder_ / "blobs" / etag; }

  // A commit is itself; a branch or tag is what it was when it was last fetched.
  std::optional<std::string> commit_of(std::string_view revision) const;
  void store_commit_of(std::string_view revision, std::string_view commit) const;

  // The one that assay stored, else the one that huggingface_hub did. A damaged one counts as absent.
  std::optional<Listing> listing(std::string_view commit) const;
  void store_listing(std::string_view commit, const Listing& listing) const;

  // The files of `parts` that the snapshot lacks or holds with the wrong size. Shards are known only once
  // their index is there.
  std::vector<std::string> missing_files(std::string_view commit, const Listing& listing,
                                         ModelParts parts) const;

  struct Gaps {
    std::vector<std::string> files;
    // False when nothing on this machine lists the commit's files: only the usual ones were looked for.
    bool certain = false;
  };
  // The same from what the cache itself knows.
  Gaps gaps(std::string_view commit, ModelParts parts) const;

  // The right to write a blob, until the descriptor closes. Nothing while another process has it.
  std::optional<Descriptor> try_lock(std::string_view etag) const;

  // Puts a blob into a snapshot. The caller holds the blob's lock.
  void link(std::string_view commit, std::string_view name, std::string_view etag) const;

 private:
  std::vector<std::string> usual_files(std::string_view commit, ModelParts parts) const;

  fs::path cache_;
  std::string repository_;
  fs::path folder_;
};

// Whether the listing has weights that assay can load.
bool has_safetensors(const Listing& listing);

}  // namespace assay
