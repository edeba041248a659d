// Writes small .xlsx files for tests and benchmarks.
#pragma once

#include <fmt/format.h>

#include <map>
#include <string>
#include <vector>

#include "harness/base/gzip.h"
#include "harness/base/json.h"
#include "harness/table/cells.h"

namespace assay {

struct TestSheet {
  std::string name;
  std::string cells;   // from sheet_cells
  std::string merged;  // a range such as B2:B3
  bool is_hidden = false;
};

// From a list of rows. Null is no cell, and a string that starts with # is an error.
inline std::string sheet_cells(const Json& rows, std::size_t number = 1, std::size_t first_column = 0) {
  std::string xml;
  for (const Json& row : rows) {
    xml += fmt::format(R"(<row r="{}">)", number);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const Json& cell = row[i];
      if (cell.is_null()) continue;
      const std::string text = cell.is_string() ? cell.get<std::string>() : cell.dump();
      xml += fmt::format(R"(<c r="{}{}")", column_letters(first_column + i), number);
      if (cell.is_boolean()) {
        xml += fmt::format(R"( t="b"><v>{:d}</v></c>)", cell.get<bool>());
      } else if (cell.is_number() || text.starts_with('#')) {
        xml += fmt::format("{}><v>{}</v></c>", cell.is_number() ? "" : R"( t="e")", text);
      } else {
        xml += fmt::format(R"( t="inlineStr"><is><t xml:space="preserve">{}</t></is></c>)", text);
      }
    }
    xml += "</row>";
    ++number;
  }
  return xml;
}

inline std::string zip_archive(const std::map<std::string, std::string>& files) {
  const auto number = [](std::size_t value, int bytes) {
    std::string text;
    for (; bytes > 0; --bytes, value >>= 8U) text += static_cast<char>(value & 0xFFU);
    return text;
  };
  std::string body;
  std::string directory;
  for (const auto& [name, content] : files) {
    // Gzip is a header of 10 bytes, the deflated data, its CRC-32 and its size.
    const std::string packed = gzip(content);
    const std::string data = packed.substr(10, packed.size() - 18);
    const std::string entry = fmt::format("{}{}{}{}{}{}{}", number(20, 4), number(8, 4), number(0x21, 2),
                                          packed.substr(packed.size() - 8, 4), number(data.size(), 4),
                                          number(content.size(), 4), number(name.size(), 4));
    directory += fmt::format("PK\x01\x02{}{}{}{}{}", number(20, 2), entry, number(0, 10),
                             number(body.size(), 4), name);
    body += fmt::format("PK\x03\x04{}{}{}", entry, name, data);
  }
  return fmt::format("{0}{1}PK\x05\x06{2}{3}{3}{4}{5}{6}", body, directory, number(0, 4),
                     number(files.size(), 2), number(directory.size(), 4), number(body.size(), 4),
                     number(0, 2));
}

inline std::string test_workbook(const std::vector<TestSheet>& sheets) {
  constexpr std::string_view kTypes = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
  const auto link = [&](std::size_t id, std::string_view type, const std::string& target) {
    return fmt::format(R"(<Relationship Id="r{}" Type="{}/{}" Target="{}"/>)", id, kTypes, type, target);
  };
  std::map<std::string, std::string> files;
  std::string list;
  std::string links;
  for (std::size_t id = 1; id <= sheets.size(); ++id) {
    const TestSheet& sheet = sheets[id - 1];
    const std::string path = fmt::format("worksheets/sheet{}.xml", id);
    list += fmt::format(R"(<sheet name="{0}" sheetId="{1}" state="{2}" r:id="r{1}"/>)", sheet.name, id,
                        sheet.is_hidden ? "hidden" : "visible");
    links += link(id, "worksheet", path);
    files["xl/" + path] =
        fmt::format("<worksheet><sheetData>{}</sheetData>{}</worksheet>", sheet.cells,
                    sheet.merged.empty()
                        ? ""
                        : fmt::format(R"(<mergeCells><mergeCell ref="{}"/></mergeCells>)", sheet.merged));
  }
  files["_rels/.rels"] =
      fmt::format("<Relationships>{}</Relationships>", link(1, "officeDocument", "xl/workbook.xml"));
  files["xl/workbook.xml"] =
      fmt::format(R"(<workbook xmlns:r="{}"><sheets>{}</sheets></workbook>)", kTypes, list);
  files["xl/_rels/workbook.xml.rels"] = fmt::format("<Relationships>{}</Relationships>", links);
  return zip_archive(files);
}

}  // namespace assay
