#include "cli/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "cli/files.hpp"
#include "sim/time.hpp"
#include "values/words.hpp"

namespace locksim::cli {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool is_terminal(int descriptor) { return ::isatty(descriptor) != 0 && environment("TERM") != "dumb"; }

std::size_t columns(int descriptor) {
  winsize size{};
  return ::ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : Screen().width;
}

// Nothing can be done when standard error fails.
void to_standard_error(const std::string& text) { std::fputs(text.c_str(), stderr); }

std::string time_left(double seconds) {
  if (seconds < 90) return fmt::format("{:.0f} s", std::max(seconds, 1.0));
  if (seconds < 90 * 60) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

Screen screen() {
  return {.colour = is_terminal(STDOUT_FILENO) && environment("NO_COLOR").empty(),
          .width = std::clamp<std::size_t>(columns(STDOUT_FILENO), 60, 120)};
}

void print(std::string_view text) { write_file("-", text); }

void warn(std::string_view message) {
  std::string text = "locksim: ";
  for (const std::string_view line : split(message, '\n')) text += printable(line) + '\n';
  to_standard_error(text);
}

ProgressBar::ProgressBar(std::uint64_t total, std::string unit, std::uint64_t done)
    : enabled_(is_terminal(STDERR_FILENO)),
      unit_(std::move(unit)),
      done_at_start_(done),
      done_(done),
      total_(total),
      start_(std::chrono::steady_clock::now()),
      next_draw_(start_ + 500ms) {}

void ProgressBar::advance(std::uint64_t steps) {
  if (!enabled_) return;
  const std::lock_guard lock(mutex_);
  done_ += steps;
  draw();
}

void ProgressBar::update(std::uint64_t done, std::uint64_t total) {
  if (!enabled_) return;
  const std::lock_guard lock(mutex_);
  done_ = done;
  total_ = total;
  draw();
}

std::function<void(double)> ProgressBar::part_of_a_step() {
  if (!enabled_) return {};
  return [this](double part) {
    const std::lock_guard lock(mutex_);
    parts_ += part;
    draw();
  };
}

void ProgressBar::clear() {
  const std::lock_guard lock(mutex_);
  if (shown_) to_standard_error("\r\x1b[K");
  shown_ = false;
}

void ProgressBar::draw() {
  const auto now = std::chrono::steady_clock::now();
  const double since_start =
      std::max(parts_, static_cast<double>(done_) - static_cast<double>(done_at_start_));
  const double left = static_cast<double>(total_) - static_cast<double>(done_at_start_) - since_start;
  if (now < next_draw_ || since_start <= 0 || left < 0) return;
  next_draw_ = now + 100ms;
  constexpr std::size_t cells = 24;
  const double share = 1 - left / static_cast<double>(total_);
  const std::string done = unit_.empty()
                               ? fmt::format("{:.0f}%", 100 * share)
                               : fmt::format("{} of {} {}", with_commas(done_), with_commas(total_), unit_);
  const std::string line =
      fmt::format("[{:<{}}] {}, {} left", std::string(static_cast<std::size_t>(cells * share), '#'), cells,
                  done, time_left(seconds(now - start_) / since_start * left));
  // A line that wrapped could not be redrawn in place.
  to_standard_error(fmt::format("\r{}\x1b[K", line.substr(0, columns(STDERR_FILENO) - 1)));
  shown_ = true;
}

}  // namespace locksim::cli
