#pragma once

#include <optional>
#include <vector>

#include "protocols/zab/log.hpp"
#include "protocols/zab/messages.hpp"
#include "protocols/zab/read_timeout.hpp"

namespace locksim::zab {

// A follower or an observer, from the end of an election until it leaves that leader.
class Learner {
 public:
  Learner(const Config& config, NodeId leader) : config_(config), leader_(leader) {}

  void start(Host& host);
  void stop(Host& host);
  void on_connected(Host& host, const Log& log);
  void on_message(Host& host, Log& log, sim::View message);
  void on_closed(Host& host);
  void on_timer(Host& host, sim::View tag);
  void on_synced(Host& host, Log& log);

  ConnectionId connection() const { return connection_; }
  bool serving() const { return phase_ == Phase::broadcast; }
  // Why it cannot go on, or null.
  const char* failure() const { return failure_; }
  // The leader was there, and one of the two would not have the other.
  bool turned_away() const { return phase_ > Phase::connecting && !serving(); }
  void describe(Fields& out) const;

 private:
  enum class Phase : std::uint8_t {
    connecting,
    introduced,
    storing_promise,
    receiving_history,
    storing_history,
    storing_epoch,
    synced,
    broadcast,
  };

  void on_leader_info(Host& host, Log& log, Epoch epoch);
  void on_history(Host& host, Log& log, sim::View message);
  void store_history(Host& host, Log& log);
  void on_commit(Host& host, Log& log, Zxid zxid);
  void on_up_to_date(Host& host, Log& log);
  void await_disk(Host& host, Log& log, Phase phase);
  void acknowledge(Host& host, const Log& log);

  Config config_;
  NodeId leader_;
  Phase phase_ = Phase::connecting;
  ConnectionId connection_ = ConnectionId::none;
  int tries_ = 0;
  sim::TimerId retry_timer_ = sim::TimerId::none;
  ReadTimeout timeout_;
  Log::Mark awaited_ = 0;
  Epoch epoch_ = 0;
  AckEpoch promise_;
  // What the leader has sent ahead of NEWLEADER.
  std::optional<Snapshot> snapshot_;
  std::vector<Entry> missing_;
  // Before UPTODATE a COMMIT is only noted, as the leader may yet fail to get its quorum.
  Zxid commit_point_ = 0;
  std::int64_t acked_ = 0;
  const char* failure_ = nullptr;
};

}  // namespace locksim::zab
