#include "runners/libtorch/models/safetensors.h"

#include <fmt/ranges.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/json.h"
#include "harness/base/limits.h"
#include "harness/base/object_reader.h"
#include "harness/provenance/model_files.h"

namespace assay::libtorch {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

constexpr std::string_view kRemedy = "download or copy the file again";

struct TypeInfo {
  std::string_view name;
  StoredType type;
  std::int64_t size;
};
constexpr std::array<TypeInfo, 3> kTypes = {
    {{"F32", StoredType::kFloat32, 4}, {"BF16", StoredType::kBFloat16, 2}, {"F16", StoredType::kFloat16, 2}}};

struct MappedFile {
  std::shared_ptr<const char> mapping;
  std::string_view bytes;
};

MappedFile map_file(const fs::path& path) {
  const Descriptor file = open_for_reading(path);
  struct stat status{};
  if (::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    throw InputError("{}: not a regular file", path.string());
  }
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return {};  // which cannot be mapped
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) throw EnvironmentError("cannot map {}: {}", path.string(), system_error_text());
  const auto* bytes = static_cast<const char*>(start);
  return {{bytes, [start, size](const char* /*bytes*/) { ::munmap(start, size); }}, {bytes, size}};
}

std::string_view header_of(std::string_view file, const fs::path& path) {
  if (file.starts_with("version https://git-lfs")) {
    throw InputError("{}: this is a Git LFS pointer, not the weights; run `git lfs pull`", path.string());
  }
  std::uint64_t length = 0;
  if (file.size() < sizeof length) {
    throw InputError("{}: truncated: it has only {} bytes; {}", path.string(), file.size(), kRemedy);
  }
  std::memcpy(&length, file.data(), sizeof length);
  if (length > kMaxSafetensorsHeaderBytes)
    throw InputError("{}: not a safetensors file; {}", path.string(), kRemedy);
  if (length > file.size() - sizeof length) {
    throw InputError("{}: truncated: its header needs {} bytes and the file has {}; {}", path.string(),
                     length + sizeof length, file.size(), kRemedy);
  }
  return file.substr(sizeof length, length);
}

std::vector<std::int64_t> read_counts(ObjectReader& entry, std::string_view key) {
  const Json& list = entry.require(key);
  const auto is_count = [](const Json& item) {
    return item.is_number_unsigned() && std::in_range<std::int64_t>(item.get<std::uint64_t>());
  };
  if (!list.is_array() || !std::ranges::all_of(list, is_count)) {
    entry.fail(key, "a list of whole numbers from 0");
  }
  return list.get<std::vector<std::int64_t>>();
}

std::optional<std::int64_t> byte_count(const std::vector<std::int64_t>& shape, std::int64_t element_size) {
  std::int64_t count = element_size;
  for (const std::int64_t extent : shape) {
    if (extent != 0 && count > std::numeric_limits<std::int64_t>::max() / extent) return std::nullopt;
    count *= extent;
  }
  return count;
}

StoredTensor read_entry(ObjectReader entry, std::string_view data) {
  StoredTensor tensor{.type_name = entry.required_string("dtype"), .shape = read_counts(entry, "shape")};
  const std::vector<std::int64_t> offsets = read_counts(entry, "data_offsets");
  if (offsets.size() != 2 || offsets[0] > offsets[1]) entry.fail("data_offsets", "a start and an end");
  if (std::cmp_greater(offsets[1], data.size())) {
    throw InputError(
        "{}: the file is truncated: the tensor ends at byte {} of the data, and there are {}; {}",
        entry.where(), offsets[1], data.size(), kRemedy);
  }
  const std::int64_t size = offsets[1] - offsets[0];
  tensor.bytes = data.substr(static_cast<std::size_t>(offsets[0]), static_cast<std::size_t>(size));

  const auto* const known = std::ranges::find(kTypes, tensor.type_name, &TypeInfo::name);
  if (known == kTypes.end()) return tensor;
  tensor.type = known->type;
  if (byte_count(tensor.shape, known->size) != size) {
    throw InputError("{}: {} bytes do not make a {} tensor of shape {}; {}", entry.where(), size,
                     tensor.type_name, tensor.shape, kRemedy);
  }
  return tensor;
}

void reject_overlaps(const Checkpoint& tensors, const fs::path& path) {
  std::multimap<const char*, const Checkpoint::value_type*> by_start;
  for (const auto& named : tensors) {
    if (!named.second.bytes.empty()) by_start.emplace(named.second.bytes.data(), &named);
  }
  const Checkpoint::value_type* previous = nullptr;
  for (const auto& [start, named] : by_start) {
    if (previous != nullptr && start < previous->second.bytes.data() + previous->second.bytes.size()) {
      throw InputError(R"({}: the tensors "{}" and "{}" overlap; {})", path.string(), previous->first,
                       named->first, kRemedy);
    }
    previous = named;
  }
}

Checkpoint open_file(const fs::path& path) {
  const MappedFile file = map_file(path);
  Checkpoint tensors = read_safetensors(file.bytes, path);
  for (auto& [name, tensor] : tensors) tensor.mapping = file.mapping;
  return tensors;
}

}  // namespace

Checkpoint read_safetensors(std::string_view file, const fs::path& path) {
  const std::string_view text = header_of(file, path);
  const std::string_view data = file.substr(sizeof(std::uint64_t) + text.size());
  const Json header = parse_json(text, fmt::format("{} (its header)", path.string()));
  if (!header.is_object()) throw InputError("{}: not a safetensors file; {}", path.string(), kRemedy);

  Checkpoint tensors;
  for (const auto& [name, entry] : header.items()) {
    if (name == "__metadata__") continue;
    StoredTensor tensor = read_entry({entry, fmt::format("{}: tensor \"{}\"", path.string(), name)}, data);
    tensor.file = path;
    tensors.emplace(name, std::move(tensor));
  }
  reject_overlaps(tensors, path);
  return tensors;
}

Checkpoint open_checkpoint(const fs::path& folder) {
  if (fs::exists(folder / kWeightsFile)) return open_file(folder / kWeightsFile);
  if (!fs::exists(folder / kWeightIndexFile)) {
    throw InputError("{}: there is no {} or {}; weights in other formats must be converted to safetensors",
                     folder.string(), kWeightsFile, kWeightIndexFile);
  }
  Checkpoint tensors;
  for (const std::string& name : list_indexed_shards(folder)) {
    Checkpoint shard = open_file(folder / name);
    tensors.merge(shard);
    if (shard.empty()) continue;
    const std::string& repeated = shard.begin()->first;
    throw InputError(R"({}: the tensor "{}" is also in {}; the shards are not of one checkpoint)",
                     (folder / name).string(), repeated, tensors.at(repeated).file.filename().string());
  }
  return tensors;
}

}  // namespace assay::libtorch
