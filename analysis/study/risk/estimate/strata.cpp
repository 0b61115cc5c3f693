#include "analysis/study/risk/estimate/strata.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/study/risk/episodes/episode.hpp"

namespace locksim::risk {
namespace {

constexpr double rarest_listed = 1e-10 / year_s;
constexpr std::size_t most_strata = 20'000;

std::vector<Kind> list_kinds(const Model& model) {
  std::vector<Kind> kinds;
  for (std::size_t i = 0; i < model.classes.size(); ++i) {
    const SizeClass& next = model.classes[i];
    if (i == 0 || next.source != model.classes[i - 1].source || next.brief != model.classes[i - 1].brief)
      kinds.emplace_back();
    kinds.back().classes.push_back(i);
    kinds.back().rate += next.rate;
    kinds.back().mean_in_reach += next.rate * next.reach;
  }
  // The search for meetings stops where their rate falls too low, so a kind that can raise it comes first.
  std::ranges::stable_sort(kinds, std::greater(), &Kind::mean_in_reach);
  return kinds;
}

// The numbers in reach are independent and Poisson, so each further event multiplies the rate by mean /
// count.
void add_meetings(const std::vector<Kind>& kinds, std::vector<std::size_t>& met, double rate, double rarest,
                  std::vector<Stratum>& out) {
  if (met.size() > 1 && rate >= rarest) out.push_back({.kinds = met, .rate = rate});
  for (std::size_t kind = met.size() > 1 ? met.back() : 0; kind < kinds.size() && out.size() <= most_strata;
       ++kind) {
    const auto count = static_cast<double>(std::count(met.begin() + 1, met.end(), kind) + 1);
    const double factor = kinds[kind].mean_in_reach / count;
    if (rate * factor < rarest && factor < 1) continue;
    met.push_back(kind);
    add_meetings(kinds, met, rate * factor, rarest, out);
    met.pop_back();
  }
}

std::vector<Stratum> list_meetings(const std::vector<Kind>& kinds, double alone) {
  for (double rarest = rarest_listed;; rarest *= 10) {
    std::vector<Stratum> meetings;
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
      std::vector<std::size_t> met{kind};
      if (kinds[kind].rate > 0) add_meetings(kinds, met, kinds[kind].rate * alone, rarest, meetings);
    }
    if (meetings.size() > most_strata) continue;
    std::ranges::stable_sort(meetings, {}, [](const Stratum& stratum) { return stratum.kinds.size(); });
    return meetings;
  }
}

// Single faults, pairs, and repeats of one fault, which is how a quorum is lost, each get episodes of their
// own. All other meetings share a part between them.
void share_out_curiosity(const Model& model, Strata& strata) {
  double own = 0, shared = 0;
  std::vector<Stratum*> others;
  for (Stratum& stratum : strata.all) {
    const auto is_brief = [&](std::size_t kind) {
      return model.classes[strata.kinds[kind].classes.front()].brief;
    };
    const bool has_brief = stratum.has_brief = std::ranges::any_of(stratum.kinds, is_brief);
    const double relevance = std::clamp(std::pow(stratum.rate * year_s / 1e-6, 0.25), 0.3, 1.0);
    if (stratum.only_class) {
      const bool slight = model.classes[*stratum.only_class].slight;
      stratum.curiosity = relevance * (slight ? 0.1 : stratum.brief ? 0.5 : 1);
    } else if (stratum.kinds.empty()) {
      continue;
    } else if (!has_brief &&
               std::ranges::count(stratum.kinds, stratum.kinds.front()) == std::ssize(stratum.kinds)) {
      stratum.curiosity = 4 * relevance;
    } else if (!has_brief && stratum.kinds.size() == 2) {
      stratum.curiosity = relevance;
    } else {
      shared += stratum.curiosity = std::pow(stratum.rate, 0.25) * (has_brief ? 0.1 : 1);
      others.push_back(&stratum);
      continue;
    }
    own += stratum.curiosity;
  }
  for (Stratum* stratum : others) stratum->curiosity *= 0.2 * own / shared;
  strata.all.front().curiosity = std::max(1.0, 0.04 * own);
}

double worst_neglect(const Model& model, const Strata& strata, const Stratum& stratum) {
  const auto events = static_cast<double>(stratum.kinds.size());
  double neglect =
      events < 2 ? 1 : 1 / std::pow(natural_classes, events) / std::pow(natural_ages, events - 1);
  bool aimed = false;
  for (const std::size_t kind : stratum.kinds) {
    const Source& source = model.sources[model.classes[strata.kinds[kind].classes.front()].source];
    aimed = aimed || aims_at_holders(model, source);
    // A window without a draw gives no episode.
    if (source.type != Source::Type::fault)
      neglect /= std::min(1.0, draw_window_s(model, source, events < 2) * source.rate);
  }
  return aimed ? neglect / (1 - aim_at_holder) : neglect;
}

}  // namespace

Strata list_strata(const Model& model) {
  Strata strata{.kinds = list_kinds(model)};
  const double length = uneventful_length_s(model);
  strata.all.push_back({.rate = 1 / length, .reach = length, .brief = model.background_is_brief});
  const double alone = std::exp(-model.mean_in_reach);
  for (std::size_t kind = 0; kind < strata.kinds.size(); ++kind) {
    for (const std::size_t i : strata.kinds[kind].classes) {
      const SizeClass& only = model.classes[i];
      strata.all.push_back({{kind}, i, only.rate * alone, only.reach, only.brief});
      strata.all.back().lowest = only.low > 0 && only.low == model.sources[only.source].background_below;
    }
  }
  strata.unlisted_rate = -model.rare_rate * std::expm1(-model.mean_in_reach);
  for (Stratum& meeting : list_meetings(strata.kinds, alone)) {
    meeting.brief = true;
    for (const std::size_t kind : meeting.kinds) {
      const Kind& of = strata.kinds[kind];
      meeting.brief = meeting.brief && model.classes[of.classes.front()].brief;
      meeting.reach = std::max(meeting.reach, of.mean_in_reach / of.rate);
    }
    strata.unlisted_rate -= meeting.rate;
    strata.all.push_back(std::move(meeting));
  }
  strata.unlisted_rate = std::max(strata.unlisted_rate, 0.0);
  for (Stratum& stratum : strata.all) stratum.neglect = worst_neglect(model, strata, stratum);
  share_out_curiosity(model, strata);
  return strata;
}

}  // namespace locksim::risk
