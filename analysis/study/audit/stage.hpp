#pragma once

#include <compare>

#include "analysis/study/audit/battery.hpp"
#include "scenarios/planning/plan.hpp"

namespace locksim::audit {

// When an attack strikes.
struct Phase {
  std::uint64_t seed = 1;  // It sets the phase of the renewals and of every other timer.
  std::uint64_t cast = 0;  // It chooses the kinds of client, their sites and the zone.
  Step step = Step::write;
  std::int64_t nth = 1;
  Duration delay{};  // After the step.
  // All clients but one leave after a round. A busy lock hides a client that is left waiting.
  bool quiet = false;

  auto operator<=>(const Phase&) const = default;
};

struct Probe {
  Phase phase;
  Duration size{};

  auto operator<=>(const Probe&) const = default;
};

// A design at its most exposed. Its settings stay, but three of its clients compete for one lock,
// each for its longest hold. So a margin does not depend on how seldom the design's own clients meet.
class Stage {
 public:
  // Throws InputError if the protocol refuses the design.
  Stage(Scenario design, const protocols::Protocol& protocol);

  const Scenario& design() const { return design_; }
  const Plan& plan() const { return plan_; }  // The design's own.
  // The longest of any client. The TTL is as granted.
  Duration ttl() const { return ttl_; }
  Duration hold() const { return hold_; }
  std::size_t kinds_of_client() const { return kinds_.size(); }
  // The largest size worth trying.
  Duration reach() const;
  // Where it departs from the design.
  std::vector<std::string> notes() const;

  // Its duration leaves ample time to recover. Throws InputError if the design has no place for the attack.
  Scenario scenario(const Attack& attack, const Probe& probe) const;

 private:
  Duration longest_think() const;
  Duration round_length() const;
  std::vector<Table> cast(sim::Random random, bool quiet) const;

  Scenario design_;
  Plan plan_;
  std::vector<Table> kinds_;
  Duration ttl_{}, hold_{};
};

// The greatest value, or for a distribution that has none, about its 99.9th percentile.
Duration longest(const sim::Distribution& distribution);
bool is_bounded(const sim::Distribution& distribution);

}  // namespace locksim::audit
