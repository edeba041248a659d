// Spreads work over LibTorch's own OpenMP threads. A second pool would compete with them while they spin.
#pragma once

#include <cstdint>

namespace assay::libtorch::cpu {

// False in a build without OpenMP, where tasks run one after another.
bool has_threads();

int thread_count();

inline std::int64_t pieces_of(std::int64_t count, std::int64_t piece) { return (count + piece - 1) / piece; }

void run_tasks(std::int64_t count, void (*run)(const void* context, std::int64_t task), const void* context);

// Calls `task` once with each number below `count`, and allocates nothing. It must not throw.
template <typename Task>
void run_tasks(std::int64_t count, const Task& task) {
  run_tasks(
      count, [](const void* context, std::int64_t index) { (*static_cast<const Task*>(context))(index); },
      &task);
}

// The same for rows, each too little work for a task of its own.
template <typename Task>
void for_each_row(std::int64_t rows, const Task& task) {
  constexpr std::int64_t kRowsPerTask = 16;
  run_tasks(pieces_of(rows, kRowsPerTask), [&](std::int64_t index) {
    for (std::int64_t row = index * kRowsPerTask; row < rows && row < (index + 1) * kRowsPerTask; ++row) {
      task(row);
    }
  });
}

}  // namespace assay::libtorch::cpu
