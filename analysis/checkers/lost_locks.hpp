#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "analysis/checkers/findings.hpp"
#include "analysis/checkers/ledger.hpp"
#include "analysis/checkers/service_view.hpp"

namespace locksim::checkers {

// Finds the grants that a healthy holder loses. docs/properties.md has the rule. Each call comes after the
// ledger and the service's view have taken the record in.
class LostLocks {
 public:
  LostLocks(const Plan& plan, const Ledger& ledger, const ServiceView& service, Findings& findings);

  void on_change(const sim::Record& record, const Ledger::Change& change);
  void on_report(const sim::Record& record, LockId lock);
  void on_removal(const sim::Record& record, const facts::ClaimRemoved& claim);
  // A server begins to serve or to lead, with whatever claims it has.
  void on_taking_over(const sim::Record& record);

 private:
  // A grant that has been neither lost nor left.
  struct Watch {
    LockId lock{};
    std::uint64_t number = 0;  // As in the ledger.
    std::optional<LeaseId> lease;
    std::int64_t order = 0;  // Of its client's newest claim on the lock.
    bool claimed = false;    // Some server had a claim for it.
  };
  struct Client {
    std::vector<Watch> watches;
    bool frozen = false;
    std::vector<std::pair<TrueTime, TrueTime>> freezes;  // The recent ones. The last may not be over.
  };

  void note_freeze(NodeId client, TrueTime now, bool frozen);
  void watch(const sim::Record& record, const Ledger::Hold& hold);
  const Watch* claimed_watch(NodeId client, LockId lock) const;
  bool has_claim(NodeId server, NodeId client, LockId lock) const;
  bool is_let_go(NodeId client, LockId lock) const;
  Duration memory(NodeId client) const;
  bool is_healthy(NodeId client, TrueTime now) const;
  void lose(const sim::Record& record, NodeId client, LockId lock, std::string_view cause);

  const Plan& plan_;
  const Ledger& ledger_;
  const ServiceView& service_;
  Findings& findings_;
  std::vector<Client> clients_;  // By node.
};

}  // namespace locksim::checkers
