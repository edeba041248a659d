// The suite file, which docs/suite-file.md describes.
#pragma once

#include <filesystem>
#include <string>

#include "harness/base/json.h"
#include "harness/suite/suite.h"

namespace assay {

inline constexpr int kSuiteFormatVersion = 1;

// Every failure is an InputError that names the file and the place in it. Schemas are not judged here.
// The file may be gzip. With a "generator", the suite has no cases until generate_cases is called.
Suite read_suite_file(const std::filesystem::path& file);
std::string read_suite_text(const std::filesystem::path& file);

// A suite that holds all its cases, as in a run folder. Opens no file; `origin` starts each message.
Suite read_inlined_suite(const Json& json, const std::string& origin);

// With the cases inlined and the defaults filled in. Either reader gives the same suite back.
Json suite_to_json(const Suite& suite);

// The same as a file: indented, but with a case's ids on one line.
std::string suite_to_text(const Suite& suite);

// SHA-256 of what is asked and expected. How the model is run, and how often, does not change it.
std::string questions_sha256(const Suite& suite);

}  // namespace assay
