#pragma once

#include <array>

#include "harness/cli/command.h"

namespace assay {

Action declare_init(Arguments& arguments);
Action declare_run(Arguments& arguments);
Action declare_load(Arguments& arguments);
Action declare_versus(Arguments& arguments);
Action declare_decide(Arguments& arguments);
Action declare_list(Arguments& arguments);
Action declare_show(Arguments& arguments);
Action declare_report(Arguments& arguments);
Action declare_diff(Arguments& arguments);
Action declare_tables(Arguments& arguments);
Action declare_audit(Arguments& arguments);
Action declare_sign(Arguments& arguments);
Action declare_reproduce(Arguments& arguments);
Action declare_manifest(Arguments& arguments);
Action declare_bundle(Arguments& arguments);
Action declare_freeze(Arguments& arguments);
Action declare_rescore(Arguments& arguments);
Action declare_golden(Arguments& arguments);
Action declare_campaign(Arguments& arguments);
Action declare_doctor(Arguments& arguments);

// In the order of --help.
inline constexpr auto kCommands = std::to_array<Subcommand>({
    {"init", "Make a suite from a table of labelled texts",
     "assay init tickets.xlsx --out tickets.json --examples 3 --sample 200", declare_init},
    {"run", "Measure a suite", "assay run diagnostic --repeats 5 --prefix-cache", declare_run},
    {"load", "Find how many requests a second stay within a latency budget",
     "assay load diagnostic --route vllm.json --budget-ms 500", declare_load},
    {"versus", "Compare two routes over fresh rounds, as a gate for CI",
     "assay versus diagnostic --route old.json --route new.json --max-slowdown 0.1", declare_versus},
    {"decide", "Answer one text, with each option's probability",
     "assay decide --schema ticket.json \"I was charged twice\"", declare_decide},
    {"list", "List runs and suites", "assay list --root results", declare_list},
    {"show", "Show a run's summary, accuracy and raw rows", "assay show latest --methods constrained --wrong",
     declare_show},
    {"report", "Write one offline HTML page on one run or several", "assay report latest --out report.html",
     declare_report},
    {"diff", "Compare runs case by case", "assay diff final/tickets/RUN latest --require answers",
     declare_diff},
    {"tables", "Write the tables of the final runs", "assay tables --check", declare_tables},
    {"audit", "Check that summaries and tables follow from the raw rows", "assay audit --strict",
     declare_audit},
    {"sign", "Sign runs with an SSH key", "assay sign latest --key ~/.ssh/id_ed25519", declare_sign},
    {"reproduce", "Measure a recorded run again, and compare", "assay reproduce latest --limit 4",
     declare_reproduce},
    {"manifest", "Hash a model's files, or check them against a manifest",
     "assay manifest ./my-model --check my-model.json", declare_manifest},
    {"bundle", "Copy a model's files byte for byte, with their manifest",
     "assay bundle HuggingFaceTB/SmolLM2-135M-Instruct --out smollm2", declare_bundle},
    {"freeze", "Write a suite whose cases hold their exact token ids",
     "assay freeze structured-answers --out frozen.json.gz", declare_freeze},
    {"rescore", "Grade a run leniently, as a diagnostic that changes nothing",
     "assay rescore latest --lenient fence,integer-as-string", declare_rescore},
    {"golden", "Keep and check expected tokens over devices, attentions and kinds of input",
     "assay golden record --out golden.json", declare_golden},
    {"campaign", "Run suites on several models and routes, here or on Slurm",
     "assay campaign study.json --final", declare_campaign},
    {"doctor", "Say which devices and runners work", "assay doctor --route h100.json", declare_doctor},
});

}  // namespace assay
