// TABLES.md.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/analysis/final_tables.h"

namespace assay {

inline constexpr std::string_view kMarkdownVersionLead = "Tables version ";

std::string tables_markdown(const FinalTables& tables, int version);

// Why estimates of `methods` lack an interval, each reason once.
std::vector<std::string> interval_reasons(std::span<const MethodFigures> methods);

}  // namespace assay
