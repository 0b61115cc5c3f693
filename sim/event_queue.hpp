#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "sim/error.hpp"
#include "sim/time.hpp"

namespace locksim::sim {

// Keys of 16 bytes, by time and then by order of arrival. What is due lives elsewhere, and is cancelled by
// forgetting its ticket.
//
// Most events are packets that are due within milliseconds, or timers that are due within seconds. Each has a
// timing wheel, where it costs the same however many others wait. A binary heap takes the rest.
class EventQueue {
 public:
  enum class Kind : std::uint8_t { packet, timer, sync, wake, launch, alarm };
  // Never 0.
  using Ticket = std::uint64_t;

  static constexpr unsigned slot_bits = 23;
  static constexpr std::uint32_t slot_count = 1U << slot_bits;
  static constexpr std::uint64_t ticket_count = std::uint64_t{1} << (64 - slot_bits - 3);

  struct Entry {
    Duration at;
    Ticket ticket;
    Kind kind() const { return static_cast<Kind>((ticket >> slot_bits) & 7U); }
    std::uint32_t slot() const { return static_cast<std::uint32_t>(ticket) & (slot_count - 1); }
  };

  Ticket push(Duration at, Kind kind, std::uint32_t slot) {
    if (slot >= slot_count || ++sequence_ >= ticket_count) overflow();
    const Entry entry{at, (sequence_ << 3U | static_cast<std::uint64_t>(kind)) << slot_bits | slot};
    if (!near_.push(entry)) push_far(entry);
    return entry.ticket;
  }

  // Null if empty.
  const Entry* next() const {
    const Entry& first = !near_.empty() && before(near_.first(), first_far_) ? near_.first() : first_far_;
    return first.ticket == never.ticket ? nullptr : &first;
  }

  // Removes what next() returns.
  void pop() { pop_by(Duration::max()); }

  // Removes the next entry and returns it, if it is due by then.
  std::optional<Entry> pop_by(Duration end) {
    if (!near_.empty()) {
      const std::size_t bucket = near_.first_bucket();
      const Entry entry = near_.first_in(bucket);
      if (before(entry, first_far_)) {
        if (entry.at > end) return std::nullopt;
        near_.pop(bucket);
        return entry;
      }
    }
    const Entry entry = first_far_;
    if (entry.at > end || entry.ticket == never.ticket) return std::nullopt;
    pop_far();
    return entry;
  }

 private:
  // It stands at the end of everything.
  static constexpr Entry never{Duration::max(), UINT64_MAX};

  static bool before(const Entry& a, const Entry& b) {
    // Times are never negative, so one wide comparison serves, and it needs no branch.
    __extension__ using Wide = unsigned __int128;
    const auto wide = [](const Entry& e) {
      return Wide{static_cast<std::uint64_t>(e.at.count())} << 64U | e.ticket;
    };
    return wide(a) < wide(b);
  }

  // 4,096 buckets of 2^TickBits nanoseconds, each a short sorted list. Two levels of bits say which
  // are in use.
  template <unsigned TickBits>
  class Wheel {
   public:
    bool empty() const { return used_words_ == 0; }

    // False if the entry is beyond the wheel's reach, or its bucket or the wheel is crowded.
    bool push(Entry entry) {
      const std::uint64_t tick = tick_of(entry.at);
      // Leaving out the last word keeps the present word free of entries that have wrapped around.
      if (tick - present_ >= buckets - 64) return false;
      if (free_ == nil && !grow()) return false;
      const std::size_t bucket = tick % buckets;
      const std::uint64_t bit = std::uint64_t{1} << bucket % 64;
      Cell* const cells = cells_.data();
      Number* link = &heads_[bucket];
      // The bit is in the processor's cache, and the head of an empty bucket seldom is.
      Number following = (used_[bucket / 64] & bit) == 0 ? nil : *link;
      for (int passed = 0; following != nil && cells[following].entry.at <= entry.at; ++passed) {
        if (passed == longest_search) return false;
        link = &cells[following].next;
        following = *link;
      }
      Cell& cell = cells[free_];
      *link = std::exchange(free_, cell.next);
      cell = {entry, following};
      used_[bucket / 64] |= bit;
      used_words_ |= std::uint64_t{1} << bucket / 64;
      return true;
    }

