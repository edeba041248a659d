// The ways to get an answer. docs/methods.md defines them, and measure/methods.cc carries them out.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

// What a row holds beside its text, by which the audit holds it to that text.
enum class Evidence : char { kTokens, kScores, kTextAlone };

struct MethodSpec {
  std::string_view name;
  Evidence evidence = Evidence::kTokens;
  bool needs_model = true;
  bool needs_pool = false;      // to learn from
  bool needs_runner = false;    // no server's API can do it
  bool under_grammar = false;   // its tokens are held to the schema
  bool gives_bounds = false;    // some of its scores may be only upper bounds
  bool is_dispensable = false;  // a suite that lists it still runs on a route that lacks it
};

inline constexpr std::string_view kBaseline = "baseline";
inline constexpr std::string_view kConstrained = "constrained";
inline constexpr std::string_view kGrammar = "grammar";
inline constexpr std::string_view kSearch = "search";
inline constexpr std::string_view kWords = "words";  // the control

inline constexpr auto kMethods = std::to_array<MethodSpec>({
    {.name = kBaseline},
    {.name = kConstrained, .evidence = Evidence::kScores},
    {.name = "forked", .evidence = Evidence::kScores, .needs_runner = true},
    {.name = kGrammar, .under_grammar = true, .is_dispensable = true},
    {.name = kSearch,
     .evidence = Evidence::kScores,
     .needs_runner = true,
     .gives_bounds = true,
     .is_dispensable = true},
    {.name = kWords, .evidence = Evidence::kScores, .needs_model = false, .needs_pool = true},
});

// A name that only a damaged row can hold is taken for a method that generates.
inline MethodSpec spec_of(std::string_view method) {
  const auto* found = std::ranges::find(kMethods, method, &MethodSpec::name);
  return found == kMethods.end() ? MethodSpec{.name = method} : *found;
}

inline bool is_scoring(std::string_view method) { return spec_of(method).evidence == Evidence::kScores; }
inline bool needs_model(std::string_view method) { return spec_of(method).needs_model; }
inline bool needs_pool(std::string_view method) { return spec_of(method).needs_pool; }
inline bool is_under_grammar(std::string_view method) { return spec_of(method).under_grammar; }

// A server's grammar starts at the answer's first character, and cannot be told of a prefill.
inline bool takes_prefill(std::string_view method, bool on_server) {
  return !on_server || !is_under_grammar(method);
}

inline std::vector<std::string> method_names() {
  std::vector<std::string> names(kMethods.size());
  std::ranges::transform(kMethods, names.begin(), &MethodSpec::name);
  return names;
}

}  // namespace assay
