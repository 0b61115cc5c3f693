#pragma once

#include <cstdint>
#include <vector>

#include "sim/error.hpp"
#include "sim/time.hpp"

namespace locksim::sim {

// A binary heap of 16-byte keys, by time and then by order of arrival. What is due lives elsewhere, and is
// cancelled by forgetting its ticket.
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
    if (root_vacant_) {
      sink(entry);
    } else {
      heap_.push_back(entry);
      rise(heap_.size() - 1, entry);
    }
    return entry.ticket;
  }

  // Null if empty.
  const Entry* next() {
    if (root_vacant_) {
      const Entry last = heap_.back();
      heap_.pop_back();
      root_vacant_ = false;
      if (!heap_.empty()) sink(last);
    }
    return heap_.empty() ? nullptr : heap_.data();
  }

  // Removes what next() returned. Most events schedule another, which takes the root in one pass.
  void pop() { root_vacant_ = true; }

 private:
  static bool before(const Entry& a, const Entry& b) {
    // Times are never negative, so one wide comparison serves, and it needs no branch.
    __extension__ using Wide = unsigned __int128;
    const auto wide = [](const Entry& e) {
      return Wide{static_cast<std::uint64_t>(e.at.count())} << 64U | e.ticket;
    };
    return wide(a) < wide(b);
  }

  void rise(std::size_t hole, Entry entry) {
    while (hole > 0 && before(entry, heap_[(hole - 1) / 2])) {
      heap_[hole] = heap_[(hole - 1) / 2];
      hole = (hole - 1) / 2;
    }
    heap_[hole] = entry;
  }

  void sink(Entry entry) {
    root_vacant_ = false;
    Entry* const heap = heap_.data();
    const std::size_t size = heap_.size();
    std::size_t hole = 0;
    for (std::size_t child = 1; child < size; child = 2 * hole + 1) {
      if (child + 1 < size) child += static_cast<std::size_t>(before(heap[child + 1], heap[child]));
      if (!before(heap[child], entry)) break;
      heap[hole] = heap[child];
      hole = child;
    }
    heap[hole] = entry;
  }

  [[noreturn]] static void overflow() { throw LimitExceeded("too many timers or connections for one run"); }

  std::vector<Entry> heap_;
  std::uint64_t sequence_ = 0;
  bool root_vacant_ = false;
};

}  // namespace locksim::sim
