#pragma once

#include "analysis/checkers/ledger.hpp"
#include "analysis/result.hpp"

namespace locksim {

// Fills the metrics that belong to no checker, and the result's history.
class Meter {
 public:
  Meter(const Plan& plan, const checkers::Ledger& ledger, Result& result, bool history);

  void on_change(TrueTime now, const checkers::Ledger::Change& change);
  // For what clients and the resource state.
  void on_fact(sim::View fact);
  void on_fault(const facts::Firing& firing);
  void on_skip(std::size_t fault);
  void on_end(TrueTime end);

 private:
  void count_wait(Duration length, Histogram& waits);
  void count_grant(TrueTime now, const checkers::Ledger::Change& change);
  void note_skips();

  const Plan& plan_;
  const checkers::Ledger& ledger_;
  Result& result_;
  Metrics& metrics_;
  bool history_;
  std::vector<protocols::Grant> highest_grants_;  // By token, for each lock.
  std::vector<std::uint64_t> skips_;
  Histogram open_waits_;
};

}  // namespace locksim
