#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "sim/error.hpp"
#include "sim/slab.hpp"
#include "sim/time.hpp"

namespace locksim::sim {

// Keys of 16 bytes, by time and then by order of arrival. What is due lives elsewhere, and is cancelled by
// forgetting its ticket.
//
// Most events are packets that are due within milliseconds. Those go on a timing wheel, where they cost the
// same however many timers wait. A binary heap takes whatever the wheel does not.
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
    if (!wheel_.push(entry)) heap_.push(entry);
    return entry.ticket;
  }

  // Null if empty.
  const Entry* next() {
    const Entry* far = heap_.next();
    const Entry* near = wheel_.next();
    on_wheel_ = near != nullptr && (far == nullptr || before(*near, *far));
    return on_wheel_ ? near : far;
  }

  // Removes what next() has just returned.
  void pop() {
    if (on_wheel_) {
      wheel_.pop();
    } else {
      wheel_.turn_to(heap_.pop());
    }
  }

 private:
  static bool before(const Entry& a, const Entry& b) {
    // Times are never negative, so one wide comparison serves, and it needs no branch.
    __extension__ using Wide = unsigned __int128;
    const auto wide = [](const Entry& e) {
      return Wide{static_cast<std::uint64_t>(e.at.count())} << 64U | e.ticket;
    };
    return wide(a) < wide(b);
  }

  // 4,096 buckets of 4 microseconds, each a short sorted list. Two levels of bits say which are in use.
  class Wheel {
   public:
    Wheel() { cells_.take(); }

    // False if the entry is beyond the wheel's reach, or its bucket is crowded.
    bool push(Entry entry) {
      const std::uint64_t tick = tick_of(entry.at);
      // Leaving out the last word keeps the present word free of entries that have wrapped around.
      if (tick - present_ >= buckets - 64) return false;
      const std::size_t bucket = tick % buckets;
      std::uint32_t previous = nil, following = heads_[bucket];
      for (int passed = 0; following != nil && cells_[following].entry.at <= entry.at; ++passed) {
        if (passed == longest_search) return false;
        previous = following;
        following = cells_[following].next;
      }
      const std::uint32_t cell = cells_.take();
      cells_[cell].entry = entry;
      cells_[cell].next = following;
      (previous == nil ? heads_[bucket] : cells_[previous].next) = cell;
      used_[bucket / 64] |= std::uint64_t{1} << bucket % 64;
      used_words_ |= std::uint64_t{1} << bucket / 64;
      return true;
    }

    const Entry* next() {
      if (used_words_ == 0) return nullptr;
      const auto start = static_cast<int>(present_ / 64 % 64);
      const auto word =
          static_cast<std::size_t>(start + std::countr_zero(std::rotr(used_words_, start))) % 64;
      first_ = 64 * word + static_cast<std::size_t>(std::countr_zero(used_[word]));
      return &cells_[heads_[first_]].entry;
    }

    void pop() {
      const std::size_t bucket = first_;
      const std::uint32_t cell = heads_[bucket], following = cells_[cell].next;
      turn_to(cells_[cell].entry.at);
      heads_[bucket] = following;
      cells_.give_back(cell);
      const std::uint64_t left = used_[bucket / 64] ^= std::uint64_t{following == nil} << bucket % 64;
      used_words_ ^= std::uint64_t{left == 0} << bucket / 64;
    }

    // No entry may be earlier.
    void turn_to(Duration now) { present_ = std::max(present_, tick_of(now)); }

   private:
    static constexpr std::size_t buckets = 4096;
    static constexpr int longest_search = 8;
    static constexpr std::uint32_t nil = 0;  // That cell is never used.
    struct Cell {
      Entry entry{};
      std::uint32_t next = nil;
    };

    static std::uint64_t tick_of(Duration at) { return static_cast<std::uint64_t>(at.count()) >> 12U; }

    Slab<Cell> cells_;
    std::uint64_t present_ = 0, used_words_ = 0;
    std::size_t first_ = 0;
    std::array<std::uint64_t, buckets / 64> used_{};
    std::array<std::uint32_t, buckets> heads_{};
  };

  class Heap {
   public:
    void push(Entry entry) {
      if (root_vacant_) return sink(entry);
      std::size_t hole = entries_.size();
      entries_.push_back(entry);
      while (hole > 0 && before(entry, entries_[(hole - 1) / 2])) {
        entries_[hole] = entries_[(hole - 1) / 2];
        hole = (hole - 1) / 2;
      }
      entries_[hole] = entry;
    }

    const Entry* next() {
      if (root_vacant_) {
        const Entry last = entries_.back();
        entries_.pop_back();
        root_vacant_ = false;
        if (!entries_.empty()) sink(last);
      }
      return entries_.empty() ? nullptr : entries_.data();
    }

    // Most timers set another, which takes the root in one pass.
    Duration pop() {
      root_vacant_ = true;
      return entries_.front().at;
    }

   private:
    void sink(Entry entry) {
      root_vacant_ = false;
      Entry* const heap = entries_.data();
      const std::size_t size = entries_.size();
      std::size_t hole = 0;
      for (std::size_t child = 1; child < size; child = 2 * hole + 1) {
        if (child + 1 < size) child += static_cast<std::size_t>(before(heap[child + 1], heap[child]));
        if (!before(heap[child], entry)) break;
        heap[hole] = heap[child];
        hole = child;
      }
      heap[hole] = entry;
    }

    std::vector<Entry> entries_;
    bool root_vacant_ = false;
  };

  [[noreturn]] static void overflow() { throw LimitExceeded("too many timers or connections for one run"); }

  Heap heap_;
  std::uint64_t sequence_ = 0;
  bool on_wheel_ = false;
  Wheel wheel_;
};

}  // namespace locksim::sim
