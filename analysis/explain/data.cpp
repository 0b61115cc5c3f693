// What an overlap does to the data, and how an update is lost.

#include <fmt/core.h>

#include "analysis/explain/inquiry.hpp"
#include "analysis/narration.hpp"

namespace locksim::explaining {
namespace {

using facts::WriteAccepted;

bool is_stale(const Event& write) {
  return write.as<WriteAccepted>().read_version != write.as<WriteAccepted>().old_version;
}

const Event* read_behind(const Inquiry& inquiry, const Event& write) {
  const auto& fact = write.as<WriteAccepted>();
  return inquiry.graph.last<facts::ReadServed>(write.id, [&](const Event&, const auto& read) {
    return read.client == fact.client && read.lock == fact.lock && read.version == fact.read_version;
  });
}

// The resource's answer of this type to the section, which is taken to come before the client's next grant.
template <class Answer>
const Event* answer_to(const Inquiry& inquiry, const Section& section) {
  const Event* again = inquiry.graph.first<facts::Granted>(
      section.granted->id, end_of_run, [&](const Event& event, const auto& fact) {
        return event.node == section.client() && fact.lock == inquiry.violation.lock;
      });
  return inquiry.graph.first<Answer>(
      section.granted->id, again != nullptr ? again->id : end_of_run, [&](const Event&, const auto& fact) {
        return fact.client == section.client() && fact.lock == inquiry.violation.lock;
      });
}

std::string write_text(const Inquiry& inquiry, const Event& write) {
  const auto& fact = write.as<WriteAccepted>();
  std::string text = fmt::format("{} writes {}", inquiry.name(fact.client), fact.value);
  if (!is_stale(write)) return text;
  return fmt::format("{} over {}'s {}, having read {} before that", text, inquiry.name(fact.old_writer),
                     fact.old_value, fact.value - 1);
}

std::string run_total(const Inquiry& inquiry, std::uint64_t here) {
  const std::uint64_t total = inquiry.recording.lost_updates;
  return total > here ? fmt::format(" The whole run has {}.", counted(total, "lost update")) : "";
}

std::string loss_damage(const Inquiry& inquiry, const Event& write) {
  const auto& fact = write.as<WriteAccepted>();
  const auto missed = static_cast<std::uint64_t>(std::abs(fact.old_version - fact.read_version));
  return fmt::format(
      "The data is damaged: at {}, {}'s write wipes out {}.{}", time_text(write.at),
      inquiry.name(fact.client),
      missed == 1 ? fmt::format("{}'s update", inquiry.name(fact.old_writer)) : counted(missed, "update"),
      run_total(inquiry, 1));
}

std::string tell_damage(Inquiry& inquiry, const std::array<Section, 2>& sections) {
  const Event* stale = nullptr;
  const Event* refusal = nullptr;
  const Section* unfinished = nullptr;
  for (const Section& section : sections) {
    if (const Event* write = answer_to<WriteAccepted>(inquiry, section)) {
      // A write may also be stale because of a third client, in another overlap.
      const bool hits_rival =
          std::ranges::count(inquiry.violation.clients, write->as<WriteAccepted>().old_writer) > 0;
      if (is_stale(*write) && (stale == nullptr || hits_rival)) stale = write;
      inquiry.tell(*write, write_text(inquiry, *write),
                   is_stale(*write) ? Rank::violation : Rank::supporting);
    } else if (const Event* refused = answer_to<facts::AccessRefused>(inquiry, section)) {
      refusal = refused;
      inquiry.tell(*refused, "the " + record_text(inquiry.plan, *refused), Rank::essential);
    } else if (section.grant().mode == Mode::read) {
      continue;
    } else if (section.ended == nullptr) {
      unfinished = &section;
    } else {
      inquiry.tell(*section.ended, record_text(inquiry.plan, *section.ended) + " without having written",
                   Rank::supporting);
    }
  }
  if (stale != nullptr) return loss_damage(inquiry, *stale);
  std::string text = "This overlap loses no update.";
  if (refusal != nullptr) {
    const auto& fact = refusal->as<facts::AccessRefused>();
    text = fmt::format("The guard refuses {}'s {}, and this overlap loses no update.",
                       inquiry.name(fact.client), name(fact.access));
  } else if (unfinished != nullptr) {
    text = fmt::format("This overlap has lost no update so far: the run ends before {} writes.",
                       inquiry.name(unfinished->client()));
  }
  return text + run_total(inquiry, 0);
}

// The earlier section was over when its write landed.
Mechanism tell_late_write(Inquiry& inquiry, const Section& earlier, const Event& write,
                          const Section& later) {
  inquiry.tell(*earlier.granted, Rank::essential);
  inquiry.tell(*later.granted, Rank::essential);
  for (const Event* cause : inquiry.graph.causes(write, earlier.granted->id)) {
    if (cause->kind != RecordKind::send || cause->node != earlier.client()) continue;
    const std::optional<Obstacle> obstacle = inquiry.obstacle(*cause, *later.granted);
    inquiry.tell(*cause, obstacle.value_or(Obstacle{nullptr, "it is slow to arrive"}), Rank::essential);
    break;
  }
  const Event& end = *earlier.ended;
  const std::string& client = inquiry.name(earlier.client());
  if (end.kind == RecordKind::stop) {
    for (const Fault* fault :
         inquiry.faults_on(end.node, {FaultKind::crash, FaultKind::power_loss}, end.at, end.at))
      inquiry.tell(*fault, Rank::essential);
    inquiry.tell(end, fmt::format("{} is gone, but its write is still on its way", client), Rank::essential);
  } else {
    inquiry.tell(end,
                 fmt::format("{} stops waiting for the answer, and releases {}", client,
                             lock_text(inquiry.plan, inquiry.violation.lock)),
                 Rank::essential);
  }
  const auto expiries = inquiry.graph.all<facts::LeaseExpired>(
      earlier.granted->id, later.granted->id, [&](const Event&, const auto& fact) {
        return fact.client == earlier.client() && fact.lease == earlier.grant().grant.lease;
      });
  if (!expiries.empty()) inquiry.tell(*expiries.front(), Rank::supporting);
  return mechanisms::late_write;
}

}  // namespace

Explanation explain_overlap(Inquiry& inquiry) {
  const Violation& violation = inquiry.violation;
  const std::optional<Section> earlier = inquiry.section(violation.clients[0], violation.event);
  const std::optional<Section> later = inquiry.section(violation.clients[1], next(violation.event));
  if (!earlier || !later)
    throw LimitExceeded("the grant behind this overlap lies too many events back to explain it");
  const Mechanism mechanism = tell_overlap(inquiry, *earlier, *later);
  return inquiry.finish(mechanism, tell_damage(inquiry, {*earlier, *later}));
}

Explanation explain_lost_update(Inquiry& inquiry) {
  const Event& write = *inquiry.graph.find(inquiry.violation.event);
  const Event* replaced = inquiry.graph.last<WriteAccepted>(
      write.id, [&](const Event&, const auto& fact) { return fact.lock == inquiry.violation.lock; });
  std::vector<std::pair<Section, const Event*>> writers;
  for (const Event* each : {&write, replaced}) {
    const Event* read = each != nullptr ? read_behind(inquiry, *each) : nullptr;
    const auto section =
        read != nullptr ? inquiry.section(read->as<facts::ReadServed>().client, read->id) : std::nullopt;
    if (!section) throw LimitExceeded("the read behind this write lies too many events back to explain it");
    writers.emplace_back(*section, each);
    inquiry.tell(
        *read,
        fmt::format("{} reads {}", inquiry.name(section->client()), read->as<facts::ReadServed>().value),
        each == &write ? Rank::essential : Rank::supporting);
    inquiry.tell(*each, write_text(inquiry, *each), each == &write ? Rank::violation : Rank::essential);
  }
  std::ranges::sort(writers, {}, [](const auto& writer) { return writer.first.granted->id; });
  const auto& [earlier, earlier_write] = writers[0];
  const Section& later = writers[1].first;
  const bool overlap = earlier.ended == nullptr || earlier.ended->id > later.granted->id;
  const Mechanism mechanism = overlap ? tell_overlap(inquiry, earlier, later)
                                      : tell_late_write(inquiry, earlier, *earlier_write, later);
  inquiry.show_messages(write, write.cause);
  return inquiry.finish(mechanism, loss_damage(inquiry, write));
}

}  // namespace locksim::explaining
