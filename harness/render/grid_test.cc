#include "harness/render/grid.h"

#include <gtest/gtest.h>

namespace assay {
namespace {

TEST(Grid, AlignsWideCharacters) {
  EXPECT_EQ(to_terminal({{{"city"}, {"n", true}}, {{"부산시", "1"}, {"Köln", "10×"}}}),
            "city      n\n부산시    1\nKöln    10×\n");
}

TEST(Grid, PassesNoEscapeCodeToTheTerminal) {
  EXPECT_EQ(printable("a\x1b[2J\n\xC2\x9B é"), "a\\u001b[2J\\n\\u009b é");
}

TEST(Grid, PassesNoOverrideOrStrayByteToTheTerminal) {
  // NOLINTNEXTLINE(misc-misleading-bidirectional)
  EXPECT_EQ(printable("\xE2\x80\xAEx \xE2\x81\xA6y \xE2\x80\xA8"), R"(\u202ex \u2066y \u2028)");
  EXPECT_EQ(printable("\x9B[2J \xC0\x9B \xE2\x80"), R"(\x9b[2J \xc0\x9b \xe2\x80)");
  EXPECT_EQ(printable("שלום 👩‍🔬 “x”"), "שלום 👩‍🔬 “x”");
}

TEST(Grid, CsvHoldsNoFormulaBehindASemicolonOrInFullWidth) {
  EXPECT_EQ(to_csv({{{"a"}, {"b"}}, {{"x;=1+1; y", "＝1"}}}), "a,b\n\"x;'=1+1; y\",'＝1\n");
}

TEST(Grid, MarkdownKeepsItsShapeWhateverACellHolds) {
  EXPECT_EQ(to_markdown({{{"text"}, {"n", true}}, {{"a|b\\|\n<b>&", "1"}}}),
            "| text | n |\n| --- | ---: |\n| a\\|b\\\\\\|\\\\n&lt;b&gt;&amp; | 1 |\n");
}

TEST(Grid, MarkdownStartsNoLinkImageOrEmphasis) {
  EXPECT_EQ(markdown_text("![x](http://a) www.a `b` *c* _d_ max_new_tokens"),
            R"(!\[x\](http\://a) www\.a \`b\` \*c\* \_d\_ max_new_tokens)");
}

TEST(Grid, CsvHoldsNoLiveFormula) {
  EXPECT_EQ(to_csv({{{"text"}, {"n", true}}, {{"=1+1", "-1.5"}, {" @a", "-1+A1"}, {"say \"a\", b\n", ""}}}),
            "text,n\n'=1+1,-1.5\n' @a,'-1+A1\n\"say \"\"a\"\", b\\n\",\n");
}

}  // namespace
}  // namespace assay
