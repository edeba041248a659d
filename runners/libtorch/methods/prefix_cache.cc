#include "runners/libtorch/methods/prefix_cache.h"

#include <algorithm>
#include <utility>

namespace assay::libtorch {

const Cache& PrefixCache::state_after(const Decoder& decoder, std::span<const TokenId> prefix) {
  const auto found = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return std::ranges::equal(entry.prefix, prefix); });
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
  } else {
    Cache state = decoder.empty_cache(std::ssize(prefix));
    decoder.extend({prefix}, state);
    entries_.push_front({TokenIds(prefix.begin(), prefix.end()), std::move(state)});
    while (entries_.size() > 1 && bytes() > most_bytes_) entries_.pop_back();
  }
  return entries_.front().state;
}

std::int64_t PrefixCache::bytes() const {
  std::int64_t total = 0;
  for (const Entry& entry : entries_) total += entry.state.length() * entry.state.bytes_per_slot();
  return total;
}

}  // namespace assay::libtorch
