#pragma once

#include <functional>
#include <map>

#include "analysis/checkers/jobs.hpp"
#include "analysis/checkers/ledger.hpp"
#include "analysis/result.hpp"

namespace locksim {
class FaultDriver;
}

namespace locksim::checkers {

// A run that ends too soon proves nothing. This plays the world on past the end, without new faults, until
// what was set going has come to rest, and so finds out which verdicts and figures are settled.
class Overtime {
 public:
  Overtime(const Plan& plan, const Ledger& ledger, const JobsOnce& jobs, Result& result);

  void on_change(const sim::Record& record, const Ledger::Change& change);
  void on_fault(const sim::Record& record, const facts::Firing& firing, bool begins);
  // Fills in Result::ending. The checkers must go on seeing the records: what they find is taken back here.
  // `measure` has them measure the stalls and overlaps that are open when it stops.
  void play(sim::World& world, FaultDriver& driver, const std::function<void()>& measure);

 private:
  struct Client {
    std::optional<TrueTime> round_began;
    TrueTime through = TrueTime::min();  // When the latest round that it finished began.
  };

  TrueTime mark() const { return std::max(end_, last_fault_.value_or(end_)); }
  bool is_through(NodeId client) const;
  bool all_through() const;
  NodeId late_writer(const sim::World& world) const;
  bool at_rest(const sim::World& world) const;
  void play_to_rest(sim::World& world, FaultDriver& driver);
  bool recurs(std::size_t fault) const;
  std::string in_force(std::size_t fault) const;
  std::string still_open(const sim::World& world, const FaultDriver& driver, Property property) const;
  void count_played_out(const Metrics& at_end);

  const Plan& plan_;
  const Ledger& ledger_;
  const JobsOnce& jobs_;
  Result& result_;
  TrueTime end_;
  Duration ttl_;
  bool playing_ = false;
  std::vector<Client> clients_;                   // By node.
  std::map<std::uint64_t, std::size_t> lasting_;  // The firings that have yet to end, and their faults.
  std::optional<TrueTime> last_fault_;
  TrueTime upset_ = TrueTime::min();       // The same, or a failed acquire, which can leave an orphan.
  std::optional<sim::EventId> past_mark_;  // The first change of a client after mark().
  std::uint64_t open_waits_ = 0;
  std::vector<TrueTime> granted_;  // By lock: its latest grant in overtime.
};

}  // namespace locksim::checkers
