#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "analysis/checkers/service_view.hpp"

namespace locksim::playground {

// From `since` on, the service's timer for the client runs out at `ends`, unless something else happens
// first.
struct LeaseReading {
  TrueTime since;
  std::optional<TrueTime> ends;  // Absent while nobody is counting.
  Duration ttl{};
};

// Follows clients' leases on the clocks that decide: the leader's, a quorum's, or the quickest rival's.
class LeaseRecorder : public sim::Observer {
 public:
  // It follows the clients among `nodes`, up to the time `until`.
  LeaseRecorder(const Plan& plan, const std::vector<NodeId>& nodes, TrueTime until);

  void on_begin(const sim::World& world) override { world_ = &world; }
  void on_record(const sim::Record& record) override;
  void on_end(TrueTime /*end*/) override { after_fault(); }

  const std::map<NodeId, std::vector<LeaseReading>>& readings() const { return readings_; }

 private:
  struct Timer {
    LeaseId lease = 0;
    Duration deadline{};  // A reading of the server's clock.
    Duration ttl{};
  };

  bool is(protocols::Semantics::Expiry expiry) const { return plan_->semantics.expiry == expiry; }
  std::pair<NodeId, NodeId> timer_key(NodeId server, NodeId client) const;
  Duration clock_of(NodeId server, TrueTime at) const;
  std::optional<LeaseReading> reading_on(NodeId server, NodeId client, TrueTime at) const;
  std::optional<LeaseReading> reading_of_rivals(NodeId client, TrueTime at) const;
  LeaseReading reading_of(const Timer& timer, NodeId keeper, TrueTime at) const;
  bool follow_rivals(const sim::Record& record);
  void after_fault();
  void read_all(TrueTime at);

  const Plan* plan_;
  TrueTime until_;
  const sim::World* world_ = nullptr;
  ServiceView service_;
  std::map<std::pair<NodeId, NodeId>, Timer> timers_;
  std::map<NodeId, LockId> claimed_;  // Each client's latest lock.
  std::set<NodeId> rivals_;           // The clients that wait, where those keep the timers.
  std::optional<TrueTime> fault_;
  std::map<NodeId, std::vector<LeaseReading>> readings_;
};

}  // namespace locksim::playground
