// Seeded choices among a table's rows. None depends on the order of the rows, and one row more or less
// changes few of the others'. Suites depend on keep_sample's: it can never change.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "harness/table/labelled_rows.h"
#include "harness/text/turns.h"

namespace assay {

// Up to `count` whole rows, none a near copy of another, with labels as different as can be.
std::vector<LabelledRow> draw_examples(const LabelledRows& table, std::size_t count, std::uint64_t seed);

// Removes every row whose text is a near copy of an example's.
void leave_out(LabelledRows& table, std::span<const Example> examples);

// Keeps the rows that have a label, and are no near copy of one of `cases` nor among the ascending numbers in
// `unwanted`. Returns the numbers of the labelled rows that went.
std::vector<std::size_t> keep_pool_rows(LabelledRows& table, std::span<const std::string_view> cases,
                                        std::span<const std::size_t> unwanted = {});

// Keeps `count` rows, in their order, with each label in its proportion.
void keep_sample(LabelledRows& table, std::size_t count, std::uint64_t seed);

}  // namespace assay
