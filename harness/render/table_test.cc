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

TEST(Table, MarkdownKeepsItsShapeWhateverACellHolds) {
  EXPECT_EQ(to_markdown({{{"text"}, {"n", true}}, {{"a|b\\|\n<b>&", "1"}}}),
            "| text | n |\n| --- | ---: |\n| a\\|b\\\\\\|\\\\n&lt;b&gt;&amp; | 1 |\n");
}

TEST(Table, MarkdownStartsNoLinkImageOrEmphasis) {
  EXPECT_EQ(markdown_text("![x](http://a) www.a `b` *c* _d_ max_new_tokens"),
            R"(!\[x\](http\://a) www\.a \`b\` \*c\* \_d\_ max_new_tokens)");
}

TEST(Table, CsvHoldsNoLiveFormula) {
  EXPECT_EQ(to_csv({{{"text"}, {"n", true}}, {{"=1+1", "-1.5"}, {" @a", "-1+A1"}, {"say \"a\", b\n", ""}}}),
            "text,n\n'=1+1,-1.5\n' @a,'-1+A1\n\"say \"\"a\"\", b\\n\",\n");
}

}  // namespace
}  // namespace assay
