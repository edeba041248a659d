#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "harness/record/run_record.h"

namespace assay {

// "cpu, float32, sdpa, tuned kernels, 2 threads, joint encoding, prefix cache", without the keys in
// `left_out`. A server's run starts with its kind and load, and `server_note` goes between those.
std::string settings_text(const RunRecord& record, std::initializer_list<std::string_view> left_out,
                          std::string_view server_note = "");

// "4 requests at a time"
std::string concurrency_text(const RunSettings& settings);

// "commit 0123456789ab, edited"
std::string source_text(const Source& source);

// The model's name, with the one in a chat server's replies if that is another.
std::string model_text(const RunRecord& record);

}  // namespace assay
