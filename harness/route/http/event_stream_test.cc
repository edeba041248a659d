#include "harness/route/http/event_stream.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <iterator>

namespace assay {
namespace {

using testing::ElementsAre;

TEST(EventStream, GivesTheSameEventsWhereverTheStreamIsCut) {
  const std::string_view stream =
      "\xEF\xBB\xBF"
      "data: a\r\n: comment\r\ndata:  b\r\n\r\nid: 1\n\nevent: error\rdata:서울\r\rdata\ndata: last";
  for (std::size_t size = 1; size <= stream.size(); ++size) {
    EventStream parser;
    std::vector<StreamEvent> events;
    for (std::size_t at = 0; at < stream.size(); at += size) {
      std::ranges::copy(parser.feed(stream.substr(at, size)), std::back_inserter(events));
    }
    std::ranges::copy(parser.finish(), std::back_inserter(events));
    EXPECT_THAT(events, ElementsAre(StreamEvent{"", "a\n b"}, StreamEvent{"error", "서울"},
                                    StreamEvent{"", "\nlast"}));
  }
}

}  // namespace
}  // namespace assay
