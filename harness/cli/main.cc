#include <iostream>

#include "harness/base/errors.h"
#include "harness/base/interrupt.h"
#include "harness/cli/commands.h"
#include "harness/render/printable.h"

namespace assay {
namespace {

ExitCode report(const std::exception& error, ExitCode code) {
  std::cerr << "assay: " << printable_lines(error.what()) << '\n';
  return code;
}

ExitCode run_program(std::span<char*> argv) {
  try {
    catch_interrupts();
    return dispatch(kCommands, argv);
  } catch (const CheckFailed& error) {
    return report(error, ExitCode::kCheckFailed);
  } catch (const InputError& error) {
    return report(error, ExitCode::kBadInput);
  } catch (const std::exception& error) {
    return report(error, ExitCode::kEnvironment);
  }
}

}  // namespace
}  // namespace assay

int main(int argc, char** argv) {
  return static_cast<int>(assay::run_program({argv, static_cast<std::size_t>(argc)}));
}
