#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "analysis/debug/diagnosis/diagnosis.hpp"
#include "analysis/debug/explain/mechanism.hpp"
#include "analysis/report/text_table.hpp"
#include "analysis/story/narration.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

// By property.
constexpr std::array<std::string_view, finding_kinds.size()> symptoms{"overlap", "lost update", "stall",
                                                                      "broken invariant", "lost lock"};

std::string_view symptom_of(const Plan& plan, Property property) {
  const bool of_jobs = property == Property::data_integrity && plan.jobs;
  return of_jobs ? "duplicate or missed job" : symptoms[index(property)];
}

std::string chain_text(const Plan& plan, const Explanation& explanation, const Screen& screen) {
  std::string out;
  for (const ExplanationLine& line : explanation.lines) {
    const bool fault = line.node == NodeId::none;
    const Style style = line.breaks ? Style::bad : fault ? Style::warning : Style::plain;
    out += hanging(screen,
                   time_column(plan, time_text(line.at),
                               line.breaks ? 'X'
                               : fault     ? '!'
                                           : ' '),
                   line.text, style);
  }
  return out;
}

std::string necessity_text(const Plan& plan, const Explanation& explanation, const Necessity& necessity) {
  if (!necessity.known) return "Unknown: the run goes otherwise once its faults are written as a fixed list.";
  if (necessity.needed.empty() && necessity.spare.empty()) return "None: no fault came before the violation.";
  const std::string_view symptom = symptom_of(plan, explanation.violation.property);
  const auto noun = [&](const facts::Firing& firing) {
    return fmt::format("{} at {}", fault_noun(plan, firing), time_text(firing.at));
  };
  std::vector<std::string> spare;
  spare.reserve(necessity.spare.size());
  for (const facts::Firing& firing : necessity.spare) spare.push_back(noun(firing));
  std::string text;
  if (necessity.needed.empty()) {
    return fmt::format("None. It happens without {} too.",
                       spare.size() > 2 ? fmt::format("all {} faults", spare.size()) : list_text(spare));
  }
  if (!spare.empty()) {
    text = fmt::format("It still happens without {}. Of the rest:\n",
                       spare.size() > 2 ? fmt::format("{} of the {} before it", spare.size(),
                                                      spare.size() + necessity.needed.size())
                                        : list_text(spare));
  }
  for (const auto& [firing, otherwise, unsettled] : necessity.needed) {
    const std::string outcome =
        otherwise ? fmt::format("this {} does not happen, though another does at {}", symptom,
                                time_text(otherwise->at))
                  : fmt::format("there is no {}{}", symptom,
                                unsettled ? " before the run ends, which is too soon to tell" : "");
    const bool on_chain = std::ranges::count(explanation.faults, firing.number) > 0;
    text += fmt::format("Without {}{} {}.\n", noun(firing),
                        on_chain ? "" : ", which sets the scene or the timing,", outcome);
  }
  text.pop_back();
  return text;
}

// "lock.ttl=20s". One change to every table of clients is written once.
std::string remedy_label(const Plan& plan, const Remedy& remedy) {
  if (remedy.protocol != plan.protocol) return fmt::format("--protocol {}", remedy.protocol->name);
  const std::string& first = remedy.changes.front();
  if (remedy.changes.size() > 1 && first.starts_with("clients."))
    return "clients.N" + first.substr(first.find('.', 8));
  if (remedy.changes.size() > 1 && !remedy.ttl) return fmt::to_string(fmt::join(remedy.changes, " "));
  return first.ends_with('=') ? "no " + first.substr(0, first.size() - 1) : first;
}

// "3 of 21", or "3 to 5 of 21" if two more runs end too soon to tell.
std::string count_text(const Remedy& remedy, Property property) {
  const std::string most =
      remedy.unsettled(property) > 0 ? fmt::format(" to {}", remedy.doubts(property)) : "";
  return fmt::format("{}{} of {}", remedy.failures(property), most, remedy.runs());
}

