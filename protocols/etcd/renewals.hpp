#pragma once

#include <map>
#include <vector>

#include "protocols/etcd/member.hpp"
#include "sim/id_map.hpp"

namespace locksim::etcd {

// Serves keep-alives, which go through Raft only to clear a checkpoint. The leader answers from its lessor,
// without a quorum; any other member relays to the leader that it knows. A stream handles one keep-alive at a
// time, so a relay to a silent leader holds up all later ones until the request timeout, even if a new leader
// is elected meanwhile.
class Renewals {
 public:
  void start(sim::Context& context, const Config& config);

  bool on_message(sim::Context& context, Member& member, sim::ConnectionId connection, NodeId from,
                  sim::View message);
  bool on_timer(sim::Context& context, Member& member, sim::View tag);
  void on_connected(sim::Context& context, sim::ConnectionId connection);
  void on_closed(sim::Context& context, Member& member, sim::ConnectionId connection);

  void on_checked(sim::Context& context, Member& member, const ReadLoop::RenewalCheck& check, bool leads);
  // It is revoked, or a checkpoint for it has applied or timed out.
  void on_lease_changed(sim::Context& context, Member& member, LeaseId lease);
  // After the lessor has been demoted, if it is to be.
  void on_leader_changed(sim::Context& context, Member& member);

 private:
  struct Stream {
    enum class Step : std::uint8_t {
      idle,
      checking,   // Whether this server still leads.
      parked,     // Until the lease is revoked or its checkpoint is cleared, or this server is deposed.
      no_leader,  // Sleeps for a whole election timeout before it looks again.
      relaying,
      retry_pause,
    };
    sim::ConnectionId connection{};
    NodeId client = NodeId::none;
    std::uint64_t number = 0;
    std::vector<LeaseId> queue;  // The first is being served.
    Step step = Step::idle;
    MonotonicTime deadline;  // Of the whole relay, retries included.
    sim::TimerId timer{};
    sim::ConnectionId relay{};
    NodeId relayed_to = NodeId::none;
  };
  struct Parked {
    sim::ConnectionId connection{};
    std::optional<std::uint64_t> stream;  // None for another server's relay.
  };
  struct IdleConnection {
    sim::ConnectionId connection{};
    MonotonicTime since;
  };

  Stream* find(sim::ConnectionId connection, std::uint64_t number);
  Stream* relaying_on(sim::ConnectionId relay);
  void open(sim::Context& context, const Member& member, sim::ConnectionId connection, NodeId client,
            std::uint64_t number);
  void end(sim::Context& context, Stream& stream, Error error);
  void check_for_leader(sim::Context& context, const Member& member);

  void serve(sim::Context& context, Member& member, Stream& stream);
  void renew_here(sim::Context& context, Member& member, Stream& stream);
  static void answer(sim::Context& context, Stream& stream, Duration ttl);
  void serve_relay(sim::Context& context, Member& member, sim::ConnectionId connection, LeaseId lease);
  void park(sim::Context& context, Member& member, LeaseId lease, const Parked& parked,
            Lessor::Renewal::Result why);
  void unpark(sim::Context& context, Member& member, LeaseId lease, const Parked& parked);

  // relay.cpp
  void begin_relay(sim::Context& context, const Member& member, Stream& stream);
  void relay(sim::Context& context, const Member& member, Stream& stream);
  void on_relayed(sim::Context& context, Member& member, Stream& stream, std::optional<Duration> ttl);
  bool on_relay_timer(sim::Context& context, Member& member, sim::View tag);
  void pause(sim::Context& context, const Member& member, Stream& stream);
  void drop_relay(sim::Context& context, Stream& stream);
  static void wait(sim::Context& context, Stream& stream, Stream::Step step, Duration at_most);

  sim::IdMap<sim::ConnectionId, Stream> streams_;
  std::map<sim::ConnectionId, sim::ConnectionId> relays_;  // To the stream's connection.
  std::vector<std::vector<IdleConnection>> idle_;          // By server, the latest last.
  std::multimap<LeaseId, Parked> parked_;
  int checks_without_leader_ = 0;
};

}  // namespace locksim::etcd
