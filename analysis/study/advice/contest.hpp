#pragma once

#include "analysis/study/advice/condition.hpp"
#include "analysis/study/sweep/runner.hpp"

namespace locksim::advice {

// How one row fared.
struct Candidate {
  enum class Standing : std::uint8_t {
    pick,
    outranked,    // Not ruled out, but behind the pick.
    fails,        // A condition's whole interval is on the wrong side.
    unproven,     // The seeds allowed do not settle a condition.
    unconfirmed,  // It met the conditions, but not on fresh seeds.
    unexercised,  // A run granted nothing, or a fault never fired.
    no_figures,
    unsettled,  // Its runs end too soon to show a condition.
  };

  Standing standing = Standing::outranked;
  std::size_t rank = 0;  // From 0.
  std::string reason;
  std::optional<std::uint64_t> seed;  // A run that shows the reason.
  std::vector<Judgement> judgements;  // One for each condition.
  std::optional<risk::Risk> risk;     // If a condition is yearly.
};

struct Confirmation {
  std::size_t place = 0;  // Of the pick, among the rows.
  sweep::Seeds seeds;
  sweep::Row row;
  std::vector<Judgement> judgements;
};

struct Rules {
  std::span<const Condition> conditions;
  // The places of faults that need not fire.
  std::vector<std::size_t> excused_faults{};
  // Gives a row's scenario. Yearly conditions need it.
  std::function<Scenario(const sweep::Row&)> scenario_of{};
};

struct Contest {
  sweep::Sweep sweep;
  std::vector<Candidate> candidates;  // One for each row.
  std::optional<Confirmation> pick;
};

std::string_view name(Candidate::Standing standing);

// The order of preference, in words.
std::string ranking_text(std::span<const Condition> conditions, const sweep::Sweep& sweep);

// Ranks all rows on the same first seeds. Then, best first, gives a row more seeds, up to the design's, until
// it meets the conditions or cannot, and tries it once more on seeds that had no part in choosing it.
Contest hold_contest(sweep::Sweep sweep, const Rules& rules, const sweep::Execution& execution);

}  // namespace locksim::advice
