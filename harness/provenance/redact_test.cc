#include "harness/provenance/redact.h"

#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/support/folders.h"

namespace assay {
namespace {

// In two pieces, so that no scanner takes this file for a leak.
const std::string kHubKey = std::string("hf_") + "AbCdEfGhIjKlMnOpQrStUvWxYz01234567";
const std::string kApiKey = std::string("sk-") + "proj-0123456789abcdefABCDEF";

const Identity kAlice{.home = "/home/alice", .host = "tern.lab.example", .user = "alice"};
const Identity kRootOnCpu{.home = "/root", .host = "cpu", .user = "root"};

void expect_redacted(const Redactor& redactor,
                     const std::vector<std::pair<std::string, std::string>>& cases) {
  for (const auto& [original, expected] : cases) {
    EXPECT_EQ(redactor.text(original), expected);
    EXPECT_EQ(redactor.text(expected), expected) << "redacting twice";
    EXPECT_THAT(find_private_text(expected), testing::IsEmpty()) << expected;
  }
}

TEST(Redactor, TheLongestKnownFolderWinsAndOnlyWhole) {
  expect_redacted(Redactor({{"/home/alice/models/m/", "$MODEL"}}, kAlice),
                  {{"/home/alice/models/m/config.json", "$MODEL/config.json"},
                   {"--model=/home/alice/models/m", "--model=$MODEL"},
                   {"cannot read /home/alice/models/m.", "cannot read $MODEL."},
                   {"/home/alice/models/m2", "$HOME/models/m2"},
                   {"/home/alice2/x.json", "$PATH/x.json"}});
}

TEST(Redactor, AFolderIsKnownThroughItsLinkToo) {
  const TempFolder folder;
  folder.write("real/config.json", "{}");
  fs::create_directory_symlink("real", folder / "link");
  EXPECT_EQ(Redactor({{folder / "link", "$MODEL"}}, kAlice).text((folder / "real/config.json").string()),
            "$MODEL/config.json");
}

TEST(Redactor, OtherPathsKeepOnlyTheirFileName) {
  expect_redacted(Redactor({}, kAlice),
                  {{"cannot read /srv/team/suite.json: gone", "cannot read $PATH/suite.json: gone"},
                   {"/mnt/My Drive/work/suite.json", "$PATH/suite.json"},
                   {"File \"/opt/a b/run.py\", line 3", "File \"$PATH/run.py\", line 3"},
                   {"LD_LIBRARY_PATH=/opt/a/lib:/opt/b/lib64/", "LD_LIBRARY_PATH=$PATH/lib:$PATH/lib64/"},
                   {"-I/opt/x/include file:///srv/x/m.gguf", "-I$PATH/include file://$PATH/m.gguf"},
                   {"/scratch/alice", "$PATH/$USER"}});
}

TEST(Redactor, SlashesThatAreNoPathStay) {
  const Redactor redactor({}, {.home = "/", .host = "localhost", .user = "hub"});
  for (const char* text :
       {"org/name", "harness/hub/listing.cc", "</s>", "12 tokens / s", "POST /v1/completions",
        "http://localhost:8080/v1/completions", "#/$defs/x", "../a/b", "/", ""}) {
    EXPECT_EQ(redactor.text(text), text);
  }
}

TEST(Redactor, HostAndUserGoWhereTheyIdentify) {
  expect_redacted(Redactor({}, kAlice), {{"alice@tern", "$USER@$HOST"},
                                         {"ssh tern uptime", "ssh $HOST uptime"},
                                         {"http://TERN.local:80/x", "http://$HOST:80/x"},
                                         {"ran on tern.lab.example.", "ran on $HOST."},
                                         {"tern:/data/m.gguf", "$HOST:$PATH/m.gguf"},
                                         {"USER=alice ~alice/x", "USER=$USER ~$USER/x"},
                                         {"malice in a pattern", "malice in a pattern"}});
}

TEST(Redactor, AUserCalledRootAndAHostCalledCpuMangleNothing) {
  const Redactor redactor({}, kRootOnCpu);
  const Json record = Json::parse(R"({"argv": ["--root", "root", "--device", "cpu"], "device": "cpu",
      "cpu": "the root of cpu_mkl", "build": "cpu_mkl_100"})");
  EXPECT_EQ(redactor.json(record), record);
  expect_redacted(
      redactor, {{"--root /root/runs root@cpu", "--root $HOME/runs $USER@$HOST"}, {"/rootfs/a", "$PATH/a"}});
}

TEST(Redactor, CredentialsBecomePlaceholders) {
  expect_redacted(
      Redactor({{"opaque-value", "$SECRET"}, {"", "$NOTHING"}}, kAlice),
      {{"https://bob:p@ss@example.org/v1", "https://$SECRET@example.org/v1"},
       {"http://example.org/?key=abc&n=1", "http://example.org/?key=$SECRET&n=1"},
       {"bad key " + kHubKey + ".", "bad key $SECRET."},
       {"(" + kApiKey + ")", "($SECRET)"},
       {"Authorization: Bearer a.b/c=", "Authorization: Bearer $SECRET"},
       {"HF_TOKEN=abc serve --api-key x/yz --port 1", "HF_TOKEN=$SECRET serve --api-key $SECRET --port 1"},
       {"xopaque-valuex", "x$SECRETx"}});
}

TEST(Redactor, WordsThatLookLikeKeysStay) {
  const Redactor redactor({}, kAlice);
  for (const char* text : {"hf_hub_download_timeout_setting", "task-0123456789abcdefABCDEF",
                           "a Bearer token.", "eos_token=2", "max_tokens=16", "key=value"}) {
    EXPECT_EQ(redactor.text(text), text);
  }
}

TEST(Redactor, JsonKeepsItsOrderAndLosesNoMember) {
  const Json record = Json::parse(R"({"z": 1.5, "argv": ["ssh", "tern", "--api-key", "abc", "--port", "1"],
      "headers": {"X-Api-Key": "abc"}, "api_key_env": "MY_KEY", "/a/x": null, "/b/x": [true, {}]})");
  EXPECT_EQ(
      dump_compact(Redactor({}, kAlice).json(record)),
      R"({"z":1.5,"argv":["ssh","$HOST","--api-key","$SECRET","--port","1"],)"
      R"j("headers":{"X-Api-Key":"$SECRET"},"api_key_env":"MY_KEY","$PATH/x":null,"$PATH/x (2)":[true,{}]})j");
}

TEST(FindPrivateText, FindsKeysAndHomesWithoutShowingTheKey) {
  const std::string text =
      R"({"a":"/Users/bob/x","b":"line\n)" + kHubKey + R"(","c":"in /nfs/home/eve and /root/x"})";
  using enum PrivateText::Kind;
  EXPECT_THAT(find_private_text(text),
              testing::ElementsAre(testing::FieldsAre(kHomePath, 6, "/Users/bob"),
                                   testing::FieldsAre(kSecret, text.find(kHubKey), "hf_AbC..."),
                                   testing::FieldsAre(kHomePath, text.find("/nfs"), "/nfs/home/eve"),
                                   testing::FieldsAre(kHomePath, text.find("/root"), "/root")));
  EXPECT_THAT(find_private_text("https://example.org/home/page /rootfs /home/"), testing::IsEmpty());
}

}  // namespace
}  // namespace assay
