#include "harness/measure/typed_text.h"

#include <sys/stat.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <utility>
#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/interrupt.h"
#include "harness/base/json.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

// Far past any model's context; it ends an input that never does.
constexpr std::size_t kMostTextBytes = std::size_t{16} << 20U;

// Unlike read_file, this gives way to Ctrl-C.
std::string read_stream() {
  std::string bytes;
  std::array<char, 65536> block{};
  while (bytes.size() <= kMostTextBytes) {
    throw_if_interrupted();
    const ssize_t size = ::read(STDIN_FILENO, block.data(), block.size());
    if (size == 0) return std::string(without_byte_order_mark(bytes));
    if (size > 0) {
      bytes.append(block.data(), static_cast<std::size_t>(size));
    } else if (errno != EINTR) {
      throw InputError("cannot read standard input: {}", system_error_text());
    }
  }
  throw InputError("standard input holds over {} MiB; decide answers one text", kMostTextBytes >> 20U);
}

// A whole file that a person saved, which may be UTF-16.
bool input_is_a_small_file() {
  struct stat status{};
  return ::fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode) &&
         std::cmp_less_equal(status.st_size, kMostTextBytes) && ::lseek(STDIN_FILENO, 0, SEEK_CUR) == 0;
}

std::string read_standard_input(Observer& observer) {
  if (::isatty(STDIN_FILENO) != 0) observer.status("type the text, then Ctrl-D on a line of its own");
  std::string text = input_is_a_small_file() ? read_text_file("/dev/stdin") : read_stream();
  // As a shell does, so that `echo TEXT |` gives the prompt that TEXT gives.
  text.erase(text.find_last_not_of("\r\n") + 1);
  return text;
}

}  // namespace

std::string read_typed_text(const std::optional<std::string>& argument, Observer& observer) {
  std::string text = argument && *argument != "-" ? *argument : read_standard_input(observer);
  if (trim(text).empty()) throw InputError("the text is empty; give it as an argument or on standard input");
  // The writer replaces whatever is not UTF-8.
  if (Json::parse(dump_compact(text)).get<std::string>() != text) {
    throw InputError("the text is not UTF-8; convert it, as with: iconv -f WINDOWS-1252 -t UTF-8");
  }
  return text;
}

}  // namespace assay
