#include "harness/measure/open_loop.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "harness/base/interrupt.h"

namespace assay {
namespace {

// Each free sender takes the next request and sleeps until it is due, so nothing stands between the timer and
// the send.
class Senders {
 public:
  explicit Senders(OpenLoop loop) : loop_(std::move(loop)), upcoming_(loop_.arrivals) {}
  Senders(const Senders&) = delete;
  Senders& operator=(const Senders&) = delete;
  ~Senders() { drain(); }

  LoopEnd run() {
    std::unique_lock lock(mutex_);
    const std::size_t count = std::min<std::size_t>(loop_.most_in_flight, loop_.arrivals.size());
    while (threads_.size() < count) threads_.emplace_back(&Senders::send_in_turn, this);
    start_ = Clock::now() + std::chrono::milliseconds(50);  // for them all to take their first
    while (!is_stopped_ && replies_ < loop_.arrivals.size()) {
      const std::size_t replies = replies_;
      lock.unlock();
      loop_.progressed(replies);
      sleep_unless_interrupted(std::chrono::milliseconds(10));
      const std::size_t due = count_due();
      lock.lock();
      end_if_overloaded(due);
    }
    lock.unlock();
    drain();
    if (thrown_) std::rethrow_exception(thrown_);
    return end_;
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Milliseconds = std::chrono::duration<double, std::milli>;

  double now_ms() const { return std::round(Milliseconds(Clock::now() - start_).count() * 1000) / 1000; }

  std::size_t count_due() {
    const double now = now_ms();
    while (next_due_ && next_due_->due_ms <= now) next_due_ = upcoming_.next();
    return next_due_ ? next_due_->number : upcoming_.size();
  }

  void end_if_overloaded(std::size_t due) {
    constexpr std::size_t kFewestErrors = 20;
    if (end_.requests == loop_.arrivals.size()) return;
    if (due >= replies_ + loop_.most_backlog) stop(kEndedByBacklog);
    if (end_.errors >= kFewestErrors && 2 * end_.errors > replies_) stop(kEndedByErrors);
  }

  void stop(const char* cause) {
    if (!std::exchange(is_stopped_, true)) end_.ended_by = cause;
    stopped_.notify_all();
  }

  void drain() {
    if (const std::scoped_lock lock(mutex_); !is_stopped_) stop(kEndedByDuration);
    for (std::thread& thread : std::exchange(threads_, {})) thread.join();
  }

  void send_in_turn() {
    std::unique_lock lock(mutex_);
    while (const std::optional<Arrival> arrival = is_stopped_ ? std::nullopt : loop_.arrivals.next()) {
      LoadTimes times{.due_ms = arrival->due_ms, .is_queued = now_ms() > arrival->due_ms};
      const auto due = start_ + std::chrono::ceil<Clock::duration>(Milliseconds(arrival->due_ms));
      // After a stop it still goes if a later one went, so that the level has no gap.
      if (stopped_.wait_until(lock, due, [&] { return is_stopped_; }) && arrival->number >= end_.requests)
        return;
      end_.requests = std::max(end_.requests, arrival->number + 1);
      lock.unlock();
      times.sent_ms = std::max(now_ms(), times.due_ms);
      OpenLoop::Reply reply = OpenLoop::Reply::kRouteLost;
      std::exception_ptr thrown;
      try {
        reply = loop_.ask(*arrival, times);
      } catch (...) {
        thrown = std::current_exception();
      }
      lock.lock();
      ++replies_;
      if (reply != OpenLoop::Reply::kAnswered) ++end_.errors;
      if (reply != OpenLoop::Reply::kRouteLost) continue;
      end_.has_lost_route = true;
      if (!thrown_) thrown_ = thrown;
      stop(kEndedByErrors);
    }
  }

  OpenLoop loop_;
  Arrivals upcoming_;  // a second pass over them, which keeps up with the clock
  std::optional<Arrival> next_due_ = upcoming_.next();
  Clock::time_point start_;
  std::vector<std::thread> threads_;

  std::mutex mutex_;
  std::condition_variable stopped_;
  bool is_stopped_ = false;
  std::size_t replies_ = 0;
  LoopEnd end_;
  std::exception_ptr thrown_;
};

}  // namespace

LoopEnd offer_load(OpenLoop loop) { return Senders(std::move(loop)).run(); }

}  // namespace assay
