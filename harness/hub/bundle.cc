#include "harness/hub/bundle.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <system_error>
#include <utility>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/interrupt.h"
#include "harness/base/plain_files.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

constexpr std::string_view kInnerStage = ".bundle.partial";
constexpr std::string_view kModelCard = "README.md";

// Absolute, with links followed and no slash at the end.
fs::path resolve(const fs::path& out) {
  if (out.empty()) throw InputError("the bundle's folder has an empty name");
  std::error_code error;
  const fs::path path = fs::weakly_canonical(fs::absolute(out), error);
  if (error) throw InputError("cannot use {}: {}", out.string(), error.message());
  return path.has_filename() ? path : path.parent_path();
}

// The hidden folder in which a bundle grows. It is locked while in use, and gone with this object. It lies
// beside a new destination, and inside one that exists: that may be a mount point or the working directory.
class Stage {
 public:
  explicit Stage(fs::path out)
      : out_(std::move(out)),
        is_inside_(fs::exists(out_)),
        folder_(is_inside_ ? out_ / kInnerStage : staging_path(out_)) {
    make_folders(folder_);
    lock_ = Descriptor(::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!lock_) fail_to_write(folder_);
    if (!try_lock(lock_, LOCK_EX)) {
      throw InputError("another process is writing a bundle to {}; wait for it", out_.string());
    }
    for (const fs::path& left_over : entries()) fs::remove_all(left_over);
  }
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() {
    std::error_code error;
    fs::remove_all(folder_, error);
  }

  const fs::path& folder() const { return folder_; }

  void publish() const {
    if (!is_inside_) {
      if (::rename(folder_.c_str(), out_.c_str()) != 0) fail_to_write(out_);
      return;
    }
    // The manifest goes first, so that no part of the bundle can pass for a whole model.
    std::vector<fs::path> files = entries();
    std::ranges::partition(files,
                           [](const fs::path& file) { return file.filename() == kBundleManifestFile; });
    for (std::size_t moved = 0; moved < files.size(); ++moved) {
      std::error_code error;
      fs::rename(files[moved], out_ / files[moved].filename(), error);
      if (!error) continue;
      std::error_code ignored;
      while (moved > 0) fs::remove_all(out_ / files[--moved].filename(), ignored);
      fail_to_write(out_, error.message());
    }
  }

 private:
  std::vector<fs::path> entries() const {
    return std::vector<fs::path>(fs::directory_iterator(folder_), fs::directory_iterator());
  }

  fs::path out_;
  bool is_inside_;
  fs::path folder_;
  Descriptor lock_;
};

// fs::copy_file could not be interrupted, and would keep a cache's read-only modes.
void copy_bytes(const fs::path& from, const fs::path& to) {
  const Descriptor source = open_for_reading(from);
  make_folders(to.parent_path());
  const Descriptor copy = open_for_writing(to, O_EXCL);
  read_blocks(source, from, [&](std::string_view block) {
    throw_if_interrupted();
    write_all(copy, block, to);
  });
  if (::fsync(copy.get()) != 0) fail_to_write(to);
}

// The `license` key of a model card's front matter.
std::optional<std::string> stated_licence(const std::string& card) {
  constexpr std::string_view kKey = "license:";
  const std::vector<std::string_view> lines = split(without_byte_order_mark(card), '\n');
  if (trim(lines.front()) != "---") return std::nullopt;
  for (std::size_t i = 1; i < lines.size() && trim(lines[i]) != "---"; ++i) {
    if (!lines[i].starts_with(kKey)) continue;
    if (const std::string_view value = trim(lines[i].substr(kKey.size())); !value.empty()) {
      return abbreviate(value, 80);
    }
  }
  return std::nullopt;
}

}  // namespace

void require_room_for_bundle(const fs::path& out) {
  const fs::path folder = resolve(out);
  if (!is_present(folder)) return;
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) throw InputError("cannot put a bundle in {}: {}", out.string(), error.message());
  for (const fs::directory_entry& entry : entries) {
    const std::string name = entry.path().filename();
    if (name == kInnerStage || name == ".DS_Store") continue;
    throw InputError("{} is not empty (it holds {}); give a new or empty folder", out.string(), name);
  }
}

Manifest write_bundle(const VouchedModel& model, const fs::path& out) {
  require_room_for_bundle(out);
  Manifest manifest{model.local.name, model.local.revision, verify_model(model, ModelParts::kAll)};

  const Stage stage(resolve(out));
  for (const auto& [name, digest] : manifest.files) {
    copy_bytes(model.local.folder / name, stage.folder() / name);
    if (digest_file(stage.folder() / name) == digest) continue;
    throw EnvironmentError(
        "the copy of {} has another SHA-256: the file changed meanwhile, or a disk is failing",
        (model.local.folder / name).string());
  }
  write_file_atomically(stage.folder() / kBundleManifestFile, manifest_text(manifest));
  throw_if_interrupted();
  require_room_for_bundle(out);  // the copy may have taken minutes
  stage.publish();
  return manifest;
}

std::optional<std::string> note_missing_licence(const fs::path& folder, const Manifest& manifest) {
  for (const auto& [name, digest] : manifest.files) {
    const std::string lower = to_lower(name);
    if (lower.starts_with("license") || lower.starts_with("licence")) return std::nullopt;
  }
  if (!manifest.files.contains(std::string(kModelCard))) {
    return fmt::format("{} has no licence file and no model card; find its terms before you pass it on",
                       manifest.model);
  }
  const std::optional<std::string> licence = stated_licence(read_file(folder / kModelCard));
  return fmt::format("{} has no licence file; its model card, {}, is in the bundle{}", manifest.model,
                     kModelCard,
                     licence ? " and states the licence " + *licence : ": look for the terms there");
}

}  // namespace assay
