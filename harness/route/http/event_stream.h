// Server-sent events (text/event-stream), as the HTML standard defines them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay {

struct StreamEvent {
  std::string type;  // empty unless the server names one
  std::string data;

  bool operator==(const StreamEvent&) const = default;
};

// Takes a stream in pieces that may end anywhere. It holds no more than it was fed; the caller bounds that.
class EventStream {
 public:
  // The events that `bytes` completes.
  std::vector<StreamEvent> feed(std::string_view bytes);

  // At the end: the last event, from a server that left out the blank line after it.
  std::vector<StreamEvent> finish() { return feed("\n\n"); }

 private:
  void take_line(std::string_view line, std::vector<StreamEvent>& events);

  std::string line_;
  StreamEvent event_;
  bool after_carriage_return_ = false;
  bool at_first_line_ = true;
};

}  // namespace assay
