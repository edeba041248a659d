#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <iostream>

namespace assay {

// Runs the rest of a test in a new process, for what cannot be undone: an interrupt, a resource limit, a
// variable. Call it once, first; `body` makes its own folders and servers.
inline void in_own_process(const std::function<void()>& body) {
  const auto run_and_exit = [&] {
    body();
    const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int part = 0; part < result.total_part_count(); ++part) std::cerr << result.GetTestPartResult(part);
    std::_Exit(result.Failed() ? 1 : 0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run_and_exit(), testing::ExitedWithCode(0), "");
}

}  // namespace assay
