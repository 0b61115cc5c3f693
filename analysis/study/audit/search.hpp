#pragma once

#include <array>
#include <map>

#include "analysis/study/audit/trial.hpp"

namespace locksim::audit {

// One run at each step of a round, at the largest size, at the smallest, and on a quiet lock.
inline constexpr std::uint64_t fewest_phases = 21;

// Looks for the smallest size at which one form of an attack does each harm.
//
// A longer fault need not do what a shorter one does, and each phase has a threshold of its own. So a
// bisection only improves a find. The search ends when a quota of runs below the best find, at other phases
// and at sizes from zero up, have all been harmless.
class Search {
 public:
  // What the runs up to some size say of one harm.
  struct Evidence {
    std::optional<Probe> shortest;
    std::uint64_t harmless = 0;  // Conclusive runs below that.
    Duration largest{};          // Among them.
  };

  struct Effort {
    std::uint64_t phases = fewest_phases;  // The quota for a harm that is never found.
    bool rough = false;                    // A find is only placed to within a tenth, and hardly confirmed.
    sim::Limits limits;
  };

  // It refers to the stage and the attack.
  Search(const Stage& stage, const Attack& attack, Duration reach, const Effort& effort);

  // Both may be called again, and play no run twice.
  void run();
  // Looks as hard for a breach of safety at `size` and below as if a find lay just above it.
  void press(Duration size);
  // A run that another search found harmful.
  void attempt(const Probe& probe);
  // The smallest runs that did the harm, each at another phase.
  std::vector<Probe> harmful(std::size_t harm, std::size_t most) const;

  const std::optional<Probe>& shortest(std::size_t harm) const { return shortest_[harm]; }
  const Attack& attack() const { return *attack_; }
  Duration reach() const { return reach_; }
  bool applies(std::size_t harm) const;
  Evidence evidence(std::size_t harm, Duration up_to = max_duration) const;
  // Whether the runs are enough to say that the harm is not done.
  bool clears(const Evidence& evidence) const;
  bool fired() const;
  // Empty if it was played.
  std::string why_not_played() const;
  const std::map<Probe, Trial>& trials() const { return trials_; }

 private:
  const Trial& trial(const Probe& probe);
  void descend(std::size_t harm);
  void confirm(std::size_t harm, Duration ceiling, std::uint64_t quota);
  Probe spread(std::uint64_t number, Duration top) const;
  Probe near(const Phase& phase, std::uint64_t number, Duration top) const;

  const Stage* stage_;
  const Attack* attack_;
  Duration reach_;
  Effort effort_;
  std::string refusal_;
  std::map<Probe, Trial> trials_;
  std::array<std::optional<Probe>, harms> shortest_;
  std::array<std::optional<Duration>, harms> confirmed_;
};

}  // namespace locksim::audit
