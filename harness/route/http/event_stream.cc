#include "harness/route/http/event_stream.h"

#include <utility>

#include "harness/base/strings.h"

namespace assay {

std::vector<StreamEvent> EventStream::feed(std::string_view bytes) {
  std::vector<StreamEvent> events;
  while (!bytes.empty()) {
    if (std::exchange(after_carriage_return_, false) && bytes.starts_with('\n')) bytes.remove_prefix(1);
    const std::size_t end = bytes.find_first_of("\r\n");
    line_.append(bytes.substr(0, end));
    if (end == std::string_view::npos) break;
    after_carriage_return_ = bytes[end] == '\r';
    bytes.remove_prefix(end + 1);
    take_line(line_, events);
    line_.clear();
  }
  return events;
}

void EventStream::take_line(std::string_view line, std::vector<StreamEvent>& events) {
  if (std::exchange(at_first_line_, false)) line = without_byte_order_mark(line);
  if (line.empty()) {
    StreamEvent event = std::exchange(event_, {});
    if (event.data.empty()) return;
    event.data.pop_back();
    events.push_back(std::move(event));
    return;
  }
  const std::size_t colon = line.find(':');
  const std::string_view field = line.substr(0, colon);  // empty in a comment
  std::string_view value = colon == std::string_view::npos ? "" : line.substr(colon + 1);
  if (value.starts_with(' ')) value.remove_prefix(1);
  if (field == "data") event_.data.append(value).push_back('\n');
  if (field == "event") event_.type = value;
}

}  // namespace assay
