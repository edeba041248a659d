// A number never travels without its interval, its count and what must be read beside it.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

inline double fraction_of(std::size_t part, std::size_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

enum class Caveat : char {
  kTokenLimit,
  kFailures,
  kRetries,
  kCacheHits,
  kUnevenCache,
  kOtherHardware,
  kSeparateRuns
};

struct CaveatSpec {
  Caveat caveat;
  std::string_view code;
  std::string_view meaning;
};

// Summaries and tables store these words.
inline constexpr std::array kCaveats = {
    CaveatSpec{
        Caveat::kTokenLimit, "token-limit",
        "answers were cut at the token limit, so their time is that of the limit and not of an answer"},
    CaveatSpec{
        Caveat::kFailures, "failures",
        "failed requests have no latency, and a ratio is over the cases that were timed on both sides"},
    CaveatSpec{Caveat::kRetries, "retries",
               "requests were sent again; a latency is that of the attempt that answered, without the waits"},
    CaveatSpec{Caveat::kCacheHits, "cache-hits",
               "the server read prompts from its cache in a run that asked for none, which saved it time"},
    CaveatSpec{Caveat::kUnevenCache, "uneven-cache",
               "vLLM skips its prefix cache when it scores, so --prefix-cache sped up only generation"},
    CaveatSpec{Caveat::kOtherHardware, "other-hardware",
               "the runs were on different hardware, so the ratio says nothing of a route or a method"},
    CaveatSpec{Caveat::kSeparateRuns, "separate-runs",
               "the sides were measured in separate runs, and an interval leaves out run-to-run variation"},
};

class Caveats {
 public:
  void add(Caveat caveat, bool applies = true) {
    if (applies) bits_.set(static_cast<std::size_t>(caveat));
  }
  void add(const Caveats& more) { bits_ |= more.bits_; }
  bool has(Caveat caveat) const { return bits_.test(static_cast<std::size_t>(caveat)); }
  bool empty() const { return bits_.none(); }

  // Both in the order of kCaveats. An explanation is "code: meaning".
  std::vector<std::string> codes() const;
  std::vector<std::string> explanations() const;

 private:
  std::bitset<kCaveats.size()> bits_;
};

struct Figure {
  std::optional<double> value;
  // The 95% interval. The two come together, and enclose `value`.
  std::optional<double> low;
  std::optional<double> high;
  std::size_t count = 0;  // of the rows behind it; for a paired figure, of the cases
  Caveats caveats;
  std::string reason;  // why there is no interval, or no value; otherwise empty
};

// The same estimate with its two sides exchanged, by a function that falls.
Figure mirrored(Figure estimate, double (*mirror)(double));

}  // namespace assay
