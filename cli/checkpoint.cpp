#include "cli/checkpoint.hpp"

#include <fmt/core.h>

#include <atomic>
#include <csignal>
#include <cstdio>

#include "analysis/study/sweep/runner.hpp"
#include "analysis/study/sweep/saved.hpp"
#include "cli/files.hpp"
#include "cli/terminal.hpp"

namespace locksim::cli {
namespace {

constexpr auto period = 1s;

std::atomic<int> caught{0};

void note_signal(int signal) { caught = signal; }

// A signal that the caller ignores, as nohup does, stays ignored.
void handle_signals(void (*handler)(int)) {
  for (const int signal : ending_signals) {
    if (std::signal(signal, handler) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

}  // namespace

Checkpoint::Checkpoint(std::string path, const sweep::Sweep& sweep)
    : path_(std::move(path)), sweep_(sweep), watcher_([this] { watch(); }) {
  handle_signals(note_signal);
}

Checkpoint::~Checkpoint() {
  if (!watcher_.joinable()) return;
  stop();
  if (Clock::now() - start_ >= period) save_and_say();
}

void Checkpoint::discard() {
  stop();
  std::remove(path_.c_str());
}

void Checkpoint::stop() {
  {
    const std::lock_guard lock(guard_);
    stopping_ = true;
  }
  wake_.notify_all();
  watcher_.join();
  handle_signals(end_by_signal);
}

void Checkpoint::watch() {
  std::unique_lock lock(guard_);
  Clock::time_point due = start_ + period;
  while (!wake_.wait_for(lock, 50ms, [&] { return stopping_; })) {
    if (const int signal = caught; signal != 0) {
      save_and_say();
      end_by_signal(signal);
    }
    if (const Clock::time_point before = Clock::now(); before >= due) {
      save();
      // A very large sweep is saved less often, so that saving takes no more than a tenth of the time.
      due = Clock::now() + std::max<Clock::duration>(period, 10 * (Clock::now() - before));
    }
  }
}

// A sweep that cannot be saved can still finish.
bool Checkpoint::save() {
  try {
    write_file(path_, sweep::save(sweep_));
    return true;
  } catch (const std::exception& error) {
    if (!std::exchange(warned_, true))
      warn(fmt::format("no checkpoint is kept: {}; --checkpoint names another file", error.what()));
    return false;
  }
}

void Checkpoint::save_and_say() {
  if (!save()) return;
  warn(fmt::format("{} saved in {}; add --resume to the same command to go on",
                   counted(runs_done(sweep_), "run is", "runs are"), path_));
}

}  // namespace locksim::cli
