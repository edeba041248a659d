#include <string>

#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "tests/edited_run.h"
#include "tests/workspace.h"

namespace assay {
namespace {

class Signing : public testing::Test {
 protected:
  void SetUp() override {
    if (in_shell("command -v ssh-keygen").status != 0) {
      GTEST_SKIP() << "ssh-keygen is not installed (Debian: openssh-client)";
    }
    ASSERT_THAT(in_shell("for name in ann bob; do ssh-keygen -q -t ed25519 -N '' -C '' -f $name; done"),
                exits(0));
    here.write("signers", signer("ann"));
    run = here.finished_run();
  }

  CommandResult in_shell(const std::string& script) const {
    return run_command({{"sh", "-c", script, "sh", run}, {}, here.path()}, Seconds(60));
  }
  std::string signer(const std::string& name) const {
    return fmt::format("{}@example.org {}\n", name, trim(read_file(here / (name + ".pub"))));
  }
  CommandResult sign(const char* key = "ann") const { return here.assay({"sign", run, "--key", key}); }
  CommandResult audit() const { return here.assay({"audit", "--signers", "signers"}); }

  Workspace here;
  fs::path run;
};

TEST_F(Signing, TheAuditAndOpenSshAgreeOnWhoSigned) {
  EXPECT_THAT(audit(), exits(1, "is not signed"));
  ASSERT_THAT(sign(), exits(0, "SHA256SUMS.sig"));
  EXPECT_THAT(audit(), exits(0, "1 run signed by ann@example.org"));
  EXPECT_THAT(here.assay({"audit"}), exits(0, "SHA256SUMS.sig: was not checked"));
  EXPECT_THAT(
      in_shell(
          R"(ssh-keygen -Y verify -f signers -I ann@example.org -n assay -s "$1/SHA256SUMS.sig" <"$1/SHA256SUMS")"),
      exits(0, "Good"));

  EXPECT_THAT(sign("bob"), exits(0, "replaces"));
  EXPECT_THAT(audit(), exits(1, "none of the allowed signers"));
}

TEST_F(Signing, AnEditFailsThoughEveryHashIsMadeAgain) {
  ASSERT_THAT(sign(), exits(0));
  edit_record(run, [](Json& record) { record["hardware"]["cpu"] = "A slower one"; });
  ASSERT_THAT(here.assay({"audit"}), exits(0));
  EXPECT_THAT(audit(), exits(1, "is not ann@example.org's signature of this run"));
  fs::remove(run / "SHA256SUMS");
  EXPECT_THAT(audit(), exits(1, "is not signed"));
}

TEST_F(Signing, NobodyIsCreditedWithRowsThatTheSignedListDoesNotDescribe) {
  ASSERT_THAT(sign(), exits(0));
  write_file_atomically(run / "rows.jsonl", read_file(run / "rows.jsonl") + '\n');
  const CommandResult result = audit();
  EXPECT_THAT(result, exits(1, "rows.jsonl"));
  EXPECT_THAT(result.output, testing::Not(testing::HasSubstr("signed by")));
}

TEST_F(Signing, AnUnfinishedFinalRunPassesOnlyBesideItsSignedSuccessor) {
  const fs::path first = here.finished_run({"--final", "--label", "a"});
  unseal(first, 3);
  ASSERT_THAT(here.run({"--final", "--label", "a", "--supersede", "it stopped"}), exits(0));
  for (const fs::path& each : here.runs()) {
    if (each == first) continue;
    ASSERT_THAT(here.assay({"sign", each, "--key", "ann"}), exits(0));
  }
  EXPECT_THAT(audit(), exits(0, "2 runs signed by"));
  EXPECT_THAT(here.assay({"audit", first, "--signers", "signers"}), exits(1, "is not signed"));
}

TEST_F(Signing, ASignatureForAnotherPurposeOrADamagedOneFails) {
  ASSERT_THAT(in_shell(R"(ssh-keygen -q -Y sign -n file -f ann "$1/SHA256SUMS")"), exits(0));
  EXPECT_THAT(audit(), exits(1, "namespace"));
  write_file_atomically(run / "SHA256SUMS.sig", "noise");
  EXPECT_THAT(audit(), exits(1, "SHA256SUMS.sig"));
}

TEST_F(Signing, NoRunIsSignedUnlessAllAreWholeAndSound) {
  const fs::path other = here.finished_run({"--label", "other"});
  const auto sign_both = [&] { return here.assay({"sign", run, other, "--key", "ann"}); };
  EXPECT_THAT(sign("absent"), exits(2, "absent"));
  EXPECT_THAT(sign("signers"), exits(2, "cannot sign with signers"));
  edit_rows(other, [](std::vector<Json>& rows) { rows.back()["latency_ms"] = 1; });
  EXPECT_THAT(sign_both(), exits(1, "nothing was signed"));
  unseal(other, 3);
  EXPECT_THAT(sign_both(), exits(2, "unfinished"));
  EXPECT_FALSE(fs::exists(run / "SHA256SUMS.sig"));
}

TEST_F(Signing, TheSignersAreReadAsPeopleSaveThem) {
  ASSERT_THAT(sign(), exits(0));
  here.write("signers",
             "\xEF\xBB\xBF# The team\r\n\r\n" + replace_all(signer("bob"), "\n", "\r\n") +
                 std::string(trim(replace_all(signer("ann"), ".org ", ".org\tnamespaces=\"git,assay\" "))));
  EXPECT_THAT(audit(), exits(0, "signed by ann@example.org"));
  here.write("signers", replace_all(signer("bob") + signer("ann"), "\n", "\r"));
  EXPECT_THAT(audit(), exits(0, "signed by ann@example.org"));
  EXPECT_THAT(here.assay({"audit", "--signers", "ann.pub"}),
              exits(2, "line 1", "a name and then a public key"));
  here.write("signers", "");
  EXPECT_THAT(audit(), exits(2, "lists no signer"));
}

}  // namespace
}  // namespace assay
