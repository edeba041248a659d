// How large any input may be. Each limit lies well above real use; docs/data-files.md has the main ones. One
// may be raised, but never lowered: what an earlier release stored must still open.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace assay {

inline constexpr std::size_t kMebibyte = std::size_t{1} << 20U;
inline constexpr std::size_t kGibibyte = std::size_t{1} << 30U;

// Files that are read whole.
inline constexpr std::size_t kMaxFileBytes = kGibibyte;
inline constexpr std::size_t kMaxRowsFileBytes = 16 * kGibibyte;
// A pipe, a device or gzip, whose size shows only as it is read.
inline constexpr std::size_t kMaxStreamBytes = 256 * kMebibyte;
inline constexpr std::size_t kMaxUnpackedTableBytes = kGibibyte;        // a workbook or a Parquet file
inline constexpr std::size_t kMaxSafetensorsHeaderBytes = 100'000'000;  // the format's own limit

// What other programs say.
inline constexpr std::size_t kMaxLineBytes = 256 * kMebibyte;  // a runner's reply, or a row
inline constexpr std::size_t kMaxReplyBytes = 32 * kMebibyte;  // an HTTP body, or a whole event stream
inline constexpr std::size_t kMaxListingPages = 1'000;

// Suites and tables.
inline constexpr std::size_t kMaxCases = 2'000'000;
inline constexpr int kMaxNewTokens = 1'000'000;
inline constexpr std::size_t kMaxWarmupRequests = 20'000'000;  // of one sitting; the schedule lists them
inline constexpr std::size_t kMaxTableCells = 50'000'000;
inline constexpr std::size_t kMaxTableColumns = 16'384;  // Excel's own limit
inline constexpr std::size_t kMaxRecords = 5'000'000;    // of a JSON or Parquet file
inline constexpr std::size_t kMaxPoolRows = 50'000;      // a larger pool is sampled
inline constexpr int kMaxNearestExamples = 1'000;
inline constexpr std::size_t kMaxGradingRules = 1'000;
inline constexpr std::size_t kMaxUnorderedItems = 1'000;  // of an expected list; pairing takes their cube

inline constexpr int kMaxConcurrency = 1024;  // requests in flight

// Schemas.
inline constexpr std::size_t kMaxFields = 10'000;
inline constexpr std::size_t kMaxOptions = 250'000;  // the allowed values of all fields together
// References can make a small schema unfold into a huge one.
inline constexpr std::size_t kMaxSchemaChain = 64;  // parts that lead to one another for the same value
inline constexpr std::size_t kMaxPartsOfAField = 100'000;
inline constexpr std::size_t kMaxUnfoldingSteps = 1'000'000;  // parts and values, over all fields

// Prompts.
inline constexpr std::size_t kMaxTemplateBytes = kMebibyte;
inline constexpr std::size_t kMaxPromptBytes = 16 * kMebibyte;
// One unit is an instruction or 64 bytes of text. Real templates use some hundreds a turn.
inline constexpr std::uint64_t kTemplateFuel = 5'000'000;
inline constexpr int kTemplateTrialSeconds = 5;  // of processor time
inline constexpr std::size_t kTemplateTrialBytes = 2 * kGibibyte;

// A limit for a message: "32 MiB", "1 GiB".
inline std::string size_text(std::size_t bytes) {
  if (bytes % kMebibyte != 0) return std::to_string(bytes) + " bytes";
  if (bytes % kGibibyte != 0) return std::to_string(bytes / kMebibyte) + " MiB";
  return std::to_string(bytes / kGibibyte) + " GiB";
}

}  // namespace assay
