#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "analysis/study/sweep/sweep.hpp"

namespace locksim::cli {

// Saves a running sweep about once a second, and at once on Ctrl-C or a request to terminate, after which the
// signal takes its course. A quick sweep leaves no file.
class Checkpoint {
 public:
  // The sweep may change only under guard().
  Checkpoint(std::string path, const sweep::Sweep& sweep);
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  // Unless the checkpoint was discarded, something went wrong: it saves what there is.
  ~Checkpoint();

  std::mutex& guard() { return guard_; }
  // The results are safe elsewhere.
  void discard();

 private:
  using Clock = std::chrono::steady_clock;

  void watch();
  void stop();
  bool save();
  void save_and_say();

  const std::string path_;
  const sweep::Sweep& sweep_;
  const Clock::time_point start_ = Clock::now();
  std::mutex guard_;
  std::condition_variable wake_;
  bool stopping_ = false, warned_ = false;
  std::thread watcher_;
};

}  // namespace locksim::cli
