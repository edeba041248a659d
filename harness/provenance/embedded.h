// What the build knew, as plain text. cmake/EmbedProvenance.cmake writes the definition, which changes with
// every edit to the source; this header includes nothing, so that it compiles in an instant.
#pragma once

namespace assay {

struct Embedded {
  const char* commit;  // empty outside a git checkout
  bool differs_from_commit;
  const char* source_hashes;  // lines of "SHA256 PATH"
  const char* packages;       // lines of "KIND NAME VERSION BUILD"; a crate's build is empty
  const char* compiler;
  const char* flags;
};

extern const Embedded kEmbedded;

}  // namespace assay
