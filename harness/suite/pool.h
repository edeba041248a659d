// A suite's pool: labelled rows that are never cases. `words` learns from it, and the nearest examples are
// its.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/observer.h"
#include "harness/suite/suite.h"
#include "harness/suite/table_options.h"

namespace assay {

struct PoolSource {
  std::filesystem::path file;         // empty if the suite lists the rows itself
  std::optional<TableOptions> table;  // absent if the file may hold cases as a suite writes them
  std::vector<Example> listed;
  std::vector<std::size_t> left_out;  // the numbers of rows that it is to lack, whatever the cases
};

struct PoolRow {
  std::size_t number = 0;  // in its file, as messages count
  Example example;
};

class PoolSearch;

struct Pool {
  std::string sha256;       // of the rows that are left
  std::string file_sha256;  // empty for listed rows
  // With these two, the file alone gives the rows again.
  Json table;  // the options that it was read with, or null
  std::vector<std::size_t>
      left_out;  // ascending: the numbers of the labelled rows that are cases or near copies
  std::size_t size = 0;
  std::vector<PoolRow> rows;  // ascending by number
  bool is_whole = false;      // otherwise they are only those that a run or a frozen suite showed
  std::shared_ptr<const PoolSearch> search;  // with a whole pool, where the suite asks for nearest examples
};

// Whether its methods, or its prompts, could use one.
bool wants_pool(const Suite& suite);

// Of a run's suite: whether measuring it again as it was takes the whole pool.
inline bool needs_its_pool(const Suite& suite) { return suite.pool && !suite.frozen && wants_pool(suite); }

// Reads the pool, without the near copies of any case: so it comes before the cases are narrowed. Does
// nothing unless the suite wants a pool and names its source. Throws InputError for a bad or an empty one.
void read_pool(Suite& suite, Observer& observer);

// Puts its nearest rows into each case, for the record.
void note_nearest_rows(Suite& suite);

// The prompt's turns, without media: the examples, and after them the nearest rows.
std::vector<Turn> turns_of(const Suite& suite, const Case& item);

// The numbers of the case's own nearest rows.
std::vector<std::size_t> nearest_numbers(const Suite& suite, const Case& item);

}  // namespace assay
