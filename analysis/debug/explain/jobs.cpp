// How a job comes to be done twice, or not at all.

#include <fmt/core.h>

#include "analysis/debug/explain/explainer.hpp"
#include "analysis/story/narration.hpp"

namespace locksim::explaining {
namespace {

// One client's go at the violation's job.
struct Attempt {
  Section section;
  const Event* begun = nullptr;
  const Event* effect = nullptr;
};

auto of_the_job(const Explainer& explainer) {
  return [&violation = explainer.violation](const Event& /*event*/, const auto& fact) {
    return fact.lock == violation.lock && fact.job == violation.job;
  };
}

std::optional<Attempt> attempt_before(const Explainer& explainer, NodeId client, const Event& moment) {
  const Event* begun =
      explainer.graph.last<facts::JobBegun>(moment.id, [&](const Event& event, const auto& fact) {
        return event.node == client && of_the_job(explainer)(event, fact);
      });
  const std::optional<Section> section =
      begun != nullptr ? explainer.section(client, begun->id) : std::nullopt;
  return section ? std::optional(Attempt{*section, begun}) : std::nullopt;
}

Attempt attempt_behind(const Explainer& explainer, const Event* effect) {
  const NodeId client = effect != nullptr ? effect->as<facts::JobDone>().client : NodeId::none;
  std::optional<Attempt> attempt;
  if (std::ranges::count(explainer.violation.clients, client) > 0) {
    // Its client may have begun the job again since it sent this.
    const Event* sent = effect;
    while (sent != nullptr && sent->node != client) sent = explainer.graph.find(sent->cause);
    if (sent != nullptr) attempt = attempt_before(explainer, client, *sent);
    if (!attempt) attempt = attempt_before(explainer, client, *effect);
  }
  if (!attempt) throw LimitExceeded("the job's first run lies too many events back to explain it");
  attempt->effect = effect;
  return *attempt;
}

std::string effect_text(const Explainer& explainer, const Event& effect) {
  const auto& fact = effect.as<facts::JobDone>();
  return fmt::format("{}'s job {} takes effect", explainer.name(fact.client), fact.job);
}

// How the round ended before it had done what `undone` says.
void tell_early_end(Explainer& explainer, const Attempt& attempt, std::string_view undone, Rank rank) {
  const NodeId client = attempt.section.client();
  const Event* end = attempt.section.ended;
  if (end == nullptr) return;
  for (const Fault& fault : explainer.recording.faults) {
    const bool near = fault.hits(client) || fault.hits(explainer.plan.resource);
    if (near && fault.during(attempt.begun->at, end->at)) explainer.tell(fault, Rank::essential);
  }
  for (const Event& event : explainer.graph.between(attempt.begun->id, end->id)) {
    const auto* refusal = event.payload.get_if<facts::AccessRefused>();
    if (refusal != nullptr && refusal->client == client)
      explainer.tell(event, "the " + record_text(explainer.plan, event), Rank::essential);
    if (event.node == client && event.payload.is<facts::LossReported>())
      explainer.tell(event, Rank::essential);
  }
  explainer.tell(*end,
                 fmt::format("{} {} {}", explainer.name(client),
                             end->kind == RecordKind::stop ? "is gone" : "ends its round", undone),
                 rank);
}

Mechanism tell_second_run(Explainer& explainer, const Attempt& earlier, const Attempt& later) {
  const Event* left = earlier.section.ended;
  const bool marks = explainer.plan.jobs->mark != Jobs::Mark::never;
  if (marks && (left == nullptr || left->id > later.section.granted->id))
    return tell_overlap(explainer, earlier.section, later.section);
  explainer.tell(*earlier.section.granted, Rank::supporting);
  explainer.tell(*later.section.granted, Rank::supporting);
  if (!marks) {
    if (left != nullptr && left->kind == RecordKind::fact) explainer.tell(*left, Rank::supporting);
    return mechanisms::unmarked_job;
  }
  if (const Event* mark = explainer.graph.first<facts::JobMarked>(EventId::none, later.section.granted->id,
                                                                  of_the_job(explainer))) {
    explainer.tell(*mark, Rank::essential);
    tell_undoing(explainer, *mark, *later.begun);
    return mechanisms::forgotten_mark;
  }
  if (earlier.effect->id > later.begun->id)
    return tell_late_write(explainer, earlier.section, *earlier.effect, later.section);
  tell_early_end(explainer, earlier, fmt::format("before job {} is marked as done", explainer.violation.job),
                 Rank::essential);
  return mechanisms::effect_without_mark;
}

Mechanism tell_duplicate(Explainer& explainer, const Event& second) {
  std::array attempts{
      attempt_behind(explainer, explainer.graph.last<facts::JobDone>(second.id, of_the_job(explainer))),
      attempt_behind(explainer, &second)};
  explainer.tell(*attempts[0].effect, effect_text(explainer, *attempts[0].effect), Rank::essential);
  explainer.tell(second, effect_text(explainer, second) + ", for the second time", Rank::violation);
  std::ranges::sort(attempts, {}, [](const Attempt& attempt) { return attempt.begun->id; });
  const auto& [earlier, later] = attempts;
  explainer.tell(*earlier.begun, Rank::essential);
  explainer.tell(*later.begun,
                 record_text(explainer.plan, *later.begun) + " too, as no mark says that it is done",
                 Rank::essential);
  explainer.show_messages(second, second.cause);
  return tell_second_run(explainer, earlier, later);
}

Mechanism tell_undone(Explainer& explainer, const Event& next) {
  const Event* effect = explainer.graph.last<facts::JobDone>(next.id, of_the_job(explainer));
  if (effect == nullptr) throw LimitExceeded("the job's effect lies too many events back to explain it");
  explainer.tell(*effect, effect_text(explainer, *effect), Rank::essential);
  tell_undoing(explainer, *effect, next);
  explainer.tell(next,
                 fmt::format("{}, on a copy of the data that lacks job {}", effect_text(explainer, next),
                             explainer.violation.job),
                 Rank::violation);
  return mechanisms::undone_write;
}

Mechanism tell_missed(Explainer& explainer, const Event& moment) {
  if (moment.payload.is<facts::JobDone>()) return tell_undone(explainer, moment);
  const Violation& violation = explainer.violation;
  const std::optional<Attempt> attempt = attempt_before(explainer, violation.clients.front(), moment);
  if (attempt) {
    explainer.tell(*attempt->section.granted, Rank::supporting);
    explainer.tell(*attempt->begun, Rank::essential);
    tell_early_end(explainer, *attempt, fmt::format("before job {} has taken effect", violation.job),
                   Rank::violation);
    const Event* mark =
        explainer.graph.first<facts::JobMarked>(EventId::none, end_of_run, of_the_job(explainer));
    if (mark == nullptr) return mechanisms::skipped_job;
    explainer.tell(*mark, fmt::format("job {} is marked as done, so nobody else will do it", violation.job),
                   Rank::essential);
    return mechanisms::mark_without_effect;
  }
  const TrueTime due(violation.job * explainer.plan.jobs->every);
  for (const Fault& fault : explainer.recording.faults) {
    if (fault.during(due - explainer.plan.effective_ttl,
                     std::min(moment.at, due + explainer.plan.jobs->every)))
      explainer.tell(fault, fault.during(due, moment.at) ? Rank::essential : Rank::supporting);
  }
  explainer.tell(due, moment, fmt::format("job {} falls due", violation.job), Rank::essential);
  explainer.tell(
      moment,
      fmt::format("{}, and nobody has begun job {}", record_text(explainer.plan, moment), violation.job),
      Rank::violation);
  return mechanisms::skipped_job;
}

}  // namespace

void tell_effects(Explainer& explainer, const Section& section) {
  const auto own = [&](const Event& event, const auto&) { return event.node == section.client(); };
  const EventId end = section.ended != nullptr ? section.ended->id : end_of_run;
  for (const Event* begun : explainer.graph.all<facts::JobBegun>(section.granted->id, end, own))
    explainer.tell(*begun, Rank::supporting);
  const auto by_it = [&](const Event&, const auto& fact) { return fact.client == section.client(); };
  for (const Event* effect : explainer.graph.all<facts::JobDone>(section.granted->id, end, by_it))
    explainer.tell(*effect, effect_text(explainer, *effect), Rank::supporting);
  for (const Event* refusal : explainer.graph.all<facts::AccessRefused>(section.granted->id, end, by_it))
    explainer.tell(*refusal, "the " + record_text(explainer.plan, *refusal), Rank::essential);
}

Explanation explain_job(Explainer& explainer) {
  const Event& event = *explainer.graph.find(explainer.violation.event);
  const bool twice = explainer.violation.cause == "duplicate_job";
  return explainer.finish(twice ? tell_duplicate(explainer, event) : tell_missed(explainer, event), "");
}

}  // namespace locksim::explaining
