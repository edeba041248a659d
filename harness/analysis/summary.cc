#include "harness/analysis/summary.h"

#include <algorithm>
#include <iterator>

#include "harness/analysis/fixed_json.h"
#include "harness/analysis/run_warnings.h"
#include "harness/analysis/summary_v1.h"

// Stored runs are audited against these bytes, the warnings' words included. Once a format version is
// released, a change to them needs a new one, with the old rules kept as summary_v1.cc keeps its own.

namespace assay {
namespace {

Json figures_to_json(const MethodFigures& figures, int format_version) {
  Json json = Json::object();
  for (const FigureSpec& spec : kFigures) {
    const Figure& figure = figures.*spec.member;
    if ((!figure.value && spec.only_if_known) || spec.since_version > format_version) continue;
    const std::string key(spec.key);
    json[key] = spec.unit == Unit::kCount ? Json(figure.count) : Json(figure.value);
    if (spec.unit == Unit::kRatio) json[key + "_caveats"] = figure.caveats.codes();
  }
  return json;
}

Json meanings_to_json(const Caveats& caveats) {
  Json json = Json::object();
  for (const CaveatSpec& spec : kCaveats) {
    if (caveats.has(spec.caveat)) json[std::string(spec.code)] = spec.meaning;
  }
  return json;
}

}  // namespace

Summary summarise(const IndexedRun& index) {
  Summary summary{.methods = pooled_figures(index), .warnings = run_warnings(index)};
  if (index.run().record.load) {
    summary.load = load_figures(index);
    std::ranges::copy(summary.load->warnings, std::back_inserter(summary.warnings));
  }
  if (index.run().suite.report_by_case) summary.cases = figures_by_case(index);
  for (const MethodFigures& figures : summary.methods) {
    for (const Case& item : index.cases()) {
      std::ranges::copy(slow_rows(index.rows(figures.method, item)), std::back_inserter(summary.slow));
    }
  }
  return summary;
}

Json summary_to_json(const Run& run, const Summary& summary) {
  // What version 1 stored is summary_v1's to write; here such a run is shown as the next version would.
  const int version = std::max(run.record.format_version, 2);
  Json json = {
      {"format_version", run.record.format_version},
      {"suite", run.suite.name},
      {"model", run.record.model.name},
      {"label", run.record.label},
      {"sha256",
       {{kRecordFile, run.record_sha256}, {kSuiteFile, run.suite_sha256}, {kRowsFile, run.rows_sha256}}},
      {"rows", count_rows(run)},
      {"methods", Json::object()},
      {"caveats", meanings_to_json(caveats_in(summary.methods))},
      {"warnings", summary.warnings},
  };
  for (const MethodFigures& figures : summary.methods)
    json["methods"][figures.method] = figures_to_json(figures, version);
  for (const MethodFigures& figures : summary.cases) {
    Json& cases = json["cases"];
    if (figures.method == summary.methods.front().method) cases.push_back({{"case", figures.case_id}});
    cases.back()["methods"][figures.method] = figures_to_json(figures, version);
  }
  if (summary.load) json.update(load_to_json(run.record.load.value(), *summary.load));
  return json;
}

std::string summary_file(const Run& run) {
  const Json json =
      run.record.format_version == 1 ? summary_v1(run) : summary_to_json(run, summarise(IndexedRun(run)));
  return dump_fixed(json) + '\n';
}

}  // namespace assay
