#include "analysis/study/audit/margins.hpp"

#include <algorithm>

namespace locksim::audit {
namespace {

// A find in one form decides. Otherwise every form must have been cleared.
void add_evidence(Margins::Harm& harm, const Search::Evidence& evidence, bool cleared, std::size_t form) {
  using Standing = Margins::Harm::Standing;
  if (evidence.shortest) {
    if (!harm.broken() || evidence.shortest->size < harm.size)
      harm = {Standing::broken, evidence.shortest->size, evidence.harmless, form};
    return;
  }
  if (harm.broken()) return;
  const bool first = harm.standing == Standing::not_applicable;
  harm.standing = cleared && (first || harm.survived()) ? Standing::survived : Standing::undecided;
  harm.size = first ? evidence.largest : std::min(harm.size, evidence.largest);
  harm.harmless += evidence.harmless;
}

void add_outages(Margins& margins, const Search& search) {
  for (const auto& [probe, trial] : search.trials()) {
    margins.outages.longest = std::max(margins.outages.longest, trial.outages.longest);
    margins.outages.after_fault = std::max(margins.outages.after_fault, trial.outages.after_fault);
    margins.outages.endless = margins.outages.endless || trial.outages.endless;
    if (probe.size > 0s && probe.size == search.reach() && trial.outages.longest > probe.size / 10 * 9)
      margins.outage_lasts_as_fault = true;
  }
}

}  // namespace

Margins margins_of(const std::string& attack, std::span<const Search> searches, Duration up_to) {
  Margins margins{attack};
  for (std::size_t form = 0; form < searches.size(); ++form) {
    const Search& search = searches[form];
    if (search.attack().name != attack) continue;
    margins.sized = margins.sized || search.attack().sized();
    const std::string why = search.why_not_played();
    if (margins.not_played.empty()) margins.not_played = why;
    margins.played = margins.played || search.fired();
    for (std::size_t harm = 0; harm < harms; ++harm) {
      if (!search.applies(harm)) continue;
      const Search::Evidence evidence = search.evidence(harm, up_to);
      add_evidence(margins.harm[harm], evidence, search.clears(evidence), form);
    }
    add_outages(margins, search);
  }
  return margins;
}

std::vector<Margins> all_margins(std::span<const Search> searches) {
  std::vector<Margins> all;
  for (const Search& search : searches) {
    if (std::ranges::count(all, search.attack().name, &Margins::attack) == 0)
      all.push_back(margins_of(search.attack().name, searches));
  }
  return all;
}

}  // namespace locksim::audit
