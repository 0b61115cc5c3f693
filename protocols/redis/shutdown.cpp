// A primary that is asked to stop first lets its replicas catch up. Only then does it save its data.

#include <algorithm>

#include "protocols/redis/constants.hpp"
#include "protocols/redis/server.hpp"
#include "protocols/redlock/constants.hpp"

namespace locksim::redis {
namespace {

struct ShutdownCheck {
  static constexpr std::string_view kind = "isReadyToShutdown";
  protocols::Order order;
  MonotonicTime until;
};

struct WaitsForReplicas {
  static constexpr std::string_view kind = "WaitsForReplicas";
  static constexpr std::string_view text =
      "pauses writes, and waits up to {limit} for its replicas before it saves";
  static constexpr bool notable = true;
  Duration limit{};
  void describe(Fields& out) const { out.add("limit", limit); }
};

}  // namespace

// Redis also sends GETACK, but the answer leaves that command out of its offset, and so ends no wait.
bool Server::delay_shutdown_on(sim::Context& context, sim::View timer) {
  if (const auto* check = timer.get_if<ShutdownCheck>()) {
    if (ready_to_shut_down() || context.monotonic() >= check->until) {
      redlock::Server::on_timer(context, sim::Payload(check->order).view());
    } else {
      context.set_timer(redlock::cron_period, *check);
    }
    return true;
  }
  const auto* order = timer.get_if<protocols::Order>();
  if (order == nullptr || order->operation != protocols::Operation::stop) return false;
  if (writes_paused_) return true;
  if (ready_to_shut_down()) return false;
  writes_paused_ = true;
  context.emit(WaitsForReplicas{shutdown_timeout});
  context.set_timer(redlock::cron_period, ShutdownCheck{*order, context.monotonic() + shutdown_timeout});
  return true;
}

// Even a healthy replica is often behind, until the acknowledgement that it sends once a second.
bool Server::ready_to_shut_down() const {
  return std::ranges::all_of(
      replicas_, [this](const Replica& replica) { return replica.ack_offset >= offset_ && !replica.behind; });
}

}  // namespace locksim::redis
