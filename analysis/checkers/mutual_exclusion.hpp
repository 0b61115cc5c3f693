#pragma once

#include <map>

#include "analysis/checkers/findings.hpp"
#include "analysis/checkers/ledger.hpp"

namespace locksim::checkers {

// No two conflicting clients are in their critical sections at once. An overlap that ends in the instant in
// which it began is only the order of that instant's events, unless the resource is used within it.
class MutualExclusion {
 public:
  MutualExclusion(const Ledger& ledger, Findings& findings) : ledger_(ledger), findings_(findings) {}

  // Before each record takes effect.
  void advance(const sim::Record& record) {
    if (!new_.empty()) confirm_if_real(record);
  }
  void on_change(const sim::World& world, const sim::Record& record, const Ledger::Change& change);
  void on_end(TrueTime end);

 private:
  struct Overlap {
    std::uint64_t earlier, later;  // The holds' numbers.
    Findings::Handle handle;
  };

  struct NewOverlap {
    std::uint64_t earlier, later;
    Mode mode;  // Of the later hold.
    Violation violation;
  };

  void check_grant(const sim::World& world, NodeId client, const Ledger::Hold& later, sim::EventId event);
  void withdraw(const sim::World& world, std::uint64_t ended);
  void confirm_if_real(const sim::Record& record);
  void confirm();
  bool contested(LockId lock) const;
  void measure(TrueTime since, TrueTime until);

  const Ledger& ledger_;
  Findings& findings_;
  std::vector<NewOverlap> new_;  // Of this instant.
  std::vector<Overlap> open_;
  std::map<LockId, TrueTime> contested_since_;
};

}  // namespace locksim::checkers
