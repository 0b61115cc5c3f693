#pragma once

#include <bitset>
#include <optional>
#include <vector>

#include "protocols/zab/log.hpp"
#include "protocols/zab/messages.hpp"
#include "protocols/zab/read_timeout.hpp"

namespace locksim::zab {

// The winner of an election. With a quorum at each step, it
//   1. learns the accepted epochs (FOLLOWERINFO) and picks a higher one,
//   2. has that promised (LEADERINFO, ACKEPOCH),
//   3. makes the learners' logs equal to its own (DIFF, TRUNC or SNAP; NEWLEADER, ACK), and
//   4. commits that whole log, and broadcasts (UPTODATE; PROPOSAL, ACK, COMMIT).
// A learner that comes late takes the same steps alone.
class Leader {
 public:
  explicit Leader(const Config& config)
      : config_(config), handlers_(config.peers()), acked_(static_cast<std::size_t>(config.voters)) {}

  void start(Host& host, Log& log);
  void stop(Host& host);
  void on_message(Host& host, Log& log, ConnectionId connection, NodeId from, sim::View message);
  void on_closed(Host& host, ConnectionId connection);
  void on_timer(Host& host, sim::View tag);
  void on_synced(Host& host, Log& log);

  Zxid propose(Host& host, Log& log, Txn txn, std::uint64_t digest);

  bool serving() const { return phase_ == Phase::broadcast; }
  // Why it cannot go on, or null.
  const char* failure() const { return failure_; }
  void describe(Fields& out) const;

 private:
  enum class Phase : std::uint8_t { gathering, promising, synchronising, broadcast };
  // How far one learner has come.
  enum class Stage : std::uint8_t { absent, introduced, offered, promised, syncing, synced, up_to_date };

  // SyncLimitCheck times the oldest proposal that waits for an ACK, and then the newest.
  struct Unacked {
    Zxid zxid = 0;
    MonotonicTime since;
  };
  struct Handler {
    NodeId node = NodeId::none;
    ConnectionId connection = ConnectionId::none;
    Stage stage = Stage::absent;
    Zxid last_zxid = 0;
    ReadTimeout timeout;
    std::optional<Unacked> oldest, newest;
  };

  void on_info(Host& host, Log& log, ConnectionId connection, NodeId from, const FollowerInfo& info);
  void on_ack_epoch(Host& host, Log& log, Handler& handler, const AckEpoch& ack);
  void on_ack(Host& host, Log& log, Handler& handler, Zxid zxid);
  void count(Phase phase, NodeId node);
  void enter(Host& host, Phase phase);
  void advance(Host& host, Log& log);
  void advance(Host& host, const Log& log, Handler& handler);
  void establish(Host& host, Log& log);
  void synchronise(Host& host, const Log& log, const Handler& handler) const;
  void try_to_commit(Host& host, Log& log);
  void on_half_tick(Host& host);
  static void drop(Host& host, Handler& handler, const char* why);

  Config config_;
  Phase phase_ = Phase::gathering;
  std::bitset<64> counted_;  // The other voters that have taken this phase's step.
  Log::Mark own_step_ = 0;   // This server has taken it once that is durable.
  Epoch epoch_ = 0;
  std::int64_t proposed_ = 0;
  std::vector<Handler> handlers_;
  std::vector<Zxid> acked_;  // For each voter. Links keep their order, so an ACK covers all before it.
  bool whole_tick_ = false;
  sim::TimerId timer_ = sim::TimerId::none;
  const char* failure_ = nullptr;
};

}  // namespace locksim::zab
