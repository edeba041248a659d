#include "harness/hub/hub_settings.h"

#include <gmock/gmock.h>

#include <map>

#include "harness/base/errors.h"
#include "tests/support/folders.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

HubSettings settings_from(std::map<std::string, std::string> variables) {
  variables.emplace("HOME", "/nowhere");
  return read_hub_settings([&](const char* name) {
    return variables.contains(name) ? std::optional(variables[name]) : std::nullopt;
  });
}

TEST(HubSettings, TheMostSpecificVariableNamesTheCache) {
  EXPECT_EQ(settings_from({}).cache, "/nowhere/.cache/huggingface/hub");
  EXPECT_EQ(settings_from({{"XDG_CACHE_HOME", "/x"}}).cache, "/x/huggingface/hub");
  EXPECT_EQ(settings_from({{"XDG_CACHE_HOME", "/x"}, {"HF_HOME", "~/h"}}).cache, "/nowhere/h/hub");
  EXPECT_EQ(settings_from({{"HF_HOME", "/h"}, {"HF_HUB_CACHE", "c"}}).cache, fs::current_path() / "c");
}

TEST(HubSettings, ATokenFileFromAnyEditorIsReadAndTheVariableBeatsIt) {
  const TempFolder home;
  EXPECT_EQ(settings_from({{"HF_HOME", home.path()}}).token, std::nullopt);
  home.write("token", "\xEF\xBB\xBFstored\r\n");
  EXPECT_EQ(settings_from({{"HF_HOME", home.path()}}).token, "stored");
  EXPECT_EQ(settings_from({{"HF_HOME", home.path()}, {"HF_TOKEN", "given\n"}}).token, "given");
  EXPECT_EQ(settings_from({{"HF_TOKEN", "given"}, {"HF_HUB_DISABLE_IMPLICIT_TOKEN", "1"}}).token,
            std::nullopt);
}

TEST(HubSettings, OfflineZeroIsOnline) {
  EXPECT_FALSE(settings_from({{"HF_HUB_OFFLINE", "0"}}).offline);
  EXPECT_TRUE(settings_from({{"HF_HUB_OFFLINE", "True"}}).offline);
}

TEST(HubSettings, AHugeTimeOutIsKeptAndABadValueIsNamed) {
  EXPECT_EQ(settings_from({{"HF_HUB_ETAG_TIMEOUT", "1500000000"}}).listing_timeout.count(), 1.5e9);
  for (const char* value : {"soon", "10s", "-1", "0", "nan"}) {
    EXPECT_THAT([&] { settings_from({{"HF_HUB_DOWNLOAD_TIMEOUT", value}}); },
                throws<InputError>("HF_HUB_DOWNLOAD_TIMEOUT", value));
  }
  EXPECT_EQ(settings_from({{"HF_ENDPOINT", "https://example.org/hf/"}}).endpoint, "https://example.org/hf");
  EXPECT_THAT([] { settings_from({{"HF_ENDPOINT", "example.org"}}); }, throws<InputError>("HF_ENDPOINT"));
}

}  // namespace
}  // namespace assay
