#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "protocols/protocol.hpp"
#include "scenarios/format/scenario.hpp"
#include "sim/distribution.hpp"

namespace locksim {

// These enums are in the order of their settings' choices.
enum class Guard : std::uint8_t { none, fence, fence_writes, owner, version, unique };
enum class RoundMode : std::uint8_t { write, read, downgrade };
enum class WhenDown : std::uint8_t { wait, fail_fast, cached };
enum class Step : std::uint8_t { request, applied, grant, read, write, release, mark };
enum class FaultKind : std::uint8_t {
  pause,
  hang,
  crash,
  power_loss,
  partition,
  delay,
  disconnect,
  slow_disk,
  clock_step,
  clock_drift,
  disk_loss,
  restore,
  long_hold,
  stop,
  rolling_restart,
  transfer_leader,
  delete_lock,
  evict,
  defrag,
};

// As a scenario file spells them.
std::string_view name(Step step);
std::string_view name(FaultKind kind);
// False for a fault that is over at once.
constexpr bool takes_length(FaultKind kind) {
  return kind != FaultKind::disconnect && kind != FaultKind::long_hold &&
         kind != FaultKind::transfer_leader && kind != FaultKind::delete_lock && kind != FaultKind::evict;
}
// For the kinds that do nothing unless the service offers it.
constexpr std::optional<protocols::Operation> operation_of(FaultKind kind) {
  if (kind == FaultKind::transfer_leader) return protocols::Operation::transfer_leader;
  if (kind == FaultKind::delete_lock) return protocols::Operation::delete_lock;
  if (kind == FaultKind::evict) return protocols::Operation::evict;
  if (kind == FaultKind::defrag) return protocols::Operation::defrag;
  return std::nullopt;
}
constexpr bool strikes_only_clients(FaultKind kind) {
  return kind == FaultKind::hang || kind == FaultKind::long_hold || kind == FaultKind::delete_lock;
}
constexpr bool operates_on_servers(FaultKind kind) {
  return kind == FaultKind::rolling_restart || kind == FaultKind::transfer_leader ||
         kind == FaultKind::evict || kind == FaultKind::defrag;
}

// Job n of each lock falls due at n * every.
struct Jobs {
  enum class Mark : std::uint8_t { after, before, together, never };

  Duration every{};
  Mark mark = Mark::after;
  sim::Distribution jitter;
  bool marked_in_service = false;

  std::int64_t due_by(Duration since_zero) const { return since_zero / every; }
};

// From the first stop of a rolling restart to its last start, if it never has to wait.
constexpr Duration rolling_length(std::size_t servers, Duration down, Duration gap) {
  Duration length = down;
  for (std::size_t turn = 1; turn < servers; ++turn) length = std::min(length + gap + down, max_duration);
  return length;
}

// What the clients of one [[clients]] table do.
struct Workload {
  enum class Via : std::uint8_t { any, leader, follower, named };

  sim::Distribution start, hold, think, between_locks;
  std::optional<sim::Distribution> arrival_gap, background_gap;
  std::optional<std::int64_t> rounds;
  Duration ttl{};
  Via via = Via::any;
  NodeId via_server = NodeId::none;
  bool stop_on_loss = false;
  RoundMode mode = RoundMode::write;
  double read_chance = 0;
  // Running totals of the weights of the locks to choose from.
  std::shared_ptr<const std::vector<double>> popularity;
  int locks_per_round = 1;
  bool sort_locks = true;
  int reenter = 0;
  bool count_in_node = false;
  std::optional<Duration> acquire_timeout, resource_timeout;
  bool try_lock = false;
  bool clean_up = true;
  WhenDown when_down = WhenDown::wait;
  bool retry_refused = false;
  protocols::Policy policy;
  sim::Distribution stop_takes;
  std::optional<Jobs> jobs;  // As in the plan.
};

struct NodePlan {
  std::string name;
  std::size_t site = 0;
  // Clients only.
  std::shared_ptr<const Workload> workload;
  std::size_t table = 0;      // Its place among the scenario's [[clients]].
  std::vector<LockId> locks;  // Empty if it chooses anew for each round.
};

enum class Role : std::uint8_t {
  leader,
  follower,
  holder,
  waiter,
  holder_server,
  any_server,
  any_client,
  minority,
  majority,
};

// A `target` or `from`: the nodes, and whoever has the roles when the fault fires.
struct Selection {
  bool given = false;
  std::vector<NodeId> nodes;
  std::vector<Role> roles;
};

struct FaultPlan {
  std::string name;
  FaultKind kind = FaultKind::pause;
  Selection target, from;
  // For each-server and each-client: every one of these nodes gets an independent copy of the fault.
  std::vector<NodeId> each;
  bool one_way = false;
  sim::Distribution by;
  double rate = 1;
  Duration backup_at{};
  std::optional<sim::Distribution> at, every, length;
  std::optional<Duration> until;
  std::optional<Step> on;
  std::int64_t nth = 1;
  std::optional<std::size_t> after, after_end;
  bool leader_first = false;
  bool wait_for_health = false;
  std::optional<sim::Distribution> gap;  // With it, `length` is only the usual length of the rolling restart.
};

// A scenario checked as a whole and bound to one protocol. Immutable: any number of threads may run it.
struct Plan {
  const protocols::Protocol* protocol = nullptr;
  std::shared_ptr<const protocols::Service> service;
  protocols::Cluster cluster;
  std::string title;
  Duration duration{}, max_stall{}, outage_after{};
  Duration ttl{}, effective_ttl{};

  // By node id: the voting servers, the observers, the resource, then the clients.
  std::vector<NodePlan> nodes;
  NodeId resource = NodeId::none;
  std::vector<std::string> locks;  // By lock id.
  std::vector<FaultPlan> faults;   // As in the scenario.

  std::vector<std::string> sites;  // Empty if the scenario has none; every node is then in site 0.
  // routes[a][b] lists the latencies that a packet from site a to site b adds up.
  std::vector<std::vector<std::vector<sim::Distribution>>> routes;
  double loss = 0;
  sim::Distribution fsync, service_time, resource_service_time;
  Guard guard = Guard::none;

  // Sentences that every result of this plan carries.
  std::vector<std::string> notes;
  protocols::Semantics semantics;  // As the service declares them.
  // No packet loses this much time to retransmissions. Only `risk` lowers it, and stages those losses itself.
  Duration losses_below = Duration::max();
  std::optional<Jobs> jobs{};

  std::size_t server_count() const { return sim::index(resource); }  // With observers.
  std::size_t first_client() const { return sim::index(resource) + 1; }
  bool is_server(NodeId node) const { return node < resource; }
  bool is_client(NodeId node) const { return node > resource && node != NodeId::none; }
  bool has_effect(FaultKind kind) const {
    const std::optional<protocols::Operation> operation = operation_of(kind);
    return !operation || service->offers(*operation);
  }
  const std::string& name(NodeId node) const { return nodes[sim::index(node)].name; }
  const std::string& name(LockId lock) const { return locks[sim::index(lock)]; }
};

// Throws InputError, which names the key at fault.
Plan make_plan(const Scenario& scenario, const protocols::Protocol& protocol);

}  // namespace locksim
