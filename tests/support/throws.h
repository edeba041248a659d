#pragma once

#include <gmock/gmock.h>

#include <string>

namespace assay {

// For EXPECT_THAT on a lambda: it throws `Error`, with every one of `parts` in the message.
template <typename Error, typename... Parts>
auto throws(const Parts&... parts) {
  return testing::ThrowsMessage<Error>(testing::AllOf(testing::HasSubstr(std::string(parts))...));
}

}  // namespace assay
