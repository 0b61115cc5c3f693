#include "analysis/story/narration.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <map>

namespace locksim {
namespace {

using sim::RecordKind;

std::string node_text(const Plan& plan, NodeId node) {
  return node == NodeId::none ? "nobody" : plan.name(node);
}

struct FieldText {
  const Plan& plan;

  std::string operator()(std::monostate) const { return "none"; }
  std::string operator()(bool value) const { return value ? "yes" : "no"; }
  std::string operator()(std::int64_t value) const { return fmt::to_string(value); }
  std::string operator()(double value) const { return fmt::format("{:g}", value); }
  std::string operator()(const std::string& value) const { return value; }
  std::string operator()(Duration value) const { return rounded_text(value); }
  std::string operator()(WallTime value) const {
    const auto of_day =
        (std::chrono::floor<std::chrono::milliseconds>(value.time_since_epoch()) % 24h + 24h) % 24h;
    return fmt::format("{:02}:{:02}:{:06.3f} (wall)", of_day / 1h, of_day / 1min % 60,
                       seconds(of_day % 1min));
  }
  std::string operator()(MonotonicTime value) const {
    return fmt::format("{:.3f} s (monotonic)", seconds(value.time_since_epoch()));
  }
  std::string operator()(NodeId value) const { return node_text(plan, value); }
  std::string operator()(LockId value) const { return value == LockId::none ? "none" : plan.name(value); }
};

// Whom a partition or a delay sets apart from its targets.
std::string far_side(const Plan& plan, const facts::Firing& firing) {
  if (firing.from.empty()) return plan.is_client(firing.targets.front()) ? "the servers" : "the rest";
  if (firing.from == firing.targets) return "each other";
  std::vector<NodeId> others = firing.from;
  if (firing.targets.size() == 1) std::erase(others, firing.targets.front());
  return names_text(plan, others);
}

std::string extra_time(const sim::Distribution& by) {
  return (by.shape() == sim::Distribution::Shape::constant ? "" : "typically ") + rounded_text(by.median());
}

// What happens, without how long it lasts.
std::string fault_clause(const Plan& plan, const facts::Firing& firing) {
  const FaultPlan& fault = plan.faults[firing.fault];
  const std::string who = names_text(plan, firing.targets);
  const bool one = firing.targets.size() == 1;
  const auto verb = [&](std::string_view singular, std::string_view plural) {
    return fmt::format("{} {}", who, one ? singular : plural);
  };
  const auto part = [&](std::string_view singular, std::string_view plural) {
    return fmt::format("the {} of {} {}", one ? singular : plural, who, one ? "is" : "are");
  };
  switch (firing.kind) {
    case FaultKind::pause:
      return verb("is paused", "are paused");
    case FaultKind::hang:
      return fmt::format("the work of {} hangs", who);
    case FaultKind::crash:
      return verb("crashes and is down", "crash and are down");
    case FaultKind::power_loss:
      return verb("loses power and is down", "lose power and are down");
    case FaultKind::disk_loss:
      return verb("loses its disk", "lose their disks");
    case FaultKind::restore:
      return verb("is", "are") + " put back to a backup from " + rounded_text(fault.backup_at);
    case FaultKind::partition:
      if (fault.one_way) return fmt::format("nothing from {} reaches {}", who, far_side(plan, firing));
      return verb("is cut off from ", "are cut off from ") + far_side(plan, firing);
    case FaultKind::delay:
      return fmt::format("traffic from {} to {}{} takes {} longer", who, far_side(plan, firing),
                         fault.one_way ? "" : " and back", extra_time(fault.by));
    case FaultKind::disconnect:
      return fmt::format("the connections of {} are reset", who);
    case FaultKind::slow_disk:
      return fmt::format("each fsync on {} takes {} longer", who, extra_time(fault.by));
    case FaultKind::clock_step:
      return fmt::format("{} stepped {} {}", part("wall clock", "wall clocks"),
                         firing.step < 0s ? "back" : "forward", rounded_text(std::chrono::abs(firing.step)));
    case FaultKind::long_hold:
      return fmt::format("the next work of {} under the lock is to take {}", who, rounded_text(firing.step));
    case FaultKind::stop:
    case FaultKind::rolling_restart:
      return verb("is stopped", "are stopped") +
             (fault.kind == FaultKind::stop ? "" : " in a rolling restart");
    case FaultKind::transfer_leader:
      return fmt::format("an operator asks for another leader in place of {}", who);
    case FaultKind::delete_lock:
      return fmt::format("an operator deletes any {} of {}", plan.semantics.words.claim, who);
    case FaultKind::evict:
      return verb("runs short of memory", "run short of memory");
    case FaultKind::defrag:
      return verb("is being defragmented", "are being defragmented");
    case FaultKind::clock_drift:
      break;
  }
  return fmt::format("the clocks of {} run at {:g} times the true rate", who, fault.rate);
}

std::string payload_text(const Plan& plan, sim::View payload) {
  if (!payload) return "";
  const std::string fields = fields_text(plan, payload.fields());
  return fmt::format("{}{}", payload.type().kind, fields.empty() ? "" : " (" + fields + ")");
}

std::string stated_text(const Plan& plan, const sim::Record& record) {
  if (const auto* began = record.payload.get_if<facts::FaultBegan>()) return fault_text(plan, *began->firing);
  if (const auto* ended = record.payload.get_if<facts::FaultEnded>()) {
    return fault_end_text(plan, *ended->firing);
  }
  const std::string text = fact_text(plan, record.payload);
  return record.node == NodeId::none ? text : plan.name(record.node) + " " + text;
}

std::string action_text(const Plan& plan, const sim::Record& record) {
  const std::string peer = node_text(plan, record.peer);
  const std::string payload = payload_text(plan, record.payload);
  switch (record.kind) {
    case RecordKind::start:
      return "starts";
    case RecordKind::stop:
      return "goes down";
    case RecordKind::pause:
      return "freezes";
    case RecordKind::resume:
      return "resumes";
    case RecordKind::send:
      return fmt::format("sends {} to {}", payload, peer);
    case RecordKind::deliver:
      return fmt::format("receives {} from {}", payload, peer);
    case RecordKind::stall:
      return fmt::format("cannot get through to {}", peer);
    case RecordKind::drop:
      return fmt::format("will never receive {} from {}", payload.empty() ? "a message" : payload, peer);
    case RecordKind::timer:
      return "handles the timer " + payload;
    case RecordKind::connected:
      return "has connected to " + peer;
    case RecordKind::accepted:
      return "accepts a connection from " + peer;
    case RecordKind::closed:
      return fmt::format("finds its connection to {} {}", peer, name(record.reason));
    case RecordKind::synced:
      return "finishes an fsync for " + payload;
    case RecordKind::signal:
    case RecordKind::fact:
      break;
  }
  return "gets the signal " + payload;
}

std::string stall_reason(const Plan& plan, const Violation& violation) {
  const std::string others = violation.clients.size() > 1
                                 ? names_text(plan, std::span(violation.clients).subspan(1))
                                 : plan.name(violation.clients.front());
  static const std::map<std::string_view, std::string_view> reasons{
      {"deadlock", "a deadlock with {}"},
      {"hung_holder", "{} has it, and has hung"},
      {"paused_holder", "{} has it, and is paused"},
      {"blocked_holder", "{} has it, and is blocked"},
      {"dead_holder", "{} died, and its claim still stands"},
      {"orphan_node", "a claim that {} left behind is in the way"},
      {"no_quorum", "the servers have no quorum"},
      {"no_leader", "the servers have no leader"},
      {"cut_off", "{} is cut off from the service"},
      {"silent_server", "{} waits on a server that has gone silent"},
      {"missed_wake_up", "a waiter was not told that its turn had come"},
      {"slow_service", "the service does not answer in time"},
      {"client_ahead", "the servers refuse {}, which has seen more history than they have"},
      {"contention", "every attempt fails"}};
  const auto found = reasons.find(violation.cause);
  return found == reasons.end() ? std::string(violation.cause)
                                : fmt::format(fmt::runtime(found->second), others);
}

std::string loss_reason(const Plan& plan, std::string_view cause) {
  const protocols::Semantics::Words& words = plan.semantics.words;
  if (cause == "given_up") return "its library gives it up";
  if (cause == "claim_removed") return fmt::format("its {} is removed", words.claim);
  if (cause == "claim_forgotten") return fmt::format("the service has forgotten its {}", words.claim);
  return fmt::format("its {} has ended", words.lease);
}

}  // namespace

std::string time_text(TrueTime at) { return fmt::format("{:.3f} s", seconds(at)); }

std::string list_text(std::span<const std::string> items, std::size_t most) {
  if (items.size() < 2) return items.empty() ? "" : items.front();
  const bool cut = items.size() > most;
  const std::size_t listed = (cut ? most : items.size()) - 1;
  return fmt::format("{} and {}", fmt::join(items.first(listed), ", "),
                     cut ? fmt::format("{} more", items.size() - listed) : items.back());
}

std::string names_text(const Plan& plan, std::span<const NodeId> nodes) {
  std::vector<std::string> names;
  for (const NodeId node : nodes) names.push_back(node_text(plan, node));
  return list_text(names);
}

std::string lock_text(const Plan& plan, LockId lock) {
  return lock == LockId::none || plan.name(lock) == "lock" ? "the lock" : plan.name(lock);
}

std::string field_text(const Plan& plan, const sim::Fields::Value& value) {
  return std::visit(FieldText{plan}, value);
}

std::string fields_text(const Plan& plan, const sim::Fields& fields) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : fields.items()) {
    parts.push_back(fmt::format("{}={}", key, field_text(plan, value)));
  }
  std::map<std::string_view, std::size_t> tables;
  for (const auto& row : fields.rows()) ++tables[row.table];
  for (const auto& [table, rows] : tables) parts.push_back(fmt::format("{}=[{}]", table, rows));
  return fmt::to_string(fmt::join(parts, " "));
}

