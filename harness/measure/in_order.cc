#include "harness/measure/in_order.h"

#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <thread>
#include <variant>
#include <vector>

namespace assay {
namespace {

class Workers {
 public:
  explicit Workers(const RequestStream& stream) : stream_(&stream), end_(stream.count) {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  ~Workers() {
    {
      const std::scoped_lock lock(mutex_);
      end_ = 0;
    }
    for (std::thread& thread : threads_) thread.join();
  }

  void add() { threads_.emplace_back(&Workers::work, this); }

  Answer wait_for(std::size_t index) {
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [&] { return results_.contains(index); });
    Result result = std::move(results_.extract(index).mapped());
    if (const auto* error = std::get_if<std::exception_ptr>(&result)) std::rethrow_exception(*error);
    return std::get<Answer>(std::move(result));
  }

 private:
  using Result = std::variant<Answer, std::exception_ptr>;

  Result ask(const Slot& slot) const {
    try {
      return stream_->ask(slot);
    } catch (...) {
      return std::current_exception();
    }
  }

  void work() {
    std::unique_lock lock(mutex_);
    while (next_ < end_) {
      const std::size_t index = next_++;
      const Slot slot = stream_->slot_at(index);
      lock.unlock();
      Result result = ask(slot);
      lock.lock();
      if (std::holds_alternative<std::exception_ptr>(result)) end_ = 0;
      results_.emplace(index, std::move(result));
      finished_.notify_one();
    }
  }

  const RequestStream* stream_;
  std::mutex mutex_;
  std::condition_variable finished_;
  std::size_t next_ = 0;
  std::size_t end_;
  std::map<std::size_t, Result> results_;
  std::vector<std::thread> threads_;
};

}  // namespace

bool ask_in_order(const RequestStream& stream, int concurrency) {
  Workers workers(stream);
  const bool alone = concurrency == 1;
  for (int i = 0; i < concurrency && !alone; ++i) workers.add();
  for (std::size_t i = 0; i < stream.count; ++i) {
    if (!stream.take(alone ? stream.ask(stream.slot_at(i)) : workers.wait_for(i))) return false;
  }
  return true;
}

}  // namespace assay
