#include <gmock/gmock.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <future>

#include "harness/base/errors.h"
#include "harness/base/interrupt.h"
#include "harness/base/stopwatch.h"
#include "harness/base/strings.h"
#include "harness/hub/hub_fixture_test.h"
#include "harness/hub/model_cache.h"
#include "tests/support/own_process.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

using testing::ElementsAre;

class Download : public testing::Test, public HubFixture {
 protected:
  void tamper_with_store(const std::function<void(const ServedRequest&, ServedReply&)>& change) {
    hub.tamper = [change](const ServedRequest& request, ServedReply& reply) {
      if (request.target.starts_with("/lfs/")) change(request, reply);
    };
  }
  void leave_partial(std::string_view bytes) const { folder.write(partial_weights().string(), bytes); }
  void expect_whole_weights() const {
    EXPECT_TRUE(read_file(fetch().folder / "model.safetensors") == weights);
  }
};

void cut_after(ServedReply& reply, std::size_t bytes) {
  reply.promised_length = reply.body.size();
  reply.stream = [start = reply.body.substr(0, bytes)](const ServedReply::Send& send) { send(start); };
}

TEST_F(Download, DroppedConnectionsResumeAndDoNotUseUpTheAttempts) {
  tamper_with_store([](const ServedRequest&, ServedReply& reply) { cut_after(reply, 70000); });
  std::vector<std::uint64_t> reported;
  progress = [&](std::string_view file, std::uint64_t done, std::uint64_t total) {
    EXPECT_EQ(total, hub.files.at(std::string(file)).size());
    if (file == "model.safetensors") reported.push_back(done);
  };
  expect_whole_weights();
  EXPECT_THAT(take_ranges(),
              ElementsAre("", "bytes=70000-", "bytes=140000-", "bytes=210000-", "bytes=280000-"));
  ASSERT_TRUE(std::ranges::is_sorted(reported));
  EXPECT_EQ(reported.front(), 0U);
  EXPECT_EQ(reported.back(), weights.size());
}

TEST_F(Download, AServerThatIgnoresRangeIsReadFromTheStart) {
  leave_partial(weights.substr(0, 1000));
  tamper_with_store([&](const ServedRequest&, ServedReply& reply) { reply = {.body = weights}; });
  expect_whole_weights();
  EXPECT_THAT(take_ranges(), ElementsAre("bytes=1000-"));
}

TEST_F(Download, AServerThatIgnoresRangeAndAlwaysDropsIsGivenUp) {
  tamper_with_store(
      [&](const ServedRequest&, ServedReply& reply) { cut_after(reply = {.body = weights}, 1000); });
  EXPECT_THAT([&] { fetch(); }, throws<EnvironmentError>("org/model", "3 attempts", "resumes"));
  EXPECT_FALSE(find());
}

TEST_F(Download, ARefusedRangeStartsAgain) {
  leave_partial(weights.substr(0, 1000));
  tamper_with_store([](const ServedRequest& request, ServedReply& reply) {
    if (request.headers.contains("range")) reply = {.status = 416};
  });
  expect_whole_weights();
}

TEST_F(Download, ALeftoverThatIsWrongOrTooLongIsFetchedAfresh) {
  leave_partial("wrong");
  expect_whole_weights();
  EXPECT_THAT(take_ranges(), ElementsAre("bytes=5-", ""));
  fs::remove(weights_blob());
  leave_partial(weights + "more");
  expect_whole_weights();
}

TEST_F(Download, ALeftoverThatIsWholeNeedsNoRequest) {
  leave_partial(weights);
  expect_whole_weights();
  EXPECT_THAT(take_ranges(), testing::IsEmpty());
}

TEST_F(Download, ATruncatedBlobIsReplaced) {
  fetch();
  fs::resize_file(weights_blob(), 10);
  EXPECT_FALSE(find());
  expect_whole_weights();
}

TEST_F(Download, OneWrongByteNeverReachesTheCache) {
  for (const std::string name : {"config.json", "model.safetensors"}) {
    hub.tamper = [&](const ServedRequest&, ServedReply& reply) {
      if (reply.body == hub.files.at(name)) reply.body[5] = '!';
    };
    EXPECT_THAT([&] { fetch(); }, throws<EnvironmentError>(name, "hash"));
    EXPECT_FALSE(fs::exists(stored("blobs") / hub.etag_of(name)));
    EXPECT_FALSE(fs::exists(stored("snapshots") / hub.commit / name));
  }
}

