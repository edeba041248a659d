#include "harness/table/file_kinds.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/gzip.h"
#include "harness/base/limits.h"
#include "harness/base/strings.h"
#include "harness/table/workbook.h"

namespace assay {
namespace {

using std::string_view_literals::operator""sv;

struct OtherKind {
  std::string_view mark;
  std::string_view name;
  std::string_view remedy = "save its records as CSV, JSON Lines or Parquet";
  std::size_t offset = 0;
};

constexpr std::string_view kUnpack = "unpack it first";
constexpr std::string_view kNoRecords = "give a table of texts and labels: CSV, a workbook, JSON or Parquet";

constexpr auto kOtherKinds = std::to_array<OtherKind>({
    {"version https://git-lfs", "a pointer of Git LFS, and not the data", "fetch that with git lfs pull"},
    {"ARROW1", "an Arrow or Feather file"},
    {"\xFF\xFF\xFF\xFF", "an Arrow stream"},
    {"PARE", "an encrypted Parquet file"},
    {"Obj\x01", "an Avro file"},
    {"SQLite format 3", "an SQLite database"},
    {"\x89HDF", "an HDF5 file"},
    {"\x93NUMPY", "a NumPy array"},
    {"\x80\x02", "a Python pickle"},
    {"\x80\x03", "a Python pickle"},
    {"\x80\x04", "a Python pickle"},
    {"\x80\x05", "a Python pickle"},
    {"<?xml", "XML"},
    {"<!DOCTYPE", "a web page", "if it is a download, fetch the raw file"},
    {"<!doctype", "a web page", "if it is a download, fetch the raw file"},
    {"<table", "HTML"},
    {"<html", "a web page", "if it is a download, fetch the raw file"},
    {"\x28\xB5\x2F\xFD", "a Zstandard archive", kUnpack},
    {"1AY&SY", "a bzip2 archive", kUnpack, 4},
    {"\xFD"
     "7zXZ",
     "an xz archive", kUnpack},
    {"7z\xBC\xAF", "a 7z archive", kUnpack},
    {"ustar\0"sv, "a tar archive", kUnpack, 257},
    {"ustar  \0"sv, "a tar archive", kUnpack, 257},
    {"%PDF-", "a PDF document", kNoRecords},
    {"{\\rtf", "rich text", "save it as plain text"},
    {"\x89PNG", "a PNG picture", kNoRecords},
    {"\xFF\xD8\xFF", "a JPEG picture", kNoRecords},
});

[[noreturn]] void refuse_kind(const fs::path& file, const OtherKind& kind) {
  throw InputError("{}: this is {}; {}", file.string(), kind.name, kind.remedy);
}

// An archive lists its parts' names unpacked.
void refuse_other_archives(const fs::path& file, std::string_view bytes) {
  const auto has = [&](std::string_view part) { return bytes.find(part) != kNowhere; };
  if (!bytes.starts_with("PK") || has("xl/") || data_extension(file).starts_with(".xls")) return;
  if (has("word/document")) refuse_kind(file, {"", "a Word document", kNoRecords});
  if (has("opendocument")) refuse_kind(file, {"", "an OpenDocument file", "save it as .xlsx or CSV"});
  if (!has("[Content_Types]")) refuse_kind(file, {"", "a zip archive", kUnpack});
}

// In UTF-8 or UTF-16. A table with tabs may have JSON in its first column.
bool starts_as_records(std::string_view bytes) {
  constexpr std::size_t kEnough = 4096;
  const std::string_view top = bytes.substr(0, kEnough);
  std::string start;
  std::ranges::copy_if(top, std::back_inserter(start),
                       [](char c) { return " \t\r\n\0\xEF\xBB\xBF\xFE\xFF"sv.find(c) == kNowhere; });
  const auto is_start = [&](std::string_view mark) { return start.starts_with(mark); };
  return std::ranges::any_of(std::array{R"({")"sv, "[{"sv, "[["sv, R"([")"sv}, is_start) &&
         top.substr(0, top.find_first_of("\r\n")).find('\t') == kNowhere;
}

}  // namespace

std::string read_data_file(const fs::path& file) {
  std::string bytes = read_file(file);
  if (is_gzip(bytes)) return gunzip(bytes, file.string(), kMaxStreamBytes);
  return bytes;
}

std::string data_extension(const fs::path& file) {
  return to_lower((to_lower(file.extension().string()) == ".gz" ? file.stem() : file).extension().string());
}

FileKind kind_of_file(const fs::path& file, std::string_view bytes) {
  const std::string extension = data_extension(file);
  // A heading could start with the same letters, but no text has such a byte soon after.
  const bool is_binary = std::ranges::any_of(bytes.substr(0, 64), [](char c) { return c >= 0 && c < '\t'; });
  if (bytes.starts_with("PAR1") && (is_binary || extension == ".parquet")) return FileKind::kParquet;
  for (const OtherKind& kind : kOtherKinds) {
    if (kind.mark == "PARE" && !is_binary) continue;
    if (bytes.substr(std::min(kind.offset, bytes.size())).starts_with(kind.mark)) refuse_kind(file, kind);
  }
  if (is_workbook(bytes)) {
    refuse_other_archives(file, bytes);
    return FileKind::kWorkbook;
  }
  if (starts_as_records(bytes) || extension == ".json" || extension == ".jsonl" || extension == ".ndjson")
    return FileKind::kJson;
  if (extension == ".parquet") return FileKind::kParquet;
  if (extension == ".yaml" || extension == ".yml") refuse_kind(file, {"", "YAML"});
  return FileKind::kDelimited;
}

}  // namespace assay