std::string fault_text(const Plan& plan, const facts::Firing& firing) {
  std::string clause = fault_clause(plan, firing);
  if (!plan.has_effect(firing.kind)) return clause + ", which has no effect on this service";
  if (!takes_length(firing.kind) || (firing.kind == FaultKind::clock_step && !firing.until)) return clause;
  if (firing.kind == FaultKind::disk_loss || firing.kind == FaultKind::restore) {
    clause += firing.targets.size() == 1 ? ", and is down" : ", and are down";
  }
  if (!firing.until) return clause + " from now on";
  const std::string length = rounded_text(*firing.until - firing.at);
  if (firing.kind == FaultKind::clock_step)
    return fmt::format("{}, to be corrected after {}", clause, length);

  const bool has_extra = firing.kind == FaultKind::delay || firing.kind == FaultKind::slow_disk;
  return fmt::format("{}{} for {}", clause, has_extra ? "," : "", length);
}

std::string fault_noun(const Plan& plan, const facts::Firing& firing) {
  constexpr std::array nouns{
      "pause of",        "hang of",        "crash of",           "power loss on",
      "partition of",    "delay on",       "disconnection of",   "slow disk on",
      "clock step on",   "clock drift on", "disk loss on",       "restore of",
      "long hold of",    "stop of",        "rolling restart of", "leader transfer from",
      "deleted lock of", "eviction on",    "defragmentation of"};
  return fmt::format("the {} {}", nouns.at(static_cast<std::size_t>(firing.kind)),
                     names_text(plan, firing.targets));
}

