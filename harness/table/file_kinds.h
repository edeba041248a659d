// What a file of data is, by its first bytes and its name.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace assay {

enum class FileKind : char { kDelimited, kWorkbook, kJson, kParquet };

// The file's bytes, unpacked if it is gzip.
std::string read_data_file(const std::filesystem::path& file);

// In lower case, and from before any ".gz".
std::string data_extension(const std::filesystem::path& file);

// Throws an InputError that names any other kind that it knows.
FileKind kind_of_file(const std::filesystem::path& file, std::string_view bytes);

}  // namespace assay
