// Tickets that a classifier on words can tell apart, as cases.csv and pool.csv.
#pragma once

#include <fmt/format.h>

#include <string>

#include "harness/base/files.h"
#include "tests/workspace.h"

namespace assay {

class PoolTest : public testing::Test {
 protected:
  PoolTest() {
    here.write("cases.csv", "text,topic\n" + tickets({"kettle", "lamp", "sofa", "rug", "desk", "clock"}));
    here.write("pool.csv", "text,topic\n" + tickets({"chair", "mirror", "toaster", "blanket", "vase"}));
  }

  // Two rows for each: one on billing, then one on shipping.
  static std::string tickets(const Words& things) {
    std::string rows;
    for (const std::string& thing : things)
      rows +=
          fmt::format("Refund the charge for my {0},billing\nNo courier brought the {0},shipping\n", thing);
    return rows;
  }

  // Writes own.json, with `more` over its keys.
  void write_suite(const Json& more = Json::object()) const {
    Json suite = Json::parse(R"({
      "name": "tickets", "cases": "cases.csv", "pool": "pool.csv", "methods": ["words"],
      "repeats": 1, "warmups": 0,
      "schema": {"type": "object", "properties": {"topic": {"enum": ["billing", "shipping", "other"]}},
                 "required": ["topic"], "additionalProperties": false}})");
    suite.update(more);
    here.write_json("own.json", suite);
  }

  static Words fake(const Words& words) { return words + Words{"--model", "model", "--route", "route.json"}; }

  Json json(const Words& arguments) const {
    const CommandResult result = here.assay(arguments + Words{"--json"});
    EXPECT_THAT(result, exits(0));
    return Json::parse(result.output);
  }

  fs::path run(const Words& more = {}) const {
    return json(fake({"run", "own.json"}) + more).at("run").get<std::string>();
  }

  Workspace here;
};

}  // namespace assay
