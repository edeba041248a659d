// Models that the LibTorch runner cannot run.
#include "tests/support/http/fake_hub.h"
#include "tests/workspace.h"

namespace assay {
namespace {

TEST(ForeignModel, IsRefusedBeforeItsWeightsDownloadWithTheWayToRunIt) {
  if (!fs::exists(program("assay-libtorch"))) GTEST_SKIP() << "the runner is not built";
  for (const auto& [change, cause] : std::map<std::string, std::string>{
           {R"({"model_type": "gemma4"})", "unknown architecture"},
           {R"({"quantization_config": {"quant_method": "awq"}})", "quantised"}}) {
    const Workspace here;
    Json config = read_json_file(here / "model/config.json");
    config.update(Json::parse(change));
    here.write_json("model/config.json", config);
    FakeHub hub;
    for (const auto& file : fs::directory_iterator(here / "model"))
      hub.files[file.path().filename()] = read_file(file);
    for (const std::string model : {"org/model", "model"}) {
      const Command run{{program("assay"), "run", "suite.json", "--model", model},
                        {{"ASSAY_HOME", source_path("")},
                         {"HF_HUB_CACHE", here / "cache"},
                         {"HF_HUB_DISABLE_IMPLICIT_TOKEN", "1"},
                         {"HF_HUB_OFFLINE", "0"},
                         {"HF_ENDPOINT", hub.server.url()}},
                        here.path()};
      EXPECT_THAT(run_command(run, Seconds(600)),
                  exits(2, cause, "--model " + model + " --route transformers"));
    }
    EXPECT_THAT(hub.store.take_requests(), testing::IsEmpty());
  }
}

}  // namespace
}  // namespace assay
