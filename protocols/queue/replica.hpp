#pragma once

#include <optional>
#include <vector>

#include "protocols/queue/group.hpp"
#include "protocols/raft/raft.hpp"

namespace locksim::queue {

// One broker's copy of the group, which Raft keeps in step with the others'.
class Replica {
 public:
  static constexpr Duration tick = 100ms;
  static constexpr int election_ticks = 10;

  struct Applied {
    Change change;
    bool accepted = false;
  };

  Replica(NodeId self, int brokers, int quorum);

  void start(sim::Context& context);
  void on_message(sim::Context& context, NodeId from, sim::View message);
  void on_tick() { raft_.tick(); }
  void on_synced(sim::Context& context);
  void on_closed(sim::ConnectionId connection);
  // Saves, applies and sends as far as it can. Returns the changes of the present term that it has applied
  // since the last call.
  std::vector<Applied> advance(sim::Context& context);
  bool can_advance() const { return started_ && !syncing_ && raft_.has_ready(); }

  // It leads, and has applied all that earlier leaders committed.
  bool coordinates() const;
  NodeId leader() const { return raft_.leader(); }
  void propose(const Change& change);
  const Group& group() const { return group_; }
  void describe(Fields& out) const;

  struct Tick {
    static constexpr std::string_view kind = "Tick";
  };

 private:
  struct Peer {
    sim::ConnectionId connection{};
    std::optional<MonotonicTime> silent_since;  // The first message to it after its last one.
  };

  void recover(sim::Context& context);
  void load(sim::Context& context, const Group& group);
  void finish_ready(sim::Context& context);
  void announce(sim::Context& context) const;
  void send(sim::Context& context, raft::Envelope& envelope);

  raft::Config config_;
  raft::Raft raft_;
  raft::Ready ready_;
  Group group_;
  bool started_ = false, syncing_ = false;
  std::vector<Peer> peers_;
  std::vector<Applied> applied_;
};

}  // namespace locksim::queue
