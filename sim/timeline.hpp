#pragma once

#include "sim/event_queue.hpp"
#include "sim/record.hpp"

namespace locksim::sim {

// What the parts of the kernel share: the present, what is due, and the record of what has happened.
struct Timeline {
  Duration now{};     // Since the world was made.
  Duration origin{};  // Time zero.

  Observer* observer = nullptr;
  bool detail = false;
  std::uint64_t records = 0;
  EventId current = EventId::none;  // The cause of whatever happens next.
  EventQueue queue;

  TrueTime true_time() const { return TrueTime(now - origin); }
  EventId next_id() { return static_cast<EventId>(++records); }

  // Shows a record that has its id.
  void show(Record record) const {
    record.at = true_time();
    if (observer != nullptr) observer->on_record(record);
  }
};

}  // namespace locksim::sim
