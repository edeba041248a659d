#include "harness/render/run_text.h"

#include <fmt/format.h>

#include "harness/base/strings.h"
#include "harness/render/numbers.h"
#include "harness/render/table.h"

namespace assay {
namespace {

std::string heading(const Run& run) {
  const RunSettings& settings = run.record.settings;
  const Execution& execution = settings.execution;
  return printable(fmt::format("{} on {} ({})", run.suite.name, run.record.model.name, run.record.label)) +
         fmt::format("\n{}, {}, {}, {} kernels, {}{}; {} × {}\n\n", printable(execution.device),
                     printable(execution.dtype), printable(execution.attention), printable(execution.kernels),
                     counted(static_cast<std::size_t>(execution.threads), "thread"),
                     execution.prefix_cache ? ", prefix cache" : "", counted(run.suite.cases.size(), "case"),
                     counted(static_cast<std::size_t>(settings.repeats), "repeat"));
}

std::vector<std::string> cells(const MethodResult& result) {
  const MethodStats& stats = result.stats;
  return {result.method,
          std::to_string(stats.n),
          format_ms(stats.latency_mean_ms) + (stats.errors > 0 ? " (!)" : ""),
          format_ms(stats.latency_median_ms),
          format_ms(stats.latency_p95_ms),
          format_percent(stats.field_accuracy),
          format_percent(stats.answer_accuracy),
          format_percent(stats.schema_compliant_rate),
          format_ratio(result.speedup) + (result.speedup_inflated ? " (!)" : "")};
}

Table results_table(const Summary& summary) {
  Table table{{{"method"},
               {"n", true},
               {"mean ms", true},
               {"median ms", true},
               {"p95 ms", true},
               {"fields", true},
               {"answers", true},
               {"schema", true},
               {"speed-up", true}}};
  if (summary.cases.empty()) {
    for (const MethodResult& result : summary.methods) table.rows.push_back(cells(result));
    return table;
  }
  table.columns.insert(table.columns.begin(), {"case"});
  for (const CaseResults& item : summary.cases) {
    for (const MethodResult& result : item.methods) {
      std::vector<std::string>& row = table.rows.emplace_back(cells(result));
      row.insert(row.begin(), item.case_id);
    }
  }
  return table;
}

}  // namespace

std::string render_run(const Run& run, const Summary& summary) {
  std::string out = heading(run) + to_terminal(results_table(summary)) + '\n';
  for (const std::string& warning : summary.warnings)
    out += fmt::format("(!) warning: {}\n", printable(warning));
  return out + fmt::format("run: {}\n", printable(run.folder.string()));
}

}  // namespace assay
