#include "analysis/parallel.hpp"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

namespace locksim::detail {
namespace {

unsigned thread_count(const ParallelOptions& options) {
  return options.jobs > 0 ? options.jobs : std::max(std::thread::hardware_concurrency(), 1U);
}

class Loop {
 public:
  Loop(std::uint64_t count, const ParallelOptions& options, const std::function<void(std::uint64_t)>& work,
       const std::function<bool(std::uint64_t)>& consume)
      : count_(count), options_(options), work_(work), consume_(consume), slots_(window(options)) {}

  void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      room_.wait(lock, [&] { return stopped_ || begun_ < consumed_ + slots_.size(); });
      if (stopped_ || begun_ == count_) return;
      const std::uint64_t index = begun_++;
      lock.unlock();
      std::exception_ptr error;
      try {
        work_(index);
      } catch (...) {
        error = std::current_exception();
      }
      lock.lock();
      slots_[index % slots_.size()] = {true, error};
      consume_ready();
      room_.notify_all();
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  struct Slot {
    bool ready = false;
    std::exception_ptr error;
  };

  void consume_ready() {
    try {
      while (!stopped_ && slots_[consumed_ % slots_.size()].ready) {
        Slot& slot = slots_[consumed_ % slots_.size()];
        slot.ready = false;
        if (slot.error) std::rethrow_exception(slot.error);
        stopped_ = !consume_(consumed_++);
        if (options_.progress) options_.progress(consumed_);
      }
    } catch (...) {
      error_ = std::current_exception();
      stopped_ = true;
    }
  }

  std::uint64_t count_;
  const ParallelOptions& options_;
  const std::function<void(std::uint64_t)>& work_;
  const std::function<bool(std::uint64_t)>& consume_;

  std::mutex mutex_;
  std::condition_variable room_;
  std::vector<Slot> slots_;
  std::uint64_t begun_ = 0, consumed_ = 0;
  bool stopped_ = false;
  std::exception_ptr error_;
};

}  // namespace

std::size_t window(const ParallelOptions& options) { return std::size_t{32} * thread_count(options); }

void in_parallel(std::uint64_t count, const ParallelOptions& options,
                 const std::function<void(std::uint64_t)>& work,
                 const std::function<bool(std::uint64_t)>& consume) {
  Loop loop(count, options, work, consume);
  const std::uint64_t wanted = std::min<std::uint64_t>(thread_count(options), count);
  std::vector<std::thread> threads;
  threads.reserve(wanted);
  for (std::uint64_t i = 1; i < wanted; ++i) {
    try {
      threads.emplace_back([&] { loop.serve(); });
    } catch (const std::system_error&) {
      break;  // The threads that the system did give reach the same result.
    }
  }
  loop.serve();
  for (std::thread& thread : threads) thread.join();
  loop.rethrow();
}

}  // namespace locksim::detail
