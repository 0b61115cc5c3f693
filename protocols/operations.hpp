#pragma once

// What an operator does to a running service.

#include "protocols/lock.hpp"
#include "sim/process.hpp"

namespace locksim::protocols {

enum class Operation : std::uint8_t {
  stop,             // The subject shuts down in good order, and exits.
  transfer_leader,  // The subject, if it leads, is to be replaced.
  delete_lock,      // Every claim of the subject, a client, is removed.
  evict,            // The subject drops its claims to free memory.
  defrag,           // The subject's storage blocks, until the order that `ends` it.
};

// A signal. It goes to its subject, except that every server gets a transfer_leader or a delete_lock, and
// those that an operator would ask act on it.
struct Order {
  static constexpr std::string_view kind = "Order";
  Operation operation = Operation::stop;
  bool ends = false;
  NodeId subject = NodeId::none;
};

// For on_signal. The order comes back as a timer, so a frozen process acts on it only when it wakes.
inline void defer_order(sim::Context& context, sim::View signal) {
  if (const auto* order = signal.get_if<Order>()) context.set_timer(0s, *order);
}

struct OrderRefused {
  static constexpr std::string_view kind = "OrderRefused";
  static constexpr std::string_view text = "refuses the operator: {why}";
  static constexpr bool notable = true;
  const char* why = "";
  void describe(sim::Fields& out) const { out.add("why", why); }
};

}  // namespace locksim::protocols