TEST_F(Download, MoreBytesThanWereListedAreNotWritten) {
  tamper_with_store([&](const ServedRequest&, ServedReply& reply) { reply.body += weights; });
  EXPECT_THAT([&] { fetch(); }, throws<EnvironmentError>("model.safetensors", "other bytes"));
  EXPECT_LE(fs::file_size(partial_weights()), weights.size());
}

TEST_F(Download, ABusyHubIsTriedAgainAndItsErrorPageIsNotSaved) {
  std::vector<int> statuses = {503, 429};
  tamper_with_store([&](const ServedRequest&, ServedReply& reply) {
    if (statuses.empty()) return;
    reply = {.status = statuses.back(), .headers = {{"Retry-After", "0"}}, .body = "busy"};
    statuses.pop_back();
  });
  expect_whole_weights();
  EXPECT_THAT(take_ranges(), ElementsAre("", "", ""));
}

TEST_F(Download, WaitsForTheEndOfTheHubsRateWindow) {
  std::optional<Stopwatch> window;
  tamper_with_store([&](const ServedRequest&, ServedReply& reply) {
    if (!window) window.emplace();
    if (window->elapsed_ms() < 1000)
      reply = {.status = 429, .headers = {{"RateLimit", R"("resolvers";r=0;t=1)"}}};
  });
  expect_whole_weights();
  EXPECT_THAT(take_ranges(), ElementsAre("", ""));
}

TEST_F(Download, AFileLargerThanTheDiskIsRefusedBeforeItStarts) {
  hub.tamper = [&](const ServedRequest& request, ServedReply& reply) {
    if (request.target.find("/tree/") == std::string::npos) return;
    reply.body = replace_all(reply.body, ":" + std::to_string(weights.size()), ":9000000000000000000");
  };
  EXPECT_THAT([&] { fetch(); }, throws<EnvironmentError>("model.safetensors", "free", "HF_HUB_CACHE"));
  EXPECT_THAT(take_ranges(), testing::IsEmpty());
}

TEST_F(Download, WaitsForTheProcessThatHoldsTheLockAndTakesItsBlob) {
  const std::string etag = hub.etag_of("model.safetensors");
  auto lock = ModelCache(settings.cache, "org/model").try_lock(etag);
  ASSERT_TRUE(lock && fs::exists(settings.cache / ".locks/models--org--model" / (etag + ".lock")));
  progress = [&](std::string_view file, std::uint64_t, std::uint64_t) {
    if (file != "model.safetensors" || !lock) return;
    folder.write(weights_blob().string(), weights);
    lock.reset();
  };
  expect_whole_weights();
  EXPECT_THAT(take_ranges(), testing::IsEmpty());
}

TEST_F(Download, SeveralAtOnceFetchTheWeightsOnce) {
  std::vector<std::future<void>> fetches(4);
  for (auto& one : fetches) one = std::async(std::launch::async, [&] { expect_whole_weights(); });
  for (auto& one : fetches) one.get();
  EXPECT_THAT(take_ranges(), ElementsAre(""));
}

TEST(DownloadInItsOwnProcess, ADiskThatFillsKeepsWhatCameAndResumes) {
  in_own_process([] {
    HubFixture model;
    catch_interrupts();
    rlimit original{};
    ::getrlimit(RLIMIT_FSIZE, &original);
    const rlimit small{100000, original.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &small);
    EXPECT_THAT([&] { model.fetch(); }, throws<EnvironmentError>("cannot write", ".incomplete"));
    ::setrlimit(RLIMIT_FSIZE, &original);
    EXPECT_TRUE(read_file(model.fetch().folder / "model.safetensors") == model.weights);
    EXPECT_THAT(model.take_ranges(), ElementsAre("", "bytes=100000-"));
  });
}

TEST(DownloadInItsOwnProcess, CtrlCEndsAStalledDownloadAndKeepsWhatCame) {
  in_own_process([] {
    std::promise<void> released;
    HubFixture model;
    catch_interrupts();
    model.hub.tamper = [&](const ServedRequest& request, ServedReply& reply) {
      if (!request.target.starts_with("/lfs/")) return;
      reply.stream = [&](const ServedReply::Send& send) {
        send(model.weights.substr(0, 1000));
        released.get_future().wait();
      };
    };
    model.progress = [](std::string_view, std::uint64_t done, std::uint64_t) {
      if (done == 1000) std::raise(SIGINT);
    };
    EXPECT_THAT([&] { model.fetch(); }, throws<EnvironmentError>("interrupted"));
    released.set_value();
    EXPECT_EQ(read_file(model.partial_weights()), model.weights.substr(0, 1000));
    EXPECT_FALSE(model.find());
  });
}

}  // namespace
}  // namespace assay
