#pragma once

#include <optional>
#include <vector>

#include "protocols/zab/election_links.hpp"

namespace locksim::zab {

// FastLeaderElection. Peers pass on the best vote that they have seen, and settle once a quorum agrees and no
// better one turns up. A settled peer tells those who ask whom it follows.
class Election {
 public:
  explicit Election(const Config& config) : config_(config), links_(config) {}

  // Begins a round. `own` stands for this peer's history.
  void look(Host& host, const Vote& own);
  void on_notification(Host& host, NodeId from, const Notification& notification);
  // Says whether the timer was the election's.
  bool on_timer(Host& host, sim::View tag);
  // The leader's epoch is established, and answers name it from now on.
  void set_epoch(Epoch epoch) { mine_.vote.epoch = epoch; }

  PeerState state() const { return mine_.state; }
  // The proposal while looking.
  NodeId leader() const { return mine_.vote.leader; }
  std::int64_t round() const { return mine_.round; }
  ElectionLinks& links() { return links_; }

 private:
  using Tally = std::vector<std::optional<Notification>>;

  void on_looking(Host& host, NodeId from, const Notification& notification);
  void on_settled(Host& host, NodeId from, const Notification& notification);
  void propose(Host& host, const Vote& vote);
  void broadcast(Host& host);
  bool has_quorum(const Tally& tally, const Notification& candidate) const;
  bool confirms_leader(const Tally& tally, const Notification& candidate) const;
  void wait(Host& host);
  void settle(Host& host, Vote vote, std::int64_t round);

  Config config_;
  ElectionLinks links_;
  Vote own_;
  Notification mine_;
  Tally this_round_;  // recvset
  Tally settled_;     // outofelection
  bool finalizing_ = false;
  Duration resend_interval_{};
  sim::TimerId timer_ = sim::TimerId::none;
};

}  // namespace locksim::zab
