// What an overlap does to the data, and how an update is lost.

#include <fmt/core.h>

#include "analysis/debug/explain/explainer.hpp"
#include "analysis/story/narration.hpp"

namespace locksim::explaining {
namespace {

using facts::WriteAccepted;

bool is_stale(const Event& write) {
  return write.as<WriteAccepted>().read_version != write.as<WriteAccepted>().old_version;
}

const Event* read_behind(const Explainer& explainer, const Event& write) {
  const auto& fact = write.as<WriteAccepted>();
  return explainer.graph.last<facts::ReadServed>(write.id, [&](const Event&, const auto& read) {
    return read.client == fact.client && read.lock == fact.lock && read.version == fact.read_version;
  });
}

// The resource's answer of this type to the section, which is taken to come before the client's next grant.
template <class Answer>
const Event* answer_to(const Explainer& explainer, const Section& section) {
  const Event* again = explainer.graph.first<facts::Granted>(
      section.granted->id, end_of_run, [&](const Event& event, const auto& fact) {
        return event.node == section.client() && fact.lock == explainer.violation.lock;
      });
  return explainer.graph.first<Answer>(
      section.granted->id, again != nullptr ? again->id : end_of_run, [&](const Event&, const auto& fact) {
        return fact.client == section.client() && fact.lock == explainer.violation.lock;
      });
}

std::string write_text(const Explainer& explainer, const Event& write) {
  const auto& fact = write.as<WriteAccepted>();
  std::string text = fmt::format("{} writes {}", explainer.name(fact.client), fact.value);
  if (!is_stale(write)) return text;
  return fmt::format("{} over {}'s {}, having read {} before that", text, explainer.name(fact.old_writer),
                     fact.old_value, fact.value - 1);
}

std::string run_total(const Explainer& explainer, std::uint64_t here) {
  const std::uint64_t total = explainer.recording.lost_updates;
  return total > here ? fmt::format(" The whole run has {}.", counted(total, "lost update")) : "";
}

std::string loss_damage(const Explainer& explainer, const Event& write) {
  const auto& fact = write.as<WriteAccepted>();
  const auto missed = static_cast<std::uint64_t>(std::abs(fact.old_version - fact.read_version));
  return fmt::format(
      "The data is damaged: at {}, {}'s write wipes out {}.{}", time_text(write.at),
      explainer.name(fact.client),
      missed == 1 ? fmt::format("{}'s update", explainer.name(fact.old_writer)) : counted(missed, "update"),
      run_total(explainer, 1));
}

std::string tell_damage(Explainer& explainer, const std::array<Section, 2>& sections) {
  const Event* stale = nullptr;
  const Event* refusal = nullptr;
  const Section* unfinished = nullptr;
  for (const Section& section : sections) {
    if (const Event* write = answer_to<WriteAccepted>(explainer, section)) {
      // A write may also be stale because of a third client, in another overlap.
      const bool hits_rival =
          std::ranges::count(explainer.violation.clients, write->as<WriteAccepted>().old_writer) > 0;
      if (is_stale(*write) && (stale == nullptr || hits_rival)) stale = write;
      explainer.tell(*write, write_text(explainer, *write),
                     is_stale(*write) ? Rank::violation : Rank::supporting);
    } else if (const Event* refused = answer_to<facts::AccessRefused>(explainer, section)) {
      refusal = refused;
      explainer.tell(*refused, "the " + record_text(explainer.plan, *refused), Rank::essential);
    } else if (section.grant().mode == Mode::read) {
      continue;
    } else if (section.ended == nullptr) {
      unfinished = &section;
    } else {
      explainer.tell(*section.ended, record_text(explainer.plan, *section.ended) + " without having written",
                     Rank::supporting);
    }
  }
  if (stale != nullptr) return loss_damage(explainer, *stale);
  std::string text = "This overlap loses no update.";
  if (refusal != nullptr) {
    const auto& fact = refusal->as<facts::AccessRefused>();
    text = fmt::format("The {} refuses {}'s {}, and this overlap loses no update.",
                       explainer.plan.guard == Guard::none ? "resource" : "guard",
                       explainer.name(fact.client), name(fact.access));
  } else if (unfinished != nullptr) {
    text = fmt::format("This overlap has lost no update so far: the run ends before {} writes.",
                       explainer.name(unfinished->client()));
  }
  return text + run_total(explainer, 0);
}

}  // namespace

// The earlier section was over when its write landed.
Mechanism tell_late_write(Explainer& explainer, const Section& earlier, const Event& write,
                          const Section& later) {
  explainer.tell(*earlier.granted, Rank::essential);
  explainer.tell(*later.granted, Rank::essential);
  for (const Event* cause : explainer.graph.causes(write, earlier.granted->id)) {
    if (cause->kind != RecordKind::send || cause->node != earlier.client()) continue;
    const std::optional<Obstacle> obstacle = explainer.obstacle(*cause, *later.granted);
    explainer.tell(*cause, obstacle.value_or(Obstacle{nullptr, "it is slow to arrive"}), Rank::essential);
    break;
  }
  const Event& end = *earlier.ended;
  const std::string& client = explainer.name(earlier.client());
  if (end.kind == RecordKind::stop) {
    for (const Fault* fault : explainer.faults_on(
             end.node, {FaultKind::crash, FaultKind::stop, FaultKind::power_loss}, end.at, end.at))
      explainer.tell(*fault, Rank::essential);
    explainer.tell(end, fmt::format("{} is gone, but its write is still on its way", client),
                   Rank::essential);
  } else {
    explainer.tell(end,
                   fmt::format("{} stops waiting for the answer, and releases {}", client,
                               lock_text(explainer.plan, explainer.violation.lock)),
                   Rank::essential);
  }
  const auto expiries = explainer.graph.all<facts::LeaseExpired>(
      earlier.granted->id, later.granted->id, [&](const Event&, const auto& fact) {
        return fact.client == earlier.client() && fact.lease == earlier.grant().grant.lease;
      });
  if (!expiries.empty()) explainer.tell(*expiries.front(), Rank::supporting);
  return mechanisms::late_write;
}

namespace {

// The write was made on a copy of the resource that had never taken the `undone` one, or had lost it again.
Explanation explain_undone_write(Explainer& explainer, const Event& undone, const Event& write) {
  const auto &lost = undone.as<WriteAccepted>(), &fact = write.as<WriteAccepted>();
  const std::string& loser = explainer.name(lost.client);
  explainer.tell(undone, fmt::format("{} writes {}, and that is committed", loser, lost.value),
                 Rank::essential);
  tell_undoing(explainer, undone, write);
  explainer.tell(write,
                 fmt::format("{} writes {}, on a copy of the data that lacks {}'s write",
                             explainer.name(fact.client), fact.value, loser),
                 Rank::violation);
  return explainer.finish(mechanisms::undone_write,
                          fmt::format("The data is damaged: {}'s update of {} is gone.{}", loser,
                                      time_text(undone.at), run_total(explainer, 1)));
}

}  // namespace

void tell_undoing(Explainer& explainer, const Event& undone, const Event& write) {
  const Event* election =
      explainer.graph.last<facts::LeaderElected>(write.id, [](const Event&, const auto&) { return true; });
  if (election != nullptr && election->at > TrueTime()) explainer.tell(*election, Rank::essential);
  const TrueTime first = election != nullptr ? std::min(election->at, undone.at) : undone.at;
  for (const Fault& fault : explainer.recording.faults) {
    const auto is_server = [&](NodeId node) { return explainer.plan.is_server(node); };
    if (std::ranges::any_of(fault.targets, is_server) && fault.during(first, write.at))
      explainer.tell(fault, Rank::essential);
  }
}

Explanation explain_overlap(Explainer& explainer) {
  const Violation& violation = explainer.violation;
  const std::optional<Section> earlier = explainer.section(violation.clients[0], violation.event);
  const std::optional<Section> later = explainer.section(violation.clients[1], next(violation.event));
  if (!earlier || !later)
    throw LimitExceeded("the grant behind this overlap lies too many events back to explain it");
  const Mechanism mechanism = tell_overlap(explainer, *earlier, *later);
  if (explainer.plan.jobs) {
    for (const Section& section : {*earlier, *later}) tell_effects(explainer, section);
    return explainer.finish(mechanism, "");
  }
  return explainer.finish(mechanism, tell_damage(explainer, {*earlier, *later}));
}

Explanation explain_lost_update(Explainer& explainer) {
  const Event& write = *explainer.graph.find(explainer.violation.event);
  const Event* undone = explainer.graph.last<WriteAccepted>(write.id, [&](const Event&, const auto& fact) {
    return fact.lock == explainer.violation.lock && fact.old_version >= write.as<WriteAccepted>().old_version;
  });
  if (undone != nullptr) return explain_undone_write(explainer, *undone, write);
  const Event* replaced = explainer.graph.last<WriteAccepted>(
      write.id, [&](const Event&, const auto& fact) { return fact.lock == explainer.violation.lock; });
  std::vector<std::pair<Section, const Event*>> writers;
  for (const Event* each : {&write, replaced}) {
    const Event* read = each != nullptr ? read_behind(explainer, *each) : nullptr;
    const auto section =
        read != nullptr ? explainer.section(read->as<facts::ReadServed>().client, read->id) : std::nullopt;
    if (!section) throw LimitExceeded("the read behind this write lies too many events back to explain it");
    writers.emplace_back(*section, each);
    explainer.tell(
        *read,
        fmt::format("{} reads {}", explainer.name(section->client()), read->as<facts::ReadServed>().value),
        each == &write ? Rank::essential : Rank::supporting);
    explainer.tell(*each, write_text(explainer, *each), each == &write ? Rank::violation : Rank::essential);
  }
  std::ranges::sort(writers, {}, [](const auto& writer) { return writer.first.granted->id; });
  const auto& [earlier, earlier_write] = writers[0];
  const Section& later = writers[1].first;
  const bool overlap = earlier.ended == nullptr || earlier.ended->id > later.granted->id;
  const Mechanism mechanism = overlap ? tell_overlap(explainer, earlier, later)
                                      : tell_late_write(explainer, earlier, *earlier_write, later);
  explainer.show_messages(write, write.cause);
  return explainer.finish(mechanism, loss_damage(explainer, write));
}

}  // namespace locksim::explaining
