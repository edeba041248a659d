#include "harness/provenance/sha256.h"

#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/interrupt.h"

namespace assay {

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  static EVP_MD* const kAlgorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  if (EVP_DigestInit_ex(context_.get(), kAlgorithm, nullptr) != 1) {
    throw EnvironmentError("OpenSSL cannot compute SHA-256");
  }
}

void Sha256::add(std::string_view bytes) { EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()); }

std::string Sha256::finish() {
  std::array<unsigned char, 32> digest{};
  EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  text.reserve(2 * digest.size());
  for (const unsigned char byte : digest) text.append({kDigits[byte / 16], kDigits[byte % 16]});
  return text;
}

std::string sha256(std::string_view bytes) {
  Sha256 hasher;
  hasher.add(bytes);
  return hasher.finish();
}

FileDigest digest_file(const fs::path& path) {
  const Descriptor file = open_for_reading(path);
  Sha256 hasher;
  std::uint64_t total = 0;
  std::vector<char> block(std::size_t{128} << 10U);
  while (true) {
    throw_if_interrupted();
    const ssize_t size = ::read(file.get(), block.data(), block.size());
    if (size == 0) return {total, hasher.finish()};
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) fail_to_read(path);
    hasher.add({block.data(), static_cast<std::size_t>(size)});
    total += static_cast<std::uint64_t>(size);
  }
}

}  // namespace assay
