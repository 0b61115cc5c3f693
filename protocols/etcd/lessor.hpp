#pragma once

#include <deque>
#include <set>
#include <vector>

#include "protocols/etcd/config.hpp"
#include "protocols/etcd/store.hpp"
#include "protocols/facts.hpp"
#include "sim/id_map.hpp"
#include "sim/process.hpp"

namespace locksim::etcd {

// Keeps the leases' deadlines. They exist only on the primary, which is the leader once it has applied its
// first entry, and only in its memory. A checkpoint tells every member how much of a long lease is left.
class Lessor {
 public:
  struct Renewal {
    enum class Result : std::uint8_t { renewed, not_found, not_primary, expired, checkpointed };
    Result result = Result::renewed;
    Duration ttl{};
  };

  explicit Lessor(const Config& config);

  // Takes over the leases of a store that came from the disk or a snapshot.
  void recover(sim::Context& context, const Store& store);
  void grant(sim::Context& context, LeaseId id, const Store::Lease& granted);
  void revoke(LeaseId id);
  // A lease that has a checkpoint is renewed only once another, of 0, has cleared it.
  Renewal renew(sim::Context& context, LeaseId id);
  void checkpoint(const sim::Context& context, LeaseId id, Duration remaining);

  void promote(sim::Context& context, Duration extension);
  void demote();
  bool is_primary() const { return primary_; }

  // One pass of the expiry loop. A lease comes up again if its revoke does not apply in time.
  std::vector<LeaseId> find_expired(sim::Context& context);
  // The checkpoints that this pass is to propose.
  std::vector<Command> find_due_checkpoints(const sim::Context& context);

  void describe(Fields& out) const;

 private:
  static constexpr MonotonicTime forever = MonotonicTime::max();
  struct Lease {
    NodeId client = NodeId::none;
    Duration ttl{};
    MonotonicTime expiry = forever;
    MonotonicTime next_check = forever;
    Duration remaining{};  // By its last checkpoint; 0 if it has none.

    Duration term() const { return remaining > 0s ? remaining : ttl; }
  };

  void refresh(sim::Context& context, LeaseId id, Lease& lease, facts::LeaseRenewed::Why why,
               Duration extension);
  void schedule(LeaseId id, Lease& lease, MonotonicTime check);
  void spread_expiries();
  void schedule_checkpoint(const sim::Context& context, LeaseId id, const Lease& lease);

  Duration retry_interval_;
  bool takes_checkpoints_;
  bool persists_checkpoints_;
  bool primary_ = false;
  sim::IdMap<LeaseId, Lease> leases_;
  std::set<std::pair<MonotonicTime, LeaseId>> checks_;
  std::deque<std::pair<MonotonicTime, LeaseId>> checkpoints_;
};

}  // namespace locksim::etcd
