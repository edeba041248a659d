// Turns Ctrl-C into an exception at a safe point, so that destructors stop children and rows stay whole.
#pragma once

#include <chrono>

namespace assay {

// Catches SIGINT, SIGTERM and SIGHUP, and turns SIGPIPE and SIGXFSZ into write errors. A third signal
// ends the process at once.
void catch_interrupts();

bool interrupted();

// Throws EnvironmentError once a signal has come. Every wait and long loop calls this.
void throw_if_interrupted();

// Throws EnvironmentError when the user interrupts.
void sleep_unless_interrupted(std::chrono::duration<double> duration);

}  // namespace assay
