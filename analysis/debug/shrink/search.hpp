#pragma once

#include <functional>

#include "analysis/debug/shrink/shrink.hpp"

namespace locksim::shrinking {

// The smallest failing scenario so far.
class Search {
 public:
  using Edit = std::function<void(Scenario&)>;

  Search(Failure failure, const sim::Limits& limits);

  // Runs an edited copy, and keeps it if it fails in the same way. One that is no valid scenario does not.
  bool attempt(const Edit& edit);

  // From now on an attempt that passes on the present seed is tried on this many others. A failure often
  // needs some server to be the leader, say, and a fault that only brought that about can go if a seed does
  // as much.
  void allow_seeds(std::uint64_t count) { other_seeds_ = count; }

  void allow_any_mechanism() { mechanism_ = {}; }

  // An accepted attempt replaces what these refer to.
  const Failure& best() const { return best_; }
  const Scenario& scenario() const { return best_.scenario; }
  const Violation& violation() const { return best_.violation; }
  std::uint64_t runs() const { return runs_; }

 private:
  std::string_view mechanism(const Plan& plan, std::uint64_t seed, const Violation& violation) const;

  Failure best_;
  Goal goal_;
  std::string_view mechanism_;
  sim::Limits limits_;
  std::uint64_t runs_ = 0, other_seeds_ = 0;
};

// The key's value, if the table gives it as one fixed duration.
std::optional<Duration> fixed_value(const Table& table, const Setting& key);

// The steps of a shrink. Each makes attempts.

// removal.cpp
void remove_faults(Search& search);
void remove_targets(Search& search);
void remove_clients(Search& search);
void remove_rounds(Search& search);
void drop_names(Search& search);

// timing.cpp
void cut_duration(Search& search, Duration margin);
void close_up(Search& search);
void join_faults(Search& search);
void shorten_faults(Search& search);
void round_numbers(Search& search);

}  // namespace locksim::shrinking
