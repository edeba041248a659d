#include "harness/hub/download.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/interrupt.h"
#include "harness/hub/hub_hashes.h"

namespace assay {
namespace {

using Report = std::function<void(std::uint64_t done)>;

std::uint64_t size_or_zero(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  return error ? 0 : size;
}

void check_room(const fs::path& folder, const std::string& name, std::uint64_t needed) {
  std::error_code error;
  const fs::space_info space = fs::space(folder, error);
  // Some network file systems report no size at all.
  if (error || space.capacity == 0 || space.available >= needed) return;
  throw EnvironmentError(
      "{} needs {:.1f} MB more, and {} has {:.1f} MB free; make room, or set HF_HUB_CACHE to a folder on "
      "another disk",
      name, static_cast<double>(needed) / 1e6, folder.string(), static_cast<double>(space.available) / 1e6);
}

// Continues the file at `path`. What arrives is kept whatever happens, for the next call to resume.
void receive(HubApi& hub, const std::string& commit, const std::string& name, std::uint64_t size,
             const fs::path& path, const Report& report) {
  const Descriptor output = open_for_writing(path, O_APPEND);
  std::uint64_t done = size_or_zero(path);
  const auto append = [&](std::uint64_t offset, std::string_view bytes) {
    if (offset > done || bytes.size() > size - offset) {
      throw EnvironmentError("the hub sent other bytes of {} than were asked for; it should have {} in all",
                             name, size);
    }
    if (offset < done && ::ftruncate(output.get(), static_cast<off_t>(offset)) != 0) fail_to_write(path);
    write_all(output, bytes, path);
    done = offset + bytes.size();
    report(done);
  };
  if (done < size) {
    check_room(path.parent_path(), name, size - done);
    report(done);
    hub.read_file(commit, name, [&] { return done; }, append);
  }
  if (::fsync(output.get()) != 0) fail_to_write(path);
}

}  // namespace

void download_file(HubApi& hub, const ModelCache& cache, const std::string& commit, const std::string& name,
                   const HubFile& file, const DownloadProgress& progress) {
  std::optional<std::uint64_t> reported;
  const Report report = [&](std::uint64_t done) {
    if (progress && std::exchange(reported, done) != done) progress(name, done, file.size);
  };
  const fs::path blob = cache.blob(file.etag);
  const fs::path partial = blob.string() + ".incomplete";

  std::optional<Descriptor> lock;
  while (!(lock = cache.try_lock(file.etag))) {
    throw_if_interrupted();
    report(std::min(std::max(size_or_zero(partial), size_or_zero(blob)), file.size));
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }

  if (!is_hub_file(blob, file)) {
    make_folders(blob.parent_path());
    std::error_code error;
    // The fault may lie in what an earlier process left, so one fresh start is worth it.
    for (bool fresh_start = false;; fresh_start = true) {
      receive(hub, commit, name, file.size, partial, report);
      if (is_hub_file(partial, file)) break;
      fs::remove(partial, error);
      if (!fresh_start) continue;
      throw EnvironmentError(
          "{} arrived twice without the hash that the hub lists for it ({}), and was not kept; check any "
          "proxy or mirror on the way",
          name, file.etag);
    }
    fs::rename(partial, blob, error);
    if (error) fail_to_write(blob, error.message());
  }
  cache.link(commit, name, file.etag);
  if (reported) report(file.size);
}

}  // namespace assay
