#include "tests/support/scaled_weights.h"

#include <cstdint>
#include <cstring>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/json.h"

namespace assay {

void scale_weights(const fs::path& model, const std::string& tensor, float factor) {
  for (const fs::directory_entry& file : fs::directory_iterator(model)) {
    if (file.path().extension() != ".safetensors") continue;
    std::string bytes = read_file(file);
    std::uint64_t header_size = 0;
    std::memcpy(&header_size, bytes.data(), sizeof header_size);
    const Json header = Json::parse(bytes.substr(sizeof header_size, header_size));
    if (!header.contains(tensor)) continue;

    // A bfloat16 is the last two bytes of a float.
    const std::size_t size = header[tensor]["dtype"] == "BF16" ? 2 : 4;
    const Json& offsets = header[tensor]["data_offsets"];
    for (std::size_t at = offsets[0]; at < offsets[1]; at += size) {
      char* const stored = &bytes[sizeof header_size + header_size + at];
      float weight = 0;
      char* const high_bytes = reinterpret_cast<char*>(&weight) + (sizeof weight - size);
      std::memcpy(high_bytes, stored, size);
      weight *= factor;
      std::memcpy(stored, high_bytes, size);
    }
    write_file_atomically(file, bytes);
    return;
  }
  throw InputError("{} has no tensor {}", model.string(), tensor);
}

}  // namespace assay
