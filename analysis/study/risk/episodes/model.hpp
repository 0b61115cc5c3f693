#pragma once

// A scenario as a steady background, and rare events that arrive at random. docs/risk-method.md has the
// method. Times are in seconds, and rates are per second.

#include <optional>
#include <string>
#include <vector>

#include "analysis/study/risk/episodes/sizes.hpp"
#include "scenarios/planning/plan.hpp"
#include "sim/limits.hpp"

namespace locksim::risk {

// The lengths from which episodes are built.
struct Timing {
  double warm_up = 0;   // Before the first event, for the clients to reach their steady state.
  double spread = 0;    // The first event falls anywhere within this.
  double aim = 0;       // How far it may be put off, to fall on a holder.
  double recovery = 0;  // After a change, until the lock is taken to be in a steady state again.
  double sample = 0;    // How much of such a steady state is played.
  double memory = 0;    // An event that ended longer ago than this is forgotten.
  double lease = 0;     // The longest TTL that is granted.
  double round = 0;     // A round that lasts longer than this is held up.
  double brief = 0;     // A delay below this is brief.
};

// The rare events of a source whose sizes lie in [low, high).
struct SizeClass {
  std::size_t source = 0;
  double low = 0, high = 0;
  double rate = 0;
  // The rates that it would have if every size were doubled or halved. A class may exist for these alone.
  double rate_if_doubled = 0, rate_if_halved = 0;
  double reach = 0;  // The mean time for which such an event is in force or remembered.
  bool brief = false;
  bool slight = false;  // Far shorter even than most brief ones.
};

// A fault that repeats, or a draw that the clients or the servers make all the time.
struct Source {
  enum class Type : std::uint8_t { fault, hold, latency, loss, fsync };
  struct Hop {
    std::size_t from = 0, to = 0, place = 0;  // In Plan::routes.
  };

  Type type = Type::fault;
  std::string name;  // The fault's, or the key.
  sim::Distribution distribution;
  Sizes sizes;
  double rate = 0;        // Of all its firings or draws.
  bool delays = true;     // Its effect vanishes with its size, as a pause's does and a crash's does not.
  bool given = true;      // It is not a default.
  std::size_t table = 0;  // A fault's, or the clients' for a hold.
  std::vector<NodeId> targets;         // One of these is hit. If empty, the fault's `target` decides.
  std::vector<std::size_t> followers;  // The faults that it sets off, directly or not, in order.
  std::vector<Hop> hops;               // Where a latency is drawn.
  double memory = 0;            // Timing::memory, or longer if it can leave a silent connection behind.
  double background_below = 0;  // Smaller sizes are left to happen by themselves.
};

struct Model {
  Plan plan;  // Of the user's scenario.
  sim::Limits limits;
  Timing timing;
  std::vector<Source> sources;
  std::vector<SizeClass> classes;
  // The scenario without its rare faults, and with every fault named. Its draws are not yet cut.
  Scenario background;
  std::vector<Table> fault_tables;  // The user's, named.
  std::vector<std::string> notes;

  bool background_is_brief = true;
  double rare_rate = 0;      // Of all classes.
  double mean_in_reach = 0;  // How many rare events are in force or remembered at a typical moment.
};

// Throws InputError on a scenario that has no yearly figure.
Model make_model(const Scenario& scenario, const protocols::Protocol& protocol, const sim::Limits& limits);

}  // namespace locksim::risk
