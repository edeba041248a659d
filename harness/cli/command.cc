#include "harness/cli/command.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "harness/base/files.h"
#include "harness/render/printable.h"

namespace assay {

void require_root(const Invocation& invocation) {
  if (std::error_code error; !fs::is_directory(invocation.root, error)) {
    throw InputError("--root: there is no folder {}", invocation.root.string());
  }
}

RouteSpec route_in(const std::optional<std::string>& file) {
  return file ? read_route_file(*file) : RouteSpec();
}

void print(std::string_view text) {
  // JSON may hold 8-bit controls and overrides as they are; it reads these escapes as the same characters.
  const std::string safe = printable_lines(text);
  const bool written =
      std::fwrite(safe.data(), 1, safe.size(), stdout) == safe.size() && std::fflush(stdout) == 0;
  // A reader such as `head` may leave early.
  if (!written && errno != EPIPE) throw EnvironmentError("cannot write the results: {}", system_error_text());
}

}  // namespace assay
