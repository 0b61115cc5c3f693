#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/checkers/findings.hpp"
#include "scenarios/run/job_set.hpp"

namespace locksim::checkers {

// Every job takes effect once. A job is missed when the clients have passed it over and nobody is at it any
// more, or when they go on from a copy of the resource that lacks its effect. One that merely waits its turn
// is open.
class JobsOnce {
 public:
  JobsOnce(const Plan& plan, Findings& findings);

  void on_record(const sim::Record& record);
  // It may be called again at a later time, and then counts the missed jobs anew.
  void find_missed(const sim::World& world);
  // Returns a note for the result if a job has been open for longer than lock.max_stall, and else nothing.
  std::string on_end(const sim::World& world, TrueTime end);
  // What is left to happen to a job that was due before the end, as a clause. Empty if nothing is.
  std::string open(const sim::World& world, TrueTime end) const;
  TrueTime last_effect() const { return last_effect_; }

 private:
  // The last that was seen of a job.
  struct Trace {
    NodeId client = NodeId::none;
    TrueTime at;
    sim::EventId event = sim::EventId::none;
  };
  struct Effect {
    NodeId client = NodeId::none;
    std::int64_t value = 0;  // The resource's count of effects, with this one.
  };
  // The jobs of one lock.
  struct Series {
    JobSet done;
    std::int64_t marked = 0, begun = 0, highest_value = 0;
    std::map<NodeId, std::int64_t> under_way;
    std::map<std::int64_t, Effect> effects;  // Of the latest jobs, and of those under way.
    std::map<std::int64_t, Trace> left;      // Begun, and not done.
    std::map<std::int64_t, Trace> leaps;     // Begun, although the job before never was.

    std::int64_t passed() const { return std::max(marked, begun - 1); }
  };

  void on_fact(const sim::Record& record, const facts::JobBegun& fact);
  void on_fact(const sim::Record& record, const facts::JobDone& fact);
  void on_fact(const sim::Record& record, const facts::JobMarked& fact);
  void on_fact(const sim::Record& record, const facts::Left& fact);
  void find_undone(const sim::Record& record, const facts::JobDone& fact);
  void leave(const sim::Record& record, Series& series);
  // Those that a client is at, or whose effect is on its way. Sorted.
  std::vector<std::int64_t> in_hand(const sim::World& world, LockId lock) const;
  void report_missed(LockId lock, std::int64_t job);
  std::int64_t due_before(TrueTime time) const;

  const Plan& plan_;
  Findings& findings_;
  std::vector<Series> series_;  // By lock. Empty without jobs.
  TrueTime last_effect_;
  std::int64_t undone_ = 0;
};

}  // namespace locksim::checkers
