// Reading and writing whole files. A file that cannot be read is an InputError; one that cannot be
// written is an EnvironmentError.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace assay {

namespace fs = std::filesystem;

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

// The system's words for the current `errno`.
std::string system_error_text();
[[noreturn]] void fail_to_read(const fs::path& path, std::string_view cause = system_error_text());
[[noreturn]] void fail_to_write(const fs::path& path, std::string_view cause = system_error_text());

Descriptor open_for_reading(const fs::path& path);

// `flags` are added to O_WRONLY | O_CREAT | O_CLOEXEC.
Descriptor open_for_writing(const fs::path& path, int flags);

// `kind` is LOCK_EX or LOCK_SH. False only if another process holds it: some file systems have no locks.
bool try_lock(const Descriptor& file, int kind);

// Passes the rest of the file to `take`, a piece at a time. `path` names it in messages.
void read_blocks(const Descriptor& file, const fs::path& path,
                 const std::function<void(std::string_view)>& take);

// A regular file of over `most_bytes` is refused unread. Any other kind is read up to kMaxStreamBytes.
std::string read_at_most(const Descriptor& file, const fs::path& path, std::size_t most_bytes);

// The file's bytes as they are.
std::string read_file(const fs::path& path);

// A record that the system or an installer keeps, trimmed; empty if it cannot be read.
std::string read_if_there(const fs::path& path);

// A file that a person saved, as UTF-8 without a byte-order mark. UTF-16 is converted.
std::string read_text_file(const fs::path& path);

// `path` names the descriptor in messages.
void write_all(const Descriptor& file, std::string_view bytes, const fs::path& path);

// Readers see the old file or the whole new one, also after a crash.
void write_file_atomically(const fs::path& path, std::string_view bytes);

// Where write_file_atomically stages `path`; a killed process can leave this file behind.
fs::path staging_path(const fs::path& path);

void make_folders(const fs::path& path);

// True for a relative path with no ".." in it, which stays inside any folder that it is joined to.
bool stays_inside_folder(std::string_view relative_path);

// The running program's file.
fs::path executable_path();

}  // namespace assay