    // The wheel must not be empty.
    std::size_t first_bucket() const {
      const std::uint64_t start = present_ / 64;
      const std::uint64_t word =
          (start + lowest_bit(std::rotr(used_words_, static_cast<int>(start % 64)))) % 64;
      return 64 * word + lowest_bit(used_[word]);
    }
    const Entry& first_in(std::size_t bucket) const { return cells_[heads_[bucket]].entry; }
    const Entry& first() const { return first_in(first_bucket()); }

    // Removes the first entry, which lies in that bucket.
    void pop(std::size_t bucket) {
      const Number number = heads_[bucket];
      Cell& cell = cells_[number];
      const Number following = std::exchange(cell.next, std::exchange(free_, number));
      heads_[bucket] = following;
      present_ = tick_of(cell.entry.at);
      // The bucket's bit is the lowest of its word.
      const std::uint64_t left = used_[bucket / 64] &= used_[bucket / 64] - std::uint64_t{following == nil};
      used_words_ ^= std::uint64_t{left == 0} << bucket / 64;
    }

    // No entry may be earlier.
    void turn_to(Duration now) { present_ = std::max(present_, tick_of(now)); }

   private:
    static constexpr std::size_t buckets = 4096;
    static constexpr int longest_search = 8;
    using Number = std::uint16_t;     // Of a cell.
    static constexpr Number nil = 0;  // That cell is never used.
    struct Cell {
      Entry entry{};
      Number next = nil;  // In its bucket, or among the free cells.
    };

    static std::uint64_t tick_of(Duration at) { return static_cast<std::uint64_t>(at.count()) >> TickBits; }
    static std::uint64_t lowest_bit(std::uint64_t bits) {
      return static_cast<unsigned>(__builtin_ctzll(bits));
    }

    [[gnu::noinline]] bool grow() {
      if (cells_.size() > UINT16_MAX) return false;
      free_ = static_cast<Number>(cells_.size());
      cells_.emplace_back();
      return true;
    }

    std::vector<Cell> cells_{Cell{}};
    Number free_ = nil;
    std::uint64_t present_ = 0, used_words_ = 0;
    std::array<std::uint64_t, buckets / 64> used_{};
    std::array<Number, buckets> heads_{};
  };

  class Heap {
   public:
    const Entry& first() const { return entries_.front(); }

    void push(Entry entry) {
      entries_.push_back(entry);
      std::ranges::push_heap(entries_, after);
    }

    void pop() {
      const Entry last = entries_.back();
      entries_.pop_back();
      Entry* const heap = entries_.data();
      const std::size_t size = entries_.size();
      std::size_t hole = 0;
      // Unlike std::pop_heap, this picks the child without a branch.
      for (std::size_t child = 1; child < size; child = 2 * hole + 1) {
        if (child + 1 < size) child += static_cast<std::size_t>(before(heap[child + 1], heap[child]));
        if (!before(heap[child], last)) break;
        heap[hole] = heap[child];
        hole = child;
      }
      heap[hole] = last;
    }

   private:
    static constexpr auto after = [](const Entry& a, const Entry& b) { return before(b, a); };

    std::vector<Entry> entries_{never};
  };

  [[gnu::noinline]] void push_far(Entry entry) {
    if (entry.at < first_far_.at) first_far_ = entry;
    if (!far_.push(entry)) heap_.push(entry);
  }

  void pop_far() {
    near_.turn_to(first_far_.at);
    if (first_far_.ticket == heap_.first().ticket) {
      far_.turn_to(first_far_.at);
      heap_.pop();
    } else {
      far_.pop(far_.first_bucket());
    }
    first_far_ = far_.empty() ? heap_.first() : std::min(far_.first(), heap_.first(), before);
  }

  [[noreturn]] static void overflow() { throw LimitExceeded("too many timers or connections for one run"); }

  std::uint64_t sequence_ = 0;
  Entry first_far_ = never;  // The first entry of far_ and heap_.
  Heap heap_;
  Wheel<12> near_;  // Buckets of 4 microseconds.
  Wheel<21> far_;   // Buckets of 2 milliseconds.
};

}  // namespace locksim::sim