std::string fault_end_text(const Plan& plan, const facts::Firing& firing) {
  if (firing.kind == FaultKind::clock_step) {
    return fmt::format("{} is corrected: a step {} of {}", fault_noun(plan, firing),
                       firing.step < 0s ? "forward" : "back", rounded_text(std::chrono::abs(firing.step)));
  }
  const bool outage = firing.kind == FaultKind::stop || firing.kind == FaultKind::crash ||
                      firing.kind == FaultKind::power_loss || firing.kind == FaultKind::disk_loss ||
                      firing.kind == FaultKind::restore;
  return fmt::format("{} {}",
                     outage ? "the outage of " + names_text(plan, firing.targets) : fault_noun(plan, firing),
                     firing.kind == FaultKind::partition ? "heals" : "ends");
}

std::string fact_text(const Plan& plan, sim::View fact) {
  if (fact.type().text.empty()) return "states " + payload_text(plan, fact);
  const sim::Fields fields = fact.fields();
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const auto& [key, value] : fields.items()) {
    const auto* lock = std::get_if<LockId>(&value);
    arguments.push_back(fmt::arg(std::string(key).c_str(),
                                 lock != nullptr ? lock_text(plan, *lock) : field_text(plan, value)));
  }
  std::string text = fmt::vformat(fact.type().text, arguments);
  if (const auto* granted = fact.get_if<facts::Granted>()) {
    if (granted->mode == Mode::read) text += " to read";
    if (granted->grant.token)
      text += fmt::format(" ({} {})", plan.semantics.words.token, *granted->grant.token);
    if (granted->cached) text += " from its cache, as the service is down";
  }
  return text;
}

