#pragma once

#include <map>

#include "analysis/checkers/findings.hpp"
#include "analysis/checkers/ledger.hpp"

namespace locksim::checkers {

// No two conflicting clients are in their critical sections at once.
class MutualExclusion {
 public:
  MutualExclusion(const Ledger& ledger, Findings& findings) : ledger_(ledger), findings_(findings) {}

  void on_change(const sim::World& world, const sim::Record& record, const Ledger::Change& change);
  void on_end(TrueTime end);

 private:
  struct Overlap {
    std::uint64_t earlier, later;  // The holds' numbers.
    Findings::Handle handle;
  };

  void check_grant(const sim::World& world, const sim::Record& record);
  bool contested(LockId lock) const;
  void measure(TrueTime since, TrueTime until);

  const Ledger& ledger_;
  Findings& findings_;
  std::vector<Overlap> open_;
  std::map<LockId, TrueTime> contested_since_;
};

}  // namespace locksim::checkers
