// FakeInference as a program, for routes that launch their server: fake-server PORT [REQUEST_TO_DIE_IN].
// It writes its process id to server.pid, and more to each output than a pipe holds. It also dies in any
// request of more than $FATAL_BYTES bytes, and serves the file props.json, if there is one, as /props.
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <string>

#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "tests/support/http/fake_inference.h"

int main(int count, char** arguments) {
  if (count < 2) return 2;
  assay::write_file_atomically("server.pid", std::to_string(::getpid()));
  const std::string chatter = std::string(200'000, '.') + '\n';
  std::cout << chatter << std::flush;
  std::cerr << chatter;

  int requests_left = count > 2 ? std::stoi(arguments[2]) : -1;
  const std::size_t fatal_bytes =
      std::stoul(assay::environment_variable("FATAL_BYTES").value_or("1000000000"));
  const auto die_in_time = [&](const assay::ServedRequest& request, assay::ServedReply& /*reply*/) {
    if (assay::is_probe(request) || (--requests_left != 0 && request.body.size() <= fatal_bytes)) return;
    std::cerr << "out of memory\n";
    std::_Exit(7);
  };
  assay::FakeInference::Pages pages;
  if (std::filesystem::exists("props.json")) pages["/props"] = assay::read_file("props.json");
  const assay::FakeInference fake(std::stoi(arguments[1]), die_in_time, pages);
  ::sleep(120);  // so that a failed test leaves nothing behind for long
}
