#include <iostream>

#include "harness/base/errors.h"
#include "harness/base/interrupt.h"
#include "harness/cli/commands.h"
#include "harness/render/printable.h"

namespace assay {
namespace {

ExitCode run_program(std::span<char*> argv) {
  try {
    catch_interrupts();
    return dispatch(kCommands, argv);
  } catch (const std::exception& error) {
    std::cerr << "assay: " << printable_lines(error.what()) << '\n';
    return exit_code_of(error);
  }
}

}  // namespace
}  // namespace assay

int main(int argc, char** argv) {
  return static_cast<int>(assay::run_program({argv, static_cast<std::size_t>(argc)}));
}
