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
#include "harness/base/limits.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

// False at the end. Unlike read_file, this gives way to Ctrl-C.
bool read_more(std::string& bytes) {
  std::array<char, 65536> block{};
  while (true) {
    throw_if_interrupted();
    const ssize_t size = ::read(STDIN_FILENO, block.data(), block.size());
    if (size >= 0) {
      bytes.append(block.data(), static_cast<std::size_t>(size));
      return size > 0;
    }
    if (errno != EINTR) throw EnvironmentError("cannot read standard input: {}", system_error_text());
  }
}

std::string read_stream() {
  std::string bytes;
  while (bytes.size() <= kMaxPromptBytes) {
    if (!read_more(bytes)) return std::string(without_byte_order_mark(bytes));
  }
  throw InputError("standard input holds over {}; decide answers one text, or with --lines one on each line",
                   size_text(kMaxPromptBytes));
}

// A whole file that a person saved, which may be UTF-16.
bool input_is_a_small_file() {
  struct stat status{};
  return ::fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode) &&
         std::cmp_less_equal(status.st_size, kMaxPromptBytes) && ::lseek(STDIN_FILENO, 0, SEEK_CUR) == 0;
}

std::string read_standard_input(Observer& observer) {
  if (::isatty(STDIN_FILENO) != 0) observer.status("type the text, then Ctrl-D on a line of its own");
  std::string text = input_is_a_small_file() ? read_text_file("/dev/stdin") : read_stream();
  // As a shell does, so that `echo TEXT |` gives the prompt that TEXT gives.
  text.erase(text.find_last_not_of("\r\n") + 1);
  return text;
}

void require_utf8(const std::string& text) {
  // The writer replaces whatever is not UTF-8.
  if (Json::parse(dump_compact(text)).get<std::string>() != text)
    throw InputError("the text is not UTF-8; convert it, as with: iconv -f WINDOWS-1252 -t UTF-8");
}

}  // namespace

std::string read_typed_text(const std::optional<std::string>& argument, Observer& observer) {
  std::string text = argument && *argument != "-" ? *argument : read_standard_input(observer);
  if (trim(text).empty()) throw InputError("the text is empty; give it as an argument or on standard input");
  require_utf8(text);
  return text;
}

std::optional<std::string> InputLines::next() {
  std::string line;
  bool has_more = true;
  while (has_more && pending_.find('\n') == kNowhere) {
    if (line.size() <= kMaxPromptBytes) line += pending_;
    pending_.clear();
    has_more = read_more(pending_);
  }
  if (!has_more && line.empty()) return std::nullopt;
  const std::size_t end = pending_.find('\n');
  line += pending_.substr(0, end);
  pending_.erase(0, end + 1);
  return line;
}

std::string text_in_line(const std::string& line) {
  if (line.size() > kMaxPromptBytes) throw InputError("the line holds over {}", size_text(kMaxPromptBytes));
  std::string text(trim(without_byte_order_mark(line)));
  const Json object = try_parse_json(text).value_or(Json());
  if (object.size() == 1 && json_member(object, "text").is_string()) text = object["text"].get<std::string>();
  if (trim(text).empty()) throw InputError("the text is empty");
  require_utf8(text);
  return text;
}

}  // namespace assay
