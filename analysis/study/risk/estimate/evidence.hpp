#pragma once

#include "analysis/study/risk/episodes/harm.hpp"
#include "analysis/study/risk/estimate/strata.hpp"

namespace locksim::risk {

// An episode that did harm.
struct Hit {
  std::size_t stratum = 0, round = 0;
  std::uint64_t number = 0;  // Among all episodes. It decides the episode's random stream.
  std::vector<std::size_t> classes;
  double weight = 0;  // As Sampled has it, over the number of episodes that its round meant for its stratum.
  Harm harm;

  // The product of the rates of its events' classes.
  double rate(const Model& model) const {
    double product = 1;
    for (const std::size_t i : classes) product *= model.classes[i].rate;
    return product;
  }
};

// All that the episodes have shown. Each round is an unbiased estimate by itself.
struct Evidence {
  struct Round {
    std::uint64_t episodes = 0;
    double trust = 0;  // Its part in the whole estimate, before these are scaled to add up to 1.
    // The share of all time that follows a rare event closely enough to be its episode's own.
    double eventful = 0, eventful_squares = 0;
  };
  struct Tally {
    std::uint64_t played = 0;
    double meant = 0;
    Amounts squares{};  // Of each episode's estimate for the whole stratum.
  };

  std::vector<Round> rounds;
  std::vector<Tally> tallies;  // By stratum.
  std::vector<Hit> hits;
  std::uint64_t episodes = 0;
};

}  // namespace locksim::risk
