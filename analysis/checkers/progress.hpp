#pragma once

#include "analysis/checkers/findings.hpp"
#include "analysis/checkers/ledger.hpp"
#include "analysis/checkers/stall_cause.hpp"

namespace locksim::checkers {

// No running client waits longer than lock.max_stall for a lock under which nobody works.
// It also measures those stalls.
class Progress {
 public:
  Progress(const Plan& plan, const Ledger& ledger, const ServiceView& service, Findings& findings);

  // Before each record takes effect, so that a stall's cause is named from the state in which it passed its
  // bound.
  void advance(const sim::World& world, TrueTime now) {
    if (now > next_check_) report_overdue(world, now);
  }
  void on_change(TrueTime now, const Ledger::Change& change);
  void on_end(const sim::World& world, TrueTime end);

 private:
  struct Waiter {
    NodeId client;
    TrueTime since;  // It has been running and waiting.
  };
  struct Lock {
    std::vector<Waiter> waiters;  // Earliest first.
    int workers = 0;
    TrueTime idle_since;
    bool listed = false;  // In watched_.
    std::optional<Findings::Handle> violation;

    std::optional<TrueTime> stalled_since() const;
  };
  // A pause or a hang stops the clock of a waiter's stall, but does not reset it.
  struct Interruption {
    sim::EventId wait = sim::EventId::none;
    TrueTime at;
    Duration stalled{};
    std::optional<Findings::Handle> violation;
  };
  // What a client now counts as.
  struct Client {
    std::optional<LockId> waits_for;
    std::optional<Interruption> interruption;
    std::vector<LockId> works_under;
  };

  template <class Edit>
  void edit(LockId id, TrueTime now, const Edit& change);
  void stop_waiting(TrueTime now, const Ledger::Change& change);
  void start_waiting(TrueTime now, NodeId id, const Ledger::Wait& wait);
  void report_overdue(const sim::World& world, TrueTime now);

  const Plan& plan_;
  const Ledger& ledger_;
  const ServiceView& service_;
  Findings& findings_;
  std::vector<Lock> locks_;
  std::vector<Client> clients_;
  std::vector<LockId> watched_;  // Every lock that is stalled and not yet reported, and some that were.
  TrueTime next_check_ = TrueTime::max();
};

}  // namespace locksim::checkers
