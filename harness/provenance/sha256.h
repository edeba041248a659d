// SHA-256 as 64 lower-case hexadecimal digits.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "harness/base/json.h"

struct evp_md_ctx_st;  // NOLINT(readability-identifier-naming): OpenSSL's

namespace assay {

struct FileDigest {
  std::uint64_t size_bytes = 0;
  std::string sha256;

  bool operator==(const FileDigest&) const = default;
};
ASSAY_JSON_STRUCT(FileDigest, size_bytes, sha256)

// By path within a folder.
using FileDigests = std::map<std::string, FileDigest>;

std::string sha256(std::string_view bytes);

// The same for bytes that come in pieces.
class Sha256 {
 public:
  Sha256();
  void add(std::string_view bytes);
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

// Throws InputError if the file cannot be read.
FileDigest digest_file(const std::filesystem::path& path);

}  // namespace assay
