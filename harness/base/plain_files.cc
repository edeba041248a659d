#include "harness/base/plain_files.h"

#include <fcntl.h>

#include <system_error>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/limits.h"

namespace assay {
namespace {

fs::file_status own_status(const fs::path& path) {
  std::error_code error;
  return fs::symlink_status(path, error);
}

[[noreturn]] void refuse(const fs::path& path) { throw InputError("{}: not a plain file", path.string()); }

}  // namespace

bool is_present(const fs::path& path) { return fs::exists(own_status(path)); }

bool is_plain_file(const fs::path& path) { return fs::is_regular_file(own_status(path)); }

bool is_plain_folder(const fs::path& path) { return fs::is_directory(own_status(path)); }

Descriptor open_plain_file(const fs::path& path) {
  if (is_present(path) && !is_plain_file(path)) refuse(path);
  // The flags hold if the name has become a link or a pipe since.
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (!file) fail_to_read(path);
  return file;
}

std::string read_plain_file(const fs::path& path) {
  return read_at_most(open_plain_file(path), path, kMaxFileBytes);
}

void refuse_special_file(const fs::path& path) {
  if (std::error_code error; fs::is_other(path, error)) refuse(path);
}

}  // namespace assay
