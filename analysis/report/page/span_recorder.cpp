#include "analysis/report/page/span_recorder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/report/text.hpp"
#include "analysis/story/narration.hpp"

namespace locksim::page {
namespace {

using sim::RecordKind;

constexpr std::size_t most_counters = 5;

struct FaultLook {
  Ink ink;
  std::string brief;
  std::string detail{};
};

FaultLook look_of(const Plan& plan, const facts::Firing& firing) {
  const FaultPlan& fault = plan.faults[firing.fault];
  const std::string far_side = names_text(plan, firing.from);
  switch (firing.kind) {
    case FaultKind::pause:
      return {Ink::stopped, "paused"};
    case FaultKind::hang:
      return {Ink::stopped, "hung"};
    case FaultKind::crash:
      return {Ink::down, "crashed"};
    case FaultKind::power_loss:
      return {Ink::down, "no power"};
    case FaultKind::disk_loss:
      return {Ink::down, "disk lost"};
    case FaultKind::restore:
      return {Ink::down, "restored", " from a backup"};
    case FaultKind::partition:
      if (fault.one_way) return {Ink::network, "cannot send", far_side.empty() ? "" : " to " + far_side};
      return {Ink::network, "cut off", far_side.empty() ? "" : " from " + far_side};
    case FaultKind::delay:
      return {Ink::network, "slow links", far_side.empty() ? "" : " to " + far_side};
    case FaultKind::disconnect:
      return {Ink::network, "connections reset"};
    case FaultKind::slow_disk:
      return {Ink::network, "slow disk"};
    case FaultKind::clock_step:
      return {Ink::clock, fmt::format("wall clock set {} {}", firing.step < 0s ? "back" : "forward",
                                      rounded_text(std::chrono::abs(firing.step)))};
    case FaultKind::long_hold:
      return {Ink::stopped, "next work is long"};
    case FaultKind::stop:
    case FaultKind::rolling_restart:
      return {Ink::down, "stopped"};
    case FaultKind::transfer_leader:
      return {Ink::network, "asked to hand over"};
    case FaultKind::delete_lock:
      return {Ink::network, "lock deleted"};
    case FaultKind::evict:
      return {Ink::network, "short of memory"};
    case FaultKind::defrag:
      return {Ink::network, "defragmenting"};
    case FaultKind::clock_drift:
      break;
  }
  return {Ink::clock, fmt::format("clocks run at {:g}×", fault.rate)};
}

bool instant(const facts::Firing& firing) {
  const bool of_disk = firing.kind == FaultKind::disk_loss || firing.kind == FaultKind::restore;
  return !takes_length(firing.kind) || (of_disk && !firing.until);
}

}  // namespace

SpanRecorder::SpanRecorder(Picture& picture)
    : picture_(&picture),
      plan_(picture.plan),
      service_(*plan_),
      key_owners_(plan_->server_count(), NodeId::none) {
  for (const Violation& violation : picture.result.violations) feature(violation.lock);
  if (plan_->locks.size() == 1) feature(LockId{});
}

void SpanRecorder::open(Ink ink, NodeId node, LockId lock, std::vector<std::string> labels,
                        std::uint64_t which) {
  close(ink, node, lock, which);
  open_[{node, ink, lock, which}] = {
      .ink = ink, .node = node, .from = now_, .labels = std::move(labels), .event = event_, .lock = lock};
}

void SpanRecorder::close(Ink ink, NodeId node, LockId lock, std::uint64_t which) {
  auto span = open_.extract({node, ink, lock, which});
  if (!span || !keeping_) return;
  span.mapped().to = now_;
  picture_->spans.push_back(std::move(span.mapped()));
}

void SpanRecorder::close_all(NodeId node, Ink ink) {
  for (auto span = open_.lower_bound({node, ink, LockId{}, 0}); span != open_.end();) {
    const auto [owner, its_ink, lock, which] = (span++)->first;
    if (owner != node || its_ink != ink) return;
    close(ink, node, lock, which);
  }
}

void SpanRecorder::mark(Ink ink, NodeId node, std::vector<std::string> labels, LockId lock) {
  if (keeping_) picture_->marks.push_back({ink, node, now_, std::move(labels), event_, lock});
}

void SpanRecorder::on_record(const sim::Record& record) {
  if (record.kind > RecordKind::resume) return;
  now_ = std::max(record.at, TrueTime());
  event_ = record.id;
  if (record.kind == RecordKind::stop) on_stop(record);
  if (record.kind == RecordKind::start) close(Ink::down, record.node, LockId{});
  if (record.kind == RecordKind::fact) {
    using namespace facts;
    const bool drawn = record.payload.visit<Requested, Granted, Left, LeaderElected, ReadServed,
                                            WriteAccepted, JobDone, AccessRefused, FaultBegan, FaultEnded>(
        [&](const auto& fact) { on_fact(record.node, fact); });
    if (!drawn) on_other_fact(record);
  }

  const bool changed = service_.on_record(record);
  const bool of_one_lock = record.payload.visit<facts::ClaimAdded, facts::ClaimRemoved>(
      [&](const auto& claim) { follow_owners(claim.lock); });
  if (changed && !of_one_lock) {
    for (const auto& [lock, owners] : owners_) follow_owners(lock);
  }
  if (plan_->is_server(record.node)) follow_key(record.node);
}

void SpanRecorder::on_stop(const sim::Record& record) {
  for (const Ink ink : {Ink::waiting, Ink::belief, Ink::leader}) close_all(record.node, ink);
  if (plan_->is_server(record.node)) close_all(record.node, Ink::key);
  if (record.cause != last_fault_) open(Ink::down, record.node, LockId{}, {"exited"});
}

void SpanRecorder::on_fact(NodeId node, const facts::Requested& fact) {
  feature(fact.lock);
  open(Ink::waiting, node, fact.lock, {"waits for " + lock_text(*plan_, fact.lock), "waits"});
}

void SpanRecorder::on_fact(NodeId node, const facts::Granted& fact) {
  close(Ink::waiting, node, fact.lock);
  const std::string lock = lock_text(*plan_, fact.lock) + (fact.mode == Mode::read ? " to read" : "");
  const std::string token = fact.grant.token ? fmt::format(", token {}", *fact.grant.token) : "";
  const std::string brief = plan_->locks.size() > 1   ? plan_->name(fact.lock)
                            : fact.mode == Mode::read ? "reads"
                                                      : "holds";
  open(Ink::belief, node, fact.lock,
       {"believes it holds " + lock + token, "holds " + lock + token, brief + token, brief},
       static_cast<std::uint64_t>(fact.mode));
}

void SpanRecorder::on_fact(NodeId node, const facts::Left& fact) {
  close(Ink::belief, node, fact.lock, static_cast<std::uint64_t>(fact.mode));
}

void SpanRecorder::on_fact(NodeId node, const facts::LeaderElected& fact) {
  const std::string term = fmt::format("{} {}", fact.noun, fact.term);
  open(Ink::leader, node, LockId::none, {"leader, " + term, term});
}

void SpanRecorder::on_fact(NodeId node, const facts::ReadServed& fact) {
  mark(Ink::access, node, {fmt::format("{} reads {}", plan_->name(fact.client), fact.value)}, fact.lock);
}

void SpanRecorder::on_fact(NodeId node, const facts::WriteAccepted& fact) {
  mark(Ink::access, node, {fmt::format("{} writes {}", plan_->name(fact.client), fact.value)}, fact.lock);
  if (std::ranges::count(picture_->counters, fact.lock) > 0) show_value(fact.lock, fact.value);
}

void SpanRecorder::on_fact(NodeId node, const facts::JobDone& fact) {
  mark(Ink::access, node, {fmt::format("{} does job {}", plan_->name(fact.client), fact.job)}, fact.lock);
  if (std::ranges::count(picture_->counters, fact.lock) > 0) show_value(fact.lock, fact.value);
}

void SpanRecorder::on_fact(NodeId node, const facts::AccessRefused& fact) {
  const std::string what = fmt::format("refuses {}'s {}", plan_->name(fact.client), name(fact.access));
  mark(Ink::refusal, node, {fmt::format("{}: {}", what, fact.why), what, "refused"}, fact.lock);
}

void SpanRecorder::on_fact(NodeId /*node*/, const facts::FaultBegan& fact) {
  last_fault_ = event_;
  const facts::Firing& firing = *fact.firing;
  const auto [ink, brief, detail] = look_of(*plan_, firing);
  const bool timed = firing.until && !instant(firing) && firing.kind != FaultKind::clock_step;
  const std::string length = timed ? " for " + rounded_text(*firing.until - firing.at) : "";
  for (const NodeId target : firing.targets) {
    open(ink, target, LockId::none, {fmt::format("{}{}{}", brief, detail, length), brief}, firing.number);
    if (instant(firing)) close(ink, target, LockId::none, firing.number);
  }
}

void SpanRecorder::on_fact(NodeId /*node*/, const facts::FaultEnded& fact) {
  last_fault_ = event_;
  const Ink ink = look_of(*plan_, *fact.firing).ink;
  for (const NodeId target : fact.firing->targets) close(ink, target, LockId::none, fact.firing->number);
}

void SpanRecorder::on_other_fact(const sim::Record& record) {
  const sim::View fact = record.payload;
  if (const auto* gave_up = fact.get_if<facts::GaveUp>()) close(Ink::waiting, record.node, gave_up->lock);
  if (fact.is<facts::LeaderSteppedDown>()) close_all(record.node, Ink::leader);
  if (fact.is<facts::Woken>()) mark(Ink::woken, record.node, {"woken by its watch"});
  if (!keeping_ || !fact.type().notable || record.node == NodeId::none) return;
  const std::string text = fact_text(*plan_, fact);
  mark(Ink::note, record.node, {text.substr(0, text.find(": "))});
}

void SpanRecorder::feature(LockId lock) {
  std::vector<LockId>& counters = picture_->counters;
  if (lock == LockId::none || counters.size() == most_counters || std::ranges::count(counters, lock) > 0)
    return;
  if (counters.empty()) featured_ = lock;
  counters.push_back(lock);
  show_value(lock, 0);
}

void SpanRecorder::show_value(LockId lock, std::int64_t value) {
  const std::string of = plan_->locks.size() > 1 ? " of " + plan_->name(lock) : "";
  open(Ink::value, plan_->resource, lock, {fmt::format("counter{} = {}", of, value), std::to_string(value)});
}

void SpanRecorder::follow_owners(LockId lock) {
  std::set<NodeId> now;
  for (const auto& claim : service_.owners(lock)) now.insert(claim.client);
  now.erase(NodeId::none);
  const std::set<NodeId> before = std::exchange(owners_[lock], now);
  for (const NodeId client : before) {
    if (!now.contains(client)) close(Ink::service, client, lock);
  }
  const std::string_view title = plan_->protocol->title;
  for (const NodeId client : now) {
    if (before.contains(client)) continue;
    if (plan_->semantics.by_quorum()) {
      open(Ink::service, client, lock,
           {fmt::format("a quorum of servers has its {}", plan_->semantics.words.claim), "has a quorum",
            "quorum"});
    } else {
      open(Ink::service, client, lock,
           {fmt::format("{} says it holds {}", title, lock_text(*plan_, lock)),
            fmt::format("{}'s holder", title), "the holder"});
    }
  }
}

// Where servers decide for themselves, their keys are the point. With consensus they all say the same.
void SpanRecorder::follow_key(NodeId server) {
  if (plan_->semantics.consensus || featured_ == LockId::none) return;
  const auto& claims = service_.claims(server, featured_);
  const NodeId owner = claims.empty() ? NodeId::none : claims.front().client;
  if (std::exchange(key_owners_[sim::index(server)], owner) == owner) return;
  close(Ink::key, server, featured_);
  if (owner == NodeId::none) return;
  const std::string& client = plan_->name(owner);
  const std::string of = plan_->locks.size() > 1 ? " for " + plan_->name(featured_) : "";
  open(Ink::key, server, featured_,
       {fmt::format("{}'s {}{}", client, plan_->semantics.words.claim, of), client});
}

void SpanRecorder::add_violation(const Violation& violation) {
  const auto [from, to] = picture_->window;
  Span span{.from = violation.since,
            .to = std::min(violation.until.value_or(to), to),
            .event = violation.event,
            .lock = violation.lock,
            .open = violation.until.value_or(TrueTime::max()) > to};
  const auto add = [&](Ink ink, NodeId node, std::vector<std::string> labels) {
    if (span.to < from || span.from > to) return;
    span.ink = ink;
    span.node = node;
    span.labels = std::move(labels);
    picture_->spans.push_back(span);
  };
  const std::string length =
      violation.until ? "for " + rounded_text(*violation.until - violation.since) : "to the end of the run";
  if (violation.property == Property::mutual_exclusion) {
    for (const NodeId client : violation.clients) add(Ink::overlap, client, {});
    span.peer = std::ranges::max(violation.clients);
    add(Ink::bridge, std::ranges::min(violation.clients), {"two holders " + length, "two holders"});
  } else if (violation.property == Property::progress) {
    add(Ink::stall, violation.clients.front(),
        {"waits " + length + " while nobody works under " + lock_text(*plan_, violation.lock),
         "stalled " + length, "stalled"});
  } else if (picture_->log.place(violation.event) >= 0) {
    const bool lost = violation.property == Property::data_integrity;
    std::vector<Mark>& marks = picture_->marks;
    auto mark = std::ranges::lower_bound(marks, violation.event, {}, &Mark::event);
    if (mark == marks.end() || mark->event != violation.event) {
      mark = marks.insert(
          mark, {Ink::note, picture_->log[violation.event].node, violation.at, {""}, violation.event});
    }
    mark->ink = Ink::violation;
    if (violation.job != 0) {
      const std::string_view how = violation.cause == "missed_job" ? "missed" : "done twice";
      mark->labels = {fmt::format("job {} is {}", violation.job, how), std::string(how)};
      return;
    }
    mark->labels = lost ? std::vector<std::string>{"lost update: " + mark->labels.front(), "lost update"}
                        : std::vector<std::string>{violation_text(*plan_, violation), "invariant broken"};
  }
}

void SpanRecorder::finish() {
  for (auto& [key, span] : open_) {
    span.to = picture_->window.to;
    span.open = true;
    picture_->spans.push_back(std::move(span));
  }
  open_.clear();
  for (const Violation& violation : picture_->result.violations) add_violation(violation);
  std::ranges::stable_sort(picture_->spans, {}, &Span::from);
  std::vector<LockId>& counters = picture_->counters;
  std::ranges::sort(counters);
  const auto undrawn = [&](const Mark& mark) {
    return mark.lock != LockId::none && !std::ranges::binary_search(counters, mark.lock);
  };
  if (std::ranges::none_of(picture_->marks, undrawn)) return;
  picture_->notices.push_back(fmt::format("Only {} of the {} locks have their counter drawn.",
                                          counters.size(), with_commas(plan_->locks.size())));
}

}  // namespace locksim::page