std::vector<TextTable::Cell> remedy_row(std::string label, const Remedy& remedy, const Remedies& remedies) {
  std::vector<TextTable::Cell> cells{std::move(label)};
  for (const Property property : remedies.watched)
    cells.emplace_back(count_text(remedy, property),
                       remedy.doubts(property) == 0 ? Style::good : Style::plain);
  if (&remedy == &remedies.unchanged) return cells;
  const auto costs = std::span(remedy.costs).first(std::min<std::size_t>(remedy.costs.size(), 2));
  cells.emplace_back(costs.empty() ? "none seen in these runs" : fmt::to_string(fmt::join(costs, "; ")));
  return cells;
}

std::string remedies_text(const Plan& plan, const Remedies& remedies, const Screen& screen) {
  const Property property = remedies.watched.front();
  const std::uint64_t others = remedies.unchanged.other_seeds.runs;
  TextTable table('l' + std::string(remedies.watched.size(), 'r') + 'w', 2);
  std::vector<std::string> titles{"change"};
  for (const Property watched : remedies.watched) titles.emplace_back(symptom_of(plan, watched));
  titles.emplace_back("cost");
  table.add_header(titles);
  table.add_row(remedy_row("no change", remedies.unchanged, remedies));

  std::string notes;
  std::map<std::string, std::vector<std::string>, std::greater<>> useless;  // By how many runs still fail.
  std::vector<std::string> refused;
  std::string why_unsettled;
  for (const Remedy& remedy : remedies.tried) {
    const std::string label = remedy_label(plan, remedy);
    if (why_unsettled.empty()) why_unsettled = remedy.why_unsettled;
    if (remedies.helps(remedy)) {
      table.add_row(remedy_row(label, remedy, remedies));
      if (!remedy.caveat.empty()) notes += hanging(screen, "  ", label + ": " + remedy.caveat);
      const auto still_fails = [&](Property watched) { return remedy.same_seed.violated(watched); };
      if (std::ranges::all_of(remedies.watched, still_fails))
        notes += hanging(screen, "  ", label + ": This seed still fails.");
    } else if (!remedy.refusal.empty()) {
      refused.push_back(label);
    } else {
      useless[count_text(remedy, property)].push_back(label);
    }
  }
  std::string out = screen.paint("Remedies", Style::bold) +
                    fmt::format(": how many runs fail, on this seed{}\n",
                                others > 0 ? fmt::format(" and {}", counted(others, "other")) : "") +
                    table.render(screen) + notes;
  std::vector<std::string> groups;
  groups.reserve(useless.size());
  for (const auto& [count, labels] : useless)
    groups.push_back(fmt::format("{} ({} runs fail)", fmt::join(labels, ", "), count));
  if (!groups.empty())
    out += hanging(screen, "  Not shown to help: ", fmt::to_string(fmt::join(groups, "; ")));
  if (!refused.empty())
    out += hanging(screen, "  Cannot run this scenario: ", fmt::to_string(fmt::join(refused, ", ")));
  if (!why_unsettled.empty()) {
    out += hanging(screen, "  ",
                   fmt::format("The upper end of a range counts the runs that end too soon to tell ({}). A "
                               "longer `duration` settles them.",
                               why_unsettled));
  }
  if (property == Property::lost_locks) {
    out +=
        hanging(screen, "  ",
                "A holder that is slower to let go may, under other faults, overlap with the next or keep it "
                "waiting. `locksim audit` tries a design against those.");
  }
  if (others > 0 && remedies.unchanged.failures(property) < 10) {
    out += hanging(screen, "  ",
                   "Too few seeds fail to tell a remedy from luck. `explain --seeds N` tries more.");
  }
  return out;
}

}  // namespace

std::string diagnosis_text(const Plan& plan, const Diagnosis& diagnosis, const Screen& screen) {
  const Explanation& explanation = diagnosis.explanation;
  std::string out =
      hanging(screen, "", explanation.headline, Style::bold) + hanging(screen, "", explanation.damage);
  out += '\n' + chain_text(plan, explanation, screen) + '\n';
  out += hanging(screen, "What went wrong:   ",
                 explanation.finding + " " + assumption_text(plan, find_mechanism(explanation.mechanism)));
  if (diagnosis.necessity) {
    out += hanging(screen, "Necessary faults:  ", necessity_text(plan, explanation, *diagnosis.necessity));
  }
  if (diagnosis.remedies && !diagnosis.remedies->tried.empty())
    out += '\n' + remedies_text(plan, *diagnosis.remedies, screen);
  return out;
}

}  // namespace locksim
