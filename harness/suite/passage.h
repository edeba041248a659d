// The text of a generated case. Published runs depend on its words and on the order of its draws.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/random.h"

namespace assay {

// One before the fact and one after it.
inline constexpr std::size_t kFewestFillerSentences = 2;

std::vector<std::string> passage_tasks();

struct Problem {
  std::string fact;
  std::string question;
  std::string answer;
};

// A fact in the middle of filler, and then a question about it. The fact is drawn first, so the amount of
// filler never changes it.
class Passage {
 public:
  // `task` is one of passage_tasks().
  Passage(std::string_view task, std::uint64_t seed);

  const std::string& answer() const { return problem_.answer; }

  // A sentence of the endless filler, good until the next call. None holds a number or any Korean.
  const std::string& filler(std::size_t index);

  // With the first `sentences` of the filler, which go before and after the fact by turns.
  std::string text(std::size_t sentences);

 private:
  Random random_;
  Problem problem_;
  std::vector<std::string> filler_;
};

}  // namespace assay
