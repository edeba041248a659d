#include "harness/render/table.h"

#include <gtest/gtest.h>

namespace assay {
namespace {

TEST(Table, AlignsWideCharacters) {
  EXPECT_EQ(to_terminal({{{"city"}, {"n", true}}, {{"부산시", "1"}, {"Köln", "10×"}}}),
            "city      n\n부산시    1\nKöln    10×\n");
}

TEST(Table, PassesNoEscapeCodeToTheTerminal) {
  EXPECT_EQ(printable("a\x1b[2J\n\xC2\x9B é"), "a\\u001b[2J\\n\\u009b é");
}

}  // namespace
}  // namespace assay