std::string record_text(const Plan& plan, const sim::Record& record) {
  if (record.kind == RecordKind::fact) return stated_text(plan, record);
  const std::string text = node_text(plan, record.node) + " " + action_text(plan, record);
  return record.held > 0s ? fmt::format("{}, {} late", text, rounded_text(record.held)) : text;
}

std::string violation_text(const Plan& plan, const Violation& violation) {
  const std::string lock = lock_text(plan, violation.lock);
  const std::string length =
      violation.until ? "for " + rounded_text(*violation.until - violation.since) : "to the end of the run";
  const auto client = [&](std::size_t place) {
    return place < violation.clients.size() ? node_text(plan, violation.clients[place]) : "another client";
  };
  switch (violation.property) {
    case Property::mutual_exclusion:
      return fmt::format("{} and {} both hold {} {}", client(0), client(1), lock, length);
    case Property::data_integrity:
      if (violation.cause == "duplicate_job") {
        return fmt::format("{} does job {}, which {} had done already", client(0), violation.job,
                           client(0) == client(1) ? "it" : client(1));
      }
      if (violation.cause == "missed_job" && violation.clients.size() > 1)
        return fmt::format("the effect of {}'s job {} is gone, and nobody does it again", client(1),
                           violation.job);
      if (violation.cause == "missed_job")
        return fmt::format("{} passes job {} over, and it never takes effect", client(0), violation.job);
      return fmt::format("{} overwrites an update by {} that it had not read", client(0), client(1));
    case Property::progress:
      return fmt::format("{} waits {} while nobody works under {}: {}", client(0), length, lock,
                         stall_reason(plan, violation));
    case Property::lost_locks:
      return fmt::format("{} loses {} while it is running well: {}", client(0), lock,
                         loss_reason(plan, violation.cause));
    case Property::consensus:
      break;
  }
  const std::string &first = plan.name(violation.servers.front()),
                    &last = plan.name(violation.servers.back());
  if (violation.cause == "election_safety")
    return fmt::format("{} and {} are both elected for one term", first, last);
  if (violation.cause == "leader_completeness")
    return fmt::format("{} is elected without an entry that {} had committed", last,
                       first == last ? "it" : first);
  if (violation.cause == "state_machine_safety")
    return fmt::format("{} commits a history that differs from what {} committed", last,
                       first == last ? "it" : first);
  return fmt::format("{} panics over its log, as the real server would", last);
}

std::string job_harm_text(const Metrics& metrics) {
  if (metrics.duplicate_jobs + metrics.missed_jobs == 0) return "no duplicate or missed job";
  return fmt::format("{} and {}", counted(metrics.duplicate_jobs, "duplicate job"),
                     counted(metrics.missed_jobs, "missed job"));
}

std::string headline_text(const Plan& plan, const Violation& violation) {
  const std::string what = violation.property == Property::lost_locks
                               ? "A lock is lost"
                               : fmt::format("{} is violated", name(violation.property));
  return fmt::format("{} at {} ({}): {}.", what, time_text(violation.at), violation.cause,
                     violation_text(plan, violation));
}

std::string time_column(const Plan& plan, std::string_view time, char sign) {
  const std::size_t width = std::max<std::size_t>(10, time_text(TrueTime(plan.duration)).size());
  return fmt::format("{:>{}} {} ", time, width, sign);
}

std::string hanging(const Screen& screen, std::string_view lead, std::string_view text, Style style) {
  const std::size_t margin = display_width(lead);
  std::string out;
  // A number stays on the line of its unit.
  constexpr std::string_view no_break_space = "\u00a0";
  std::string bound(text);
  for (const std::string_view unit : {"s", "ms", "us"}) {
    for (std::size_t at = 1; (at = bound.find(fmt::format(" {}", unit), at)) != std::string::npos; ++at) {
      if (bound[at - 1] >= '0' && bound[at - 1] <= '9') bound.replace(at, 1, no_break_space);
    }
  }
  for (std::string& line : wrap_lines(bound, screen.width - std::min(margin, screen.width))) {
    boost::replace_all(line, no_break_space, " ");
    out += (out.empty() ? std::string(lead) : std::string(margin, ' ')) + screen.paint(line, style) + '\n';
  }
  return out;
}

}  // namespace locksim
