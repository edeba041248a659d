// The files that come with assay.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace assay {

// The folder that holds suites/ and manifests/: $ASSAY_HOME, else the nearest such folder above the program.
std::optional<std::filesystem::path> assay_home();

// `suite` itself if it is a file, else the shipped suite of that name. Throws InputError if it is neither.
std::filesystem::path find_suite(const std::string& suite);

// Whether `file` is one of the shipped suites, however it was named.
bool is_shipped_suite(const std::filesystem::path& file);

// The file `route` of `folder`; or, if there is none, the shipped route of that name.
std::filesystem::path find_route(const std::filesystem::path& route,
                                 const std::filesystem::path& folder = {});

}  // namespace assay
