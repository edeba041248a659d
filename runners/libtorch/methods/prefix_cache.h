// Keeps the state of prompts' shared beginnings between requests.
#pragma once

#include <cstdint>
#include <list>
#include <span>

#include "harness/protocol/tokens.h"
#include "runners/libtorch/models/cache.h"
#include "runners/libtorch/models/decoder.h"

namespace assay::libtorch {

// Serves one decoder. A prefix is always computed in passes of its own, so a hit gives the same bits as a
// miss.
class PrefixCache {
 public:
  // The least recently used prefixes go when more than `most_bytes` are held; the newest always stays.
  explicit PrefixCache(std::int64_t most_bytes) : most_bytes_(most_bytes) {}

  // The state after exactly `prefix`, valid until the next call. Methods work on a fork of it.
  const Cache& state_after(const Decoder& decoder, std::span<const TokenId> prefix);

 private:
  struct Entry {
    TokenIds prefix;
    Cache state;
  };

  std::int64_t bytes() const;

  std::int64_t most_bytes_;
  std::list<Entry> entries_;  // most recently used first
};

}  // namespace assay::libtorch
