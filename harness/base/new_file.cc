#include "harness/base/new_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/plain_files.h"

namespace assay {
namespace {

[[noreturn]] void refuse_to_overwrite(const fs::path& file) {
  throw InputError("{} already exists, and is never overwritten; remove it, or give another --out",
                   file.string());
}

// A link takes the name only if it is free. Where there are no links, an empty file takes it first.
bool move_if_free(const fs::path& staged, const fs::path& file) {
  if (::link(staged.c_str(), file.c_str()) == 0) return true;
  if (errno == EEXIST) return false;
  const Descriptor claim(::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  return claim && ::rename(staged.c_str(), file.c_str()) == 0;
}

}  // namespace

void require_new_file(const fs::path& file) {
  if (!file.has_filename()) throw InputError("--out needs a file's name, not \"{}\"", file.string());
  if (is_present(file)) refuse_to_overwrite(file);
}

void write_new_file(const fs::path& file, std::string_view bytes) {
  make_folders(file.parent_path());
  const fs::path staged = staging_path(file.parent_path() / fmt::format("assay-{}", ::getpid()));
  ::unlink(staged.c_str());  // a killed process of the same id may have left a link to its finished file
  try {
    const Descriptor descriptor = open_for_writing(staged, O_EXCL);
    write_all(descriptor, bytes, file);
    if (::fsync(descriptor.get()) != 0 || !move_if_free(staged, file)) {
      if (errno == EEXIST) refuse_to_overwrite(file);
      fail_to_write(file);
    }
  } catch (...) {
    ::unlink(staged.c_str());
    throw;
  }
  ::unlink(staged.c_str());
}

}  // namespace assay
