#include "harness/report/html.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <inja/inja.hpp>

#include "harness/report/assets.h"

namespace assay {
namespace {

using Data = inja::json;

constexpr std::string_view kSignature = R"(<meta name="generator" content="assay report">)";
constexpr std::size_t kSignatureWithin = 200;

Data data_of(const std::string& text) { return printable_lines(text); }

// Defined below every overload that it calls.
template <typename Item>
Data list_of(const std::vector<Item>& items);

Data data_of(const GridColumn& column) {
  return {{"heading", data_of(column.heading)}, {"numeric", column.numeric}};
}

Data data_of(const PageCell& cell) {
  return {{"text", data_of(cell.text)},
          {"note", data_of(cell.note)},
          {"caveats", data_of(cell.caveats)},
          {"key", cell.key ? fmt::format("{:.6g}", *cell.key) : ""},
          {"style", cell.style}};
}

Data data_of(const std::vector<PageCell>& row) { return list_of(row); }

Data data_of(const ChartPath& path) { return {{"style", path.style}, {"steps", path.steps}}; }

Data data_of(const ChartText& text) {
  return {{"style", text.style},
          {"x", fmt::format("{:.2f}%", text.x * 100)},
          {"y", fmt::format("{:.1f}", text.y)},
          {"dx", text.dx},
          {"text", printable(text.text)}};
}

Data data_of(const Chart& chart) {
  return {{"title", data_of(chart.title)},
          {"caption", data_of(chart.caption)},
          {"x_title", chart.x_title},
          {"y_title", chart.y_title},
          {"height", chart.height},
          {"view", fmt::format("0 0 {} {}", kPathWidth, chart.height * kPathUnitsPerPixel)},
          {"paths", list_of(chart.paths)},
          {"texts", list_of(chart.texts)}};
}

Data data_of(const Term& term) { return {{"name", data_of(term.name)}, {"value", data_of(term.value)}}; }

Data data_of(const AnswerView& answer) {
  return {{"who", data_of(answer.who)}, {"grade", answer.grade}, {"text", data_of(answer.text)}};
}

Data data_of(const ChangeView& change) {
  return {{"id", data_of(change.case_id)},
          {"context", data_of(change.context)},
          {"expected", data_of(change.expected)},
          {"answers", list_of(change.answers)}};
}

struct BlockData {
  Data operator()(const Paragraph& paragraph) const {
    return {{"kind", "paragraph"}, {"text", data_of(paragraph.text)}, {"style", paragraph.style}};
  }
  Data operator()(const PageTable& table) const {
    // On a phone a wide table's row is a card, in which each cell has its heading.
    constexpr std::size_t kMostColumnsOnAPhone = 4;
    const bool has_cards = table.columns.size() > kMostColumnsOnAPhone;
    Data rows = list_of(table.rows);
    for (Data& row : rows) {
      for (std::size_t i = 0; i < row.size(); ++i)
        row[i]["heading"] = data_of(has_cards ? table.columns[i].heading : "");
    }
    return {{"kind", "table"},         {"title", data_of(table.title)}, {"columns", list_of(table.columns)},
            {"rows", std::move(rows)}, {"has_cards", has_cards},        {"caption", data_of(table.caption)}};
  }
  Data operator()(const std::vector<Chart>& charts) const {
    return {{"kind", "charts"}, {"charts", list_of(charts)}};
  }
  Data operator()(const std::vector<Term>& terms) const {
    return {{"kind", "terms"}, {"terms", list_of(terms)}};
  }
  Data operator()(const std::vector<ChangeView>& changes) const {
    return {{"kind", "changes"}, {"changes", list_of(changes)}};
  }
};

Data data_of(const PageBlock& block) { return std::visit(BlockData(), block); }

Data data_of(const PageGroup& group) {
  return {{"title", data_of(group.title)}, {"folded", group.folded}, {"blocks", list_of(group.blocks)}};
}

Data data_of(const PageSection& section) {
  return {{"id", section.id}, {"title", section.title}, {"groups", list_of(section.groups)}};
}

template <typename Item>
Data list_of(const std::vector<Item>& items) {
  Data list = Data::array();
  for (const Item& item : items) list.push_back(data_of(item));
  return list;
}

// As a Content-Security-Policy names an inline style or script.
std::string policy_hash(std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_Digest(text.data(), text.size(), digest.data(), nullptr, EVP_sha256(), nullptr);
  std::array<unsigned char, 2 * digest.size()> base64{};
  const int length = EVP_EncodeBlock(base64.data(), digest.data(), SHA256_DIGEST_LENGTH);
  return "sha256-" + std::string(base64.begin(), base64.begin() + length);
}

}  // namespace

std::string to_html(const Page& page) {
  inja::Environment engine;
  engine.set_html_autoescape(true);
  engine.set_search_included_templates_in_files(false);
  engine.set_trim_blocks(true);
  engine.set_lstrip_blocks(true);
  engine.include_template("page.css", engine.parse(kPageAssets.style));
  engine.include_template("sort.js", engine.parse(kPageAssets.script));
  return engine.render(engine.parse(kPageAssets.page), {{"title", printable(page.title)},
                                                        {"subject", data_of(page.subject)},
                                                        {"verdict", data_of(page.verdict)},
                                                        {"reason", data_of(page.reason)},
                                                        {"control", list_of(page.control)},
                                                        {"finding", data_of(page.finding)},
                                                        {"explanation", data_of(page.explanation)},
                                                        {"audit_failed", page.audit_failed},
                                                        {"audit", data_of(page.audit)},
                                                        {"warnings", list_of(page.warnings)},
                                                        {"sections", list_of(page.sections)},
                                                        {"style_hash", policy_hash(kPageAssets.style)},
                                                        {"script_hash", policy_hash(kPageAssets.script)}});
}

bool is_report(std::string_view text) {
  return text.substr(0, kSignatureWithin).find(kSignature) != std::string_view::npos;
}

}  // namespace assay
