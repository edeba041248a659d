// What a page holds. Every string is plain text: only the template writes markup, and it escapes them all.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "harness/render/grid.h"
#include "harness/report/chart.h"

namespace assay {

struct Paragraph {
  std::string text;
  std::string style;  // a class in page.css
};

struct PageCell {
  std::string text;
  std::string note;           // in small print below
  std::optional<double> key;  // what a numeric column sorts by
  std::string style;
  std::string caveats;  // their codes, below the note
};

struct PageTable {
  std::string title;
  std::vector<GridColumn> columns;
  std::vector<std::vector<PageCell>> rows;
  std::string caption;
};

struct Term {
  std::string name;
  std::string value;
};

struct AnswerView {
  std::string who;
  std::string grade;  // "right", "wrong", "failed" or "ungraded"
  std::string text;
};

struct ChangeView {
  std::string case_id;
  std::string context;
  std::string expected;
  std::vector<AnswerView> answers;
};

// Charts in one block stand side by side where there is room.
using PageBlock =
    std::variant<Paragraph, PageTable, std::vector<Chart>, std::vector<Term>, std::vector<ChangeView>>;

struct PageGroup {
  std::string title;    // may be empty unless it is folded
  bool folded = false;  // until it is clicked, or printed
  std::vector<PageBlock> blocks;
};

struct PageSection {
  std::string id;
  std::string title;
  std::vector<PageGroup> groups;
};

// Never on the page, which holds no path.
struct Shipment {
  std::filesystem::path run;
  std::string method;
};

struct Page {
  std::string title;
  std::string subject;
  std::string verdict;  // empty if nothing was graded or required; the finding then opens the page
  std::string reason;
  std::optional<Shipment> ship;
  std::vector<std::string> control;
  std::string finding;
  std::string explanation;
  bool audit_failed = false;
  std::string audit;
  std::vector<std::string> warnings;
  std::vector<PageSection> sections;
};

}  // namespace assay
