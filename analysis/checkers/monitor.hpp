#pragma once

#include "analysis/checkers/consensus.hpp"
#include "analysis/checkers/data_integrity.hpp"
#include "analysis/checkers/jobs.hpp"
#include "analysis/checkers/lost_locks.hpp"
#include "analysis/checkers/mutual_exclusion.hpp"
#include "analysis/checkers/overtime.hpp"
#include "analysis/checkers/progress.hpp"
#include "analysis/metrics/meter.hpp"
#include "analysis/metrics/outages.hpp"
#include "analysis/result.hpp"

namespace locksim {

// Hands each record to the checkers and meters that it concerns, and then to the options' observers.
class Monitor : public sim::Observer {
 public:
  Monitor(const Plan& plan, const RunOptions& options, Result& result);

  bool wants_detail() const override { return !detailed_.empty(); }
  void on_begin(const sim::World& world) override;
  void on_record(const sim::Record& record) override;
  void on_handled(NodeId node) override;
  void on_end(TrueTime end) override;
  // After on_end: fills in Result::ending. The meters and the observers see nothing of it.
  void play_on(sim::World& world, FaultDriver& driver);

 private:
  void check(const sim::Record& record);
  void on_server_record(const sim::Record& record);
  void on_fault_record(const sim::Record& record);
  void on_change(const sim::Record& record, const checkers::Ledger::Change& change);

  const Plan& plan_;
  Result& result_;
  std::vector<sim::Observer*> observers_, detailed_;
  const sim::World* world_ = nullptr;
  checkers::Ledger ledger_;
  ServiceView service_;
  checkers::Findings findings_;
  checkers::MutualExclusion mutual_exclusion_;
  checkers::DataIntegrity data_integrity_;
  checkers::Progress progress_;
  checkers::Consensus consensus_;
  checkers::LostLocks lost_locks_;
  checkers::JobsOnce jobs_;
  Meter meter_;
  Outages outages_;
  checkers::Overtime overtime_;
  bool ended_ = false;
};

}  // namespace locksim
