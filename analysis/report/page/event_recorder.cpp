#include "analysis/report/page/event_recorder.hpp"

#include <algorithm>

#include "analysis/story/narration.hpp"
#include "sim/error.hpp"

namespace locksim::page {
namespace {

using sim::RecordKind;

Rank rank_of_fact(const EventLog& log, const sim::Record& record) {
  const sim::View fact = record.payload;
  if (fact.type().notable || fact.is<facts::WriteAccepted>() || fact.is<facts::ReadServed>())
    return Rank::key;
  if (fact.is<facts::Stepped>() || fact.is<facts::Blocked>() || fact.is<facts::Asked>()) return Rank::folded;
  const bool by_heartbeat = log.place(record.cause) >= 0 && log[record.cause].kind == RecordKind::deliver &&
                            log[record.cause].rank == Rank::folded;
  const bool upkeep = fact.is<facts::LeaseRenewed>() || fact.is<facts::DeadlineMoved>();
  return by_heartbeat && upkeep ? Rank::folded : Rank::ordinary;
}

Rank rank_of(const EventLog& log, const sim::Record& record) {
  switch (record.kind) {
    case RecordKind::fact:
      return rank_of_fact(log, record);
    case RecordKind::send:
    case RecordKind::deliver:
    case RecordKind::drop: {
      const sim::Traffic traffic = record.payload ? record.payload.type().traffic : sim::Traffic::ordinary;
      const bool upkeep = traffic == sim::Traffic::heartbeat || traffic == sim::Traffic::renewal;
      return upkeep ? Rank::folded : Rank::ordinary;
    }
    case RecordKind::stall:
    case RecordKind::timer:
    case RecordKind::signal:
      return Rank::folded;
    default:
      return Rank::ordinary;
  }
}

void follow_message(EventLog& log, const sim::Record& record) {
  if (record.kind == RecordKind::send) log.messages.push_back({.send = record.id});
  const bool ends = record.kind == RecordKind::deliver || record.kind == RecordKind::drop;
  if (!ends && record.kind != RecordKind::stall) return;
  const auto message = std::ranges::lower_bound(log.messages, record.cause, {}, &Message::send);
  if (message == log.messages.end() || message->send != record.cause) return;
  if (ends) message->end = record.id;
  if (record.kind == RecordKind::stall || record.held > 0s) message->fate = Fate::stalled;
  if (record.kind == RecordKind::drop) message->fate = Fate::lost;
}

}  // namespace

void record_event(EventLog& log, const Plan& plan, const sim::Record& record) {
  if (record.id != log.id(log.events.size())) {
    // Only the boot, whose last facts may fall on time zero, has gaps between its records.
    LOCKSIM_ASSERT(log.events.empty() || log.events.back().at == TrueTime());
    log = {.first = record.id};
  }
  log.events.push_back(
      {.at = record.at,
       .cause = record.cause,
       .node = record.node,
       .peer = record.peer,
       .text = log.texts.add(record_text(plan, record)),
       .payload = log.texts.add(std::string(record.payload ? record.payload.type().kind : "")),
       .kind = record.kind,
       .rank = rank_of(log, record)});
  follow_message(log, record);
}

}  // namespace locksim::page
