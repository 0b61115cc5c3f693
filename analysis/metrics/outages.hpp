#pragma once

#include <map>

#include "analysis/checkers/ledger.hpp"
#include "analysis/result.hpp"

namespace locksim {

// Finds the times at which clients wanted to work and could not. A client is held up while it waits for a
// lock under which nobody works, for the resource, or for its release. That is its own share of an outage.
// While nobody at all has worked since a client began to be held up, the outage is whole.
class Outages {
 public:
  Outages(const Plan& plan, const checkers::Ledger& ledger);

  void on_read(NodeId client) { clients_[sim::index(client)].has_read = true; }
  void on_change(TrueTime now, const checkers::Ledger::Change& change);
  // Fills in the outages, and the metrics behind availability.
  void on_end(TrueTime end, Result& result);

 private:
  struct Span {
    TrueTime begin, end;
  };
  // Of one client, or of all together.
  struct Spell {
    std::optional<TrueTime> since;
    std::optional<Span> failures;  // From the first to the last of a series of rounds that all failed.
  };
  struct Client {
    Spell spell;
    std::optional<LockId> behind, failed_on;
    std::vector<LockId> works_under;
    bool has_read = false, active = false;
    std::uint64_t lull = 0;  // The one in which it was held up, or 0.
  };
  struct Lock {
    int workers = 0;
    TrueTime idle_since;

    TrueTime last_work(TrueTime now) const { return workers > 0 ? now : idle_since; }
  };

  void hold_up(TrueTime now, NodeId client);
  void begin_work(TrueTime now, LockId id);
  void end_spell(Client& client, TrueTime now, bool failed);
  void end_spell(Spell& spell, TrueTime now, bool failed, std::int64_t weight);
  void count(Span span, std::int64_t weight);
  std::int64_t share() const;

  const Plan& plan_;
  const checkers::Ledger& ledger_;
  std::vector<Client> clients_;  // By node.
  std::vector<Lock> locks_;
  Spell all_;
  std::int64_t active_ = 0, working_ = 0;
  // A lull lasts until anybody works. Those who have been held up in the present one keep all_ open.
  std::uint64_t lull_ = 1, held_in_lull_ = 0;
  std::map<TrueTime, std::int64_t> steps_;  // By how much the weight changes, and when.
};

}  // namespace locksim
