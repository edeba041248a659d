#include "harness/base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <cerrno>
#include <system_error>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include "harness/base/errors.h"
#include "harness/base/interrupt.h"
#include "harness/base/limits.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

std::string utf16_to_utf8(std::string_view bytes, const fs::path& path) {
  const std::size_t high = bytes.front() == '\xFE' ? 0 : 1;
  std::u16string units;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    units += static_cast<char16_t>((static_cast<unsigned char>(bytes[at + high]) * 256) +
                                   static_cast<unsigned char>(bytes[at + 1 - high]));
  }
  try {
    if (bytes.size() % 2 != 0) throw boost::locale::conv::conversion_error();
    return boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    throw InputError("{}: the file starts as UTF-16 but is damaged; save it again as UTF-8", path.string());
  }
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

std::string system_error_text() { return std::generic_category().message(errno); }

void fail_to_read(const fs::path& path, std::string_view cause) {
  throw InputError("cannot read {}: {}", path.string(), cause);
}

void fail_to_write(const fs::path& path, std::string_view cause) {
  throw EnvironmentError("cannot write {}: {}", path.string(), cause);
}

Descriptor open_for_reading(const fs::path& path) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_to_read(path);
  return file;
}

Descriptor open_for_writing(const fs::path& path, int flags) {
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666));
  if (!file) fail_to_write(path);
  return file;
}

bool try_lock(const Descriptor& file, int kind) {
  return ::flock(file.get(), kind | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void read_blocks(const Descriptor& file, const fs::path& path,
                 const std::function<void(std::string_view)>& take) {
  std::array<char, 65536> block{};
  while (true) {
    const ssize_t size = ::read(file.get(), block.data(), block.size());
    if (size == 0) return;
    if (size > 0) {
      take({block.data(), static_cast<std::size_t>(size)});
    } else if (errno == EINTR) {
      throw_if_interrupted();
    } else {
      fail_to_read(path);
    }
  }
}

std::string read_at_most(const Descriptor& file, const fs::path& path, std::size_t most_bytes) {
  struct stat status{};
  const bool is_regular = ::fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode);
  const std::size_t limit = is_regular ? most_bytes : std::min(most_bytes, kMaxStreamBytes);
  const auto check = [&](std::size_t size) {
    if (size <= limit) return;
    throw InputError("{}: it holds more than {}, the limit for {}", path.string(), size_text(limit),
                     is_regular ? "such a file" : "a pipe or a device");
  };
  std::string bytes;
  if (is_regular) {
    check(static_cast<std::size_t>(status.st_size));
    bytes.reserve(static_cast<std::size_t>(status.st_size));
  }
  read_blocks(file, path, [&](std::string_view block) {
    check(bytes.size() + block.size());
    bytes += block;
  });
  return bytes;
}

std::string read_file(const fs::path& path) {
  return read_at_most(open_for_reading(path), path, kMaxFileBytes);
}

std::string read_if_there(const fs::path& path) {
  try {
    return std::string(trim(read_file(path)));
  } catch (const InputError&) {
    return "";
  }
}

std::string read_text_file(const fs::path& path) {
  std::string bytes = read_file(path);
  using std::string_view_literals::operator""sv;
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) {
    throw InputError("{}: the file is UTF-32; save it again as UTF-8", path.string());
  }
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return utf16_to_utf8(bytes, path);
  return bytes.erase(0, bytes.size() - without_byte_order_mark(bytes).size());
}

void write_all(const Descriptor& file, std::string_view bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t size = ::write(file.get(), bytes.data(), bytes.size());
    if (size >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(size));
    } else if (errno != EINTR) {
      fail_to_write(path);
    }
  }
}

fs::path staging_path(const fs::path& path) {
  return path.parent_path() / ("." + path.filename().string() + ".partial");
}

void write_file_atomically(const fs::path& path, std::string_view bytes) {
  const fs::path staged = staging_path(path);
  ::unlink(staged.c_str());  // in a stranger's folder, it could be a link to any file of the writer's
  try {
    const Descriptor file = open_for_writing(staged, O_TRUNC | O_NOFOLLOW);
    write_all(file, bytes, path);
    if (::fsync(file.get()) != 0 || ::rename(staged.c_str(), path.c_str()) != 0) fail_to_write(path);
  } catch (const EnvironmentError&) {
    ::unlink(staged.c_str());
    throw;
  }
}

void make_folders(const fs::path& path) {
  std::error_code error;
  if (!path.empty()) fs::create_directories(path, error);
  if (error) throw EnvironmentError("cannot make the folder {}: {}", path.string(), error.message());
}

bool stays_inside_folder(std::string_view relative_path) {
  const fs::path path(relative_path);
  return !path.empty() && path.is_relative() && relative_path.find('\0') == std::string_view::npos &&
         std::ranges::none_of(path, [](const fs::path& part) { return part == ".."; });
}

fs::path executable_path() {
#ifdef __APPLE__
  std::array<char, 4096> path{};
  auto size = static_cast<std::uint32_t>(path.size());
  _NSGetExecutablePath(path.data(), &size);
  return fs::canonical(path.data());
#else
  return fs::read_symlink("/proc/self/exe");
#endif
}

}  // namespace assay
