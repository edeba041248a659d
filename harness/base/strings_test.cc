#include "harness/base/strings.h"

#include <gmock/gmock.h>

namespace assay {
namespace {

using testing::ElementsAre;

TEST(Strings, EmptyPiecesAndBlankTextAreHandled) {
  EXPECT_THAT(split(",a,,b,", ','), ElementsAre("", "a", "", "b", ""));
  EXPECT_THAT(split("", ','), ElementsAre(""));
  EXPECT_EQ(trim(" \t a b\r\n"), "a b");
  EXPECT_EQ(trim(" \n"), "");
}

TEST(Strings, AReplacementIsNotSearchedAgain) {
  EXPECT_EQ(replace_all("aaa", "a", "aa"), "aaaaaa");
  EXPECT_EQ(replace_all("aaa", "aa", "b"), "ba");
  EXPECT_EQ(replace_all("abc", "", "x"), "abc");
}

TEST(Strings, NoCharacterIsCutInTwo) {
  EXPECT_EQ(count_characters("aé한😀"), 4U);
  EXPECT_EQ(abbreviate("aé한😀", 3), "aé한...");
  EXPECT_EQ(abbreviate("aé한😀", 4), "aé한😀");
  EXPECT_EQ(to_lower("ÉA[Z@"), "Éa[z@");
}

TEST(Strings, ASlugHasNoHyphenAtEitherEnd) {
  EXPECT_EQ(slug(" Intel(R) Xeon(R) @ 2.20GHz!"), "intel-r-xeon-r-2-20ghz");
  EXPECT_EQ(slug("../한"), "");
}

TEST(Strings, OnlyOneIsSingular) {
  EXPECT_EQ(counted(0, "case"), "0 cases");
  EXPECT_EQ(counted(1, "case"), "1 case");
}

TEST(Strings, OnlyANearWordIsSuggested) {
  const std::vector<std::string> known = {"id", "seed", "repeats", "repeat_penalty"};
  EXPECT_EQ(suggestion("Repeat", known), "; did you mean \"repeats\"?");
  EXPECT_EQ(suggestion("sede", known), "; did you mean \"seed\"?");
  EXPECT_EQ(suggestion("xy", known), "");
  EXPECT_EQ(suggestion_or_list("temperature", known),
            "; the known ones are id, seed, repeats, repeat_penalty");
  EXPECT_EQ(suggestion_or_list("x", {}), "");
}

}  // namespace
}  // namespace assay
