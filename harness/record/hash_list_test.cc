#include "harness/record/hash_list.h"

#include <gmock/gmock.h>

#include "harness/provenance/sha256.h"

namespace assay {
namespace {

TEST(HashList, IsWhatSha256sumPrints) {
  EXPECT_EQ(hash_list_text({{"a b", sha256("abc")}}),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad  a b\n");
}

TEST(HashList, NoOtherByteAnywhereGivesTheSameList) {
  const HashList hashes{{"rows.jsonl", sha256("a")}, {"run.json", sha256("b")}};
  const std::string text = hash_list_text(hashes);
  for (std::size_t at = 0; at < text.size(); ++at) {
    for (int byte = 0; byte < 256; ++byte) {
      std::string changed = text;
      changed[at] = static_cast<char>(byte);
      const ParsedHashList parsed = parse_hash_list(changed);
      ASSERT_EQ(parsed.faults.empty() && parsed.hashes == hashes, changed == text) << changed;
    }
  }
}

TEST(HashList, ARepeatedLineIsAFault) {
  const std::string line = hash_list_text({{"run.json", sha256("")}});
  EXPECT_THAT(parse_hash_list(line + line).faults, testing::ElementsAre("line 2 lists run.json again"));
}

}  // namespace
}  // namespace assay
