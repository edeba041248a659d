#pragma once

#include <algorithm>
#include <functional>
#include <future>
#include <thread>
#include <vector>

namespace assay {

// Calls `work` with each index below `count`, on several cores if each gets `least_share` of them. Of several
// exceptions, that of the lowest index is thrown.
inline void in_parallel(std::size_t count, std::size_t least_share,
                        const std::function<void(std::size_t)>& work) {
  const std::size_t parts = std::clamp<std::size_t>(count / least_share, 1,
                                                    std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
  const auto do_part = [&](std::size_t part) {
    for (std::size_t i = count * part / parts; i < count * (part + 1) / parts; ++i) work(i);
  };
  std::vector<std::future<void>> others;
  others.reserve(parts - 1);
  for (std::size_t part = 1; part < parts; ++part) others.push_back(std::async(do_part, part));
  do_part(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace assay
