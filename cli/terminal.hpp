#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

#include "analysis/report/text.hpp"

namespace locksim::cli {

// Standard output's. Colour is on only for a terminal, and unless NO_COLOR is set.
Screen screen();

// Writes results to standard output, as they are. Throws InputError on a closed pipe or a full disk.
void print(std::string_view text);
// Writes a message to standard error, made printable, after "locksim: ".
void warn(std::string_view message);

// A bar with the time left, on standard error if that is a terminal. Quick work never shows it.
class ProgressBar {
 public:
  // Without a unit it shows the share that is done, and not a count.
  // `done` is work finished earlier, which says nothing about the pace.
  explicit ProgressBar(std::uint64_t total, std::string unit = "runs", std::uint64_t done = 0);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  // These are cheap, and any thread may call them.
  void advance(std::uint64_t steps = 1);
  void update(std::uint64_t done, std::uint64_t total);
  // For RunOptions::progress: it adds a part of one step. Empty if the bar is never shown.
  std::function<void(double)> part_of_a_step();
  // Takes the bar off the screen, so that other text can be printed.
  void clear();

 private:
  void draw();

  const bool enabled_;
  const std::string unit_;
  const std::uint64_t done_at_start_;
  std::mutex mutex_;
  std::uint64_t done_, total_;
  double parts_ = 0;
  std::chrono::steady_clock::time_point start_, next_draw_;
  bool shown_ = false;
};

}  // namespace locksim::cli
