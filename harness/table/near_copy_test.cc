#include "harness/table/near_copy.h"

#include <gtest/gtest.h>

#include <set>
#include <vector>

namespace assay {
namespace {

TEST(NearCopy, IsEqualWithoutCaseSpacingPunctuationAndMailPrefixes) {
  const std::vector<std::vector<std::string_view>> groups = {
      {"My parcel isn't here", "my parcel isn\u2019t here.", "RE: My parcel isnt here!!",
       " Fw : re:MY\u00A0PARCEL\r\nISN'T HERE\u2026", "- RE\uFF1A\u201CMy par\u00ADcel isn't here\u201D"},
      {"¿Dónde está?", "DO\u0301NDE ESTA\u0301"},
      {"Die Straße", "DIE STRASSE"},
      {"Где посылка?", "«ГДЕ — ПОСЫЛКА»"},
      {"οδός μας", "ΟΔΌΣΜΑΣ"},
      {"İade alındı", "iade ALINDI"},
      {"包裹还没到。", "「包裹\u3000还没到」！"},
      {"पार्सल नहीं आया।", "पार्सल नहीं आया"},
      {"👍", "👍!", "RE: 👍"},
      {"???", "? ? ?", "FW: ???"},
  };
  for (const auto& group : groups) {
    for (const std::string_view text : group) EXPECT_EQ(near_copy_key(text), near_copy_key(group[0])) << text;
  }
}

TEST(NearCopy, IsNothingFuzzier) {
  std::set<std::string> keys;
  for (const std::string_view text :
       {"fund",   "refund",  "re fund it", "fund it", "fund RE: it", "AW: fund", "funds", "fünd", "fund 1",
        "fund 2", "fund $1", "fund €1",    "fund 👍", "fund 👎",     "👍",       "👎",    ":)",   ":(",
        "???",    "。",      "",           "包裹",    "包",          "कल",       "काल",   "\xFF", "\xFE"}) {
    EXPECT_TRUE(keys.insert(near_copy_key(text)).second) << text;
  }
}

}  // namespace
}  // namespace assay
