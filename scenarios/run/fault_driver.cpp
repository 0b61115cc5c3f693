#include "scenarios/run/fault_driver.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/run/application.hpp"

namespace locksim {
namespace {

using protocols::Operation;
using protocols::Order;

constexpr std::size_t max_pending_actions = 1'000'000;

sim::EffectId effect_of(const facts::Firing& firing) { return static_cast<sim::EffectId>(firing.number); }

}  // namespace

FaultDriver::FaultDriver(const Plan& plan, std::uint64_t seed)
    : plan_(&plan),
      random_(seed),
      roles_(plan),
      after_begin_(plan.faults.size()),
      after_end_(plan.faults.size()),
      clients_(plan.nodes.size()) {
  for (std::size_t i = 0; i < plan.faults.size(); ++i) {
    const FaultPlan& fault = plan.faults[i];
    first_copy_.push_back(copies_.size());
    const auto add_copy = [&](NodeId node, const sim::Random& streams) {
      copies_.push_back({i, node, streams.named("timing"), streams.named("draws")});
    };
    const sim::Random streams = random_.named("faults").named(fault.name);
    if (fault.each.empty()) add_copy(NodeId::none, streams);
    for (const NodeId node : fault.each) add_copy(node, streams.named(plan.name(node)));
    if (fault.on) on_step_.emplace(std::pair(*fault.on, fault.nth), i);
    if (fault.after) after_begin_[*fault.after].push_back(i);
    if (fault.after_end) after_end_[*fault.after_end].push_back(i);
  }
  first_copy_.push_back(copies_.size());
}

// ---- When ----

void FaultDriver::begin(sim::World& world) {
  begun_ = true;
  for (std::size_t i = 0; i < plan_->faults.size(); ++i) {
    const FaultPlan& fault = plan_->faults[i];
    if (fault.kind == FaultKind::restore) schedule(world, TrueTime(fault.backup_at), Backup{i});
    if (!fault.on && !fault.after && !fault.after_end) trigger(world, i, {});
  }
  for (std::size_t i = plan_->first_client(); i < plan_->nodes.size(); ++i)
    act(world, StartWork{sim::node_id(i)});
}

void FaultDriver::finish(sim::World& world) const {
  for (std::size_t i = plan_->first_client(); i < plan_->nodes.size(); ++i) {
    if (plan_->nodes[i].workload->arrival_gap) world.signal(sim::node_id(i), Application::Finish{});
  }
}

void FaultDriver::play_on(sim::World& world) {
  playing_on_ = true;
  // A run that was ended early has some of these left.
  std::erase_if(actions_, [](const auto& entry) {
    const Fire* fire = std::get_if<Fire>(&entry.second);
    return (fire != nullptr && !fire->set_off) || std::holds_alternative<Backup>(entry.second);
  });
  for (auto& [at, action] : std::exchange(after_the_end_, {})) schedule(world, at, std::move(action));
}

void FaultDriver::schedule(sim::World& world, TrueTime at, Action action) {
  if (actions_.size() + after_the_end_.size() + awaiting_health_.size() >= max_pending_actions) {
    throw LimitExceeded(fmt::format("more than {} faults are under way or due at once", max_pending_actions));
  }
  // A fault at the very end could have no effect within the run.
  const TrueTime end(plan_->duration);
  if (!playing_on_ && (at > end || (at == end && std::holds_alternative<Fire>(action)))) {
    if (!std::holds_alternative<Backup>(action)) after_the_end_.emplace_back(at, std::move(action));
    return;
  }
  actions_.emplace(++alarms_, std::move(action));
  world.set_alarm(at, alarms_);
}

void FaultDriver::on_alarm(sim::World& world, std::uint64_t token) {
  const auto entry = actions_.extract(token);
  if (entry.empty()) return;
  std::visit([&](const auto& action) { act(world, action); }, entry.mapped());
}

void FaultDriver::trigger(sim::World& world, std::size_t fault, const std::vector<NodeId>& inherited) {
  const FaultPlan& plan = plan_->faults[fault];
  for (std::size_t copy = first_copy_[fault]; copy < first_copy_[fault + 1]; ++copy) {
    Duration delay{};
    if (plan.at) {
      delay = plan.at->draw(copies_[copy].timing);
    } else if (plan.every && !plan.on) {
      delay = plan.every->draw(copies_[copy].timing);
    }
    schedule_firing(world, delay, {copy, inherited, plan.on || plan.after || plan.after_end});
  }
}

void FaultDriver::schedule_firing(sim::World& world, Duration delay, Fire fire) {
  const std::optional<Duration> until = plan_->faults[copies_[fire.copy].fault].until;
  const TrueTime at = world.now() + delay;
  if ((fire.set_off || (!playing_on_ && at < TrueTime(plan_->duration))) &&
      (!until || at <= TrueTime(*until)))
    schedule(world, at, std::move(fire));
}

void FaultDriver::on_record(sim::World& world, const sim::Record& record) {
  if (record.node == NodeId::none) return;
  roles_.on_record(record);
  if (record.kind == sim::RecordKind::stop) {
    const auto own = [&record](const auto& order) { return order.first == record.node; };
    std::erase_if(defragmenting_, own);
    if (std::ranges::any_of(stopping_, own)) schedule(world, world.now(), Exited{record.node});
  }
  if (!plan_->is_client(record.node)) {
    if (const auto* claim = record.payload.get_if<facts::ClaimAdded>()) note_claim(world, *claim, record.id);
    if (!awaiting_health_.empty() && is_healthy()) {
      for (Roll& roll : std::exchange(awaiting_health_, {})) schedule(world, world.now(), std::move(roll));
    }
    return;
  }
  Client& client = clients_[sim::index(record.node)];
  if (const auto* stepped = record.payload.get_if<facts::Stepped>()) {
    count_step(world, stepped->step, record.node);
  } else if (const auto* requested = record.payload.get_if<facts::Requested>()) {
    client.unapplied = requested->lock;
  } else if (const auto* ended = record.payload.get_if<facts::RoundEnded>()) {
    client.unapplied.reset();
    if (!ended->again) ++client.rounds_done;
  } else if (record.kind == sim::RecordKind::start && begun_) {
    ++client.restarts;
    client.unapplied.reset();
    schedule(world, world.now(), StartWork{record.node, client.restarts});
  }
}

void FaultDriver::note_claim(sim::World& world, const facts::ClaimAdded& claim, sim::EventId id) {
  if (on_step_.empty() || claim.recovered || !plan_->is_client(claim.client)) return;
  Client& client = clients_[sim::index(claim.client)];
  // A lagging server may only now be applying one of the client's older claims.
  const bool news = claim.order == 0 || claim.order > client.last_order;
  client.last_order = std::max(client.last_order, claim.order);
  if (!news || client.unapplied != claim.lock) return;
  client.unapplied.reset();
  last_applied_ = {world.now(), id};
  count_step(world, Step::applied, claim.client);
}

void FaultDriver::count_step(sim::World& world, Step step, NodeId client) {
  if (playing_on_) return;
  const auto [first, last] = on_step_.equal_range({step, ++steps_.at(static_cast<std::size_t>(step))});
  for (auto entry = first; entry != last; ++entry) trigger(world, entry->second, {client});
}

// ---- Who ----

bool FaultDriver::select(const Selection& selection, sim::Random random, const std::vector<NodeId>& taken,
                         std::vector<NodeId>& out) const {
  out = selection.nodes;
  for (const Role role : selection.roles) {
    // Two random roles in one fault mean different nodes.
    std::vector<NodeId> avoided = taken;
    avoided.insert(avoided.end(), out.begin(), out.end());
    std::sort(avoided.begin(), avoided.end());
    const std::vector<NodeId> nodes = roles_.resolve(role, random, avoided);
    if (nodes.empty()) return false;
    out.insert(out.end(), nodes.begin(), nodes.end());
  }
  std::sort(out.begin(), out.end());
  out.erase(std::unique(out.begin(), out.end()), out.end());
  return !out.empty();
}

bool FaultDriver::resolve(const Fire& fire, const sim::Random& draws, facts::Firing& firing) const {
  const FaultPlan& fault = plan_->faults[firing.fault];
  if (copies_[fire.copy].node != NodeId::none) {
    firing.targets = {copies_[fire.copy].node};
  } else if (!fault.target.given) {
    firing.targets = fire.inherited;
  } else if (!select(fault.target, draws.named("target"), {}, firing.targets)) {
    return false;
  }
  if (strikes_only_clients(fault.kind))
    std::erase_if(firing.targets, [this](NodeId n) { return !plan_->is_client(n); });
  if (fault.kind == FaultKind::disk_loss || fault.kind == FaultKind::restore ||
      operates_on_servers(fault.kind)) {
    std::erase_if(firing.targets, [this](NodeId n) { return !plan_->is_server(n); });
  }
  if (fault.kind == FaultKind::restore && !backups_.contains(firing.fault)) return false;
  if (fault.kind == FaultKind::delete_lock && plan_->semantics.leader && !roles_.leader()) return false;
  if (!fault.from.given) return !firing.targets.empty();
  // A node has no link to itself.
  return select(fault.from, draws.named("from"), firing.targets, firing.from) &&
         (firing.from.size() > 1 || firing.from != firing.targets);
}

// ---- What ----

void FaultDriver::act(sim::World& world, const Fire& fire) {
  Copy& copy = copies_[fire.copy];
  const FaultPlan& fault = plan_->faults[copy.fault];
  // Each firing has streams of its own, so that one that is skipped does not shift the next.
  const sim::Random draws = copy.draws.numbered(copy.firings++);
  facts::Firing firing{.fault = copy.fault, .kind = fault.kind, .at = world.now()};
  if (resolve(fire, draws, firing)) {
    sim::Random lengths = draws.named("for");
    if (fault.length) firing.until = firing.at + fault.length->draw(lengths);
    sim::Random steps = draws.named("by");
    if (fault.kind == FaultKind::clock_step || fault.kind == FaultKind::long_hold ||
        fault.kind == FaultKind::rolling_restart)
      firing.step = fault.by.draw(steps);
    if (fault.gap) {
      firing.until = firing.at + rolling_length(firing.targets.size(), firing.step, fault.gap->draw(lengths));
    }
    if (fault.kind == FaultKind::rolling_restart) {
      roll(world, firing);
    } else {
      commence(world, firing);
    }
    for (const std::size_t next : after_begin_[copy.fault]) trigger(world, next, firing.targets);
    if (const auto until = firing.until; until && !fault.wait_for_health) {
      schedule(world, *until,
               fault.kind == FaultKind::rolling_restart ? Action(RollEnded{copy.fault, firing.targets})
                                                        : Action(End{std::move(firing)}));
    }
  } else {
    world.emit(facts::FaultSkipped{copy.fault, fault.kind});
  }
  if (fault.every) schedule_firing(world, fault.every->draw(copy.timing), {fire.copy, fire.inherited});
}

void FaultDriver::commence(sim::World& world, facts::Firing& firing) {
  firing.number = firings_++;
  world.emit(facts::FaultBegan{&firing});
  apply(world, firing);
}

// The stops are evenly spaced, and the last server starts again as the fault ends. Each wait for health puts
// the rest off.
void FaultDriver::roll(sim::World& world, const facts::Firing& firing) {
  std::vector<NodeId> servers = firing.targets;
  const FaultPlan& fault = plan_->faults[firing.fault];
  const std::optional<NodeId> leader = plan_->semantics.leader ? roles_.leader() : std::nullopt;
  std::ranges::stable_partition(servers,
                                [&](NodeId server) { return (server == leader) == fault.leader_first; });
  const Duration length = firing.until.value() - firing.at;
  const Duration down = std::min(firing.step, length);
  const Duration spacing = (length - down) / std::max<std::ptrdiff_t>(std::ssize(servers) - 1, 1);
  if (fault.wait_for_health) {
    return schedule(
        world, firing.at,
        Roll{firing.fault, firing.targets, servers, down, std::max<Duration>(spacing - down, 0s)});
  }
  TrueTime at = firing.at;
  for (const NodeId server : servers) {
    schedule(world, at, Turn{firing.fault, server, down, server != servers.back()});
    at += spacing;
  }
}

void FaultDriver::act(sim::World& world, const Turn& turn) {
  const TrueTime until = world.now() + turn.down;
  facts::Firing firing{.fault = turn.fault,
                       .kind = FaultKind::stop,
                       .targets = {turn.server},
                       .at = world.now(),
                       .until = until,
                       .more_turns = turn.more};
  commence(world, firing);
  schedule(world, until, End{std::move(firing)});
}

// A server that has been asked to stop may go on serving for a while.
bool FaultDriver::is_healthy() const {
  return roles_.is_cluster_healthy() && (stopping_.empty() || !plan_->is_server(stopping_.begin()->first));
}

void FaultDriver::act(sim::World& world, Roll roll) {
  if (!is_healthy()) {
    roll.due = false;
    awaiting_health_.push_back(std::move(roll));
    return;
  }
  if (!std::exchange(roll.due, true)) {
    const TrueTime next = world.now() + roll.gap;
    return schedule(world, next, std::move(roll));
  }
  const TrueTime back = world.now() + roll.down;
  act(world, Turn{roll.fault, roll.left.front(), roll.down, roll.left.size() > 1});
  roll.left.erase(roll.left.begin());
  if (roll.left.empty()) return schedule(world, back, RollEnded{roll.fault, std::move(roll.targets)});
  roll.due = false;
  schedule(world, back, std::move(roll));
}

void FaultDriver::act(sim::World& world, const RollEnded& ended) {
  for (const std::size_t next : after_end_[ended.fault]) trigger(world, next, ended.targets);
}

// From here on a stop is a crash, so that the end of no other fault starts the process.
void FaultDriver::act(sim::World& world, const Exited& exited) {
  const auto own = [&exited](const auto& order) { return order.first == exited.node; };
  for (auto stops = std::erase_if(stopping_, own); stops > 0; --stops) world.crash(exited.node);
}

void FaultDriver::stop(sim::World& world, const facts::Firing& firing, NodeId target) {
  const bool graceful =
      plan_->is_client(target) || (plan_->is_server(target) && plan_->service->offers(Operation::stop));
  if (!graceful || !roles_.is_up(target)) return world.crash(target);
  stopping_.emplace(target, firing.number);
  world.signal(target, Order{.operation = Operation::stop, .subject = target});
}

void FaultDriver::operate(sim::World& world, const facts::Firing& firing, NodeId target) {
  if (!plan_->has_effect(firing.kind)) return;
  const Order order{.operation = operation_of(firing.kind).value(), .subject = target};
  if (firing.kind == FaultKind::defrag && roles_.is_up(target)) defragmenting_.emplace(target, firing.number);
  if (firing.kind == FaultKind::defrag || firing.kind == FaultKind::evict) return world.signal(target, order);
  for (std::size_t i = 0; i < plan_->server_count(); ++i) world.signal(sim::node_id(i), order);
}

void FaultDriver::act(sim::World& world, const End& end) {
  const facts::Firing& firing = end.firing;
  world.emit(facts::FaultEnded{&firing});
  if (firing.kind == FaultKind::partition || firing.kind == FaultKind::delay) world.repair(effect_of(firing));
  for (const NodeId target : firing.targets) undo(world, firing, target);
  if (plan_->faults[firing.fault].kind == FaultKind::rolling_restart) return;
  for (const std::size_t next : after_end_[firing.fault]) trigger(world, next, firing.targets);
}

void FaultDriver::act(sim::World& world, const Backup& backup) {
  auto& disks = backups_[backup.fault];
  for (std::size_t i = 0; i < plan_->server_count(); ++i) {
    const auto records = world.stored(sim::node_id(i));
    disks.emplace_back(records.begin(), records.end());
  }
}

void FaultDriver::act(sim::World& world, const StartWork& start) {
  const NodePlan& node = plan_->nodes[sim::index(start.client)];
  const Client& client = clients_[sim::index(start.client)];
  // It may have crashed and restarted again within the instant.
  if (start.restarts != client.restarts) return;
  sim::Random random = random_.named("start").named(node.name);
  const Duration delay = std::max<Duration>(TrueTime(node.workload->start.draw(random)) - world.now(), 0s);
  if (client.hangs > 0) world.signal(start.client, Application::Hang{true});
  world.signal(start.client, Application::Begin{delay, client.rounds_done, client.restarts,
                                                world.now().time_since_epoch()});
}

void FaultDriver::apply(sim::World& world, const facts::Firing& firing) {
  const FaultPlan& fault = plan_->faults[firing.fault];
  if (firing.kind == FaultKind::partition || firing.kind == FaultKind::delay) {
    sim::Cut cut{firing.targets, firing.from, plan_->resource, fault.one_way};
    if (firing.kind == FaultKind::partition) return world.partition(effect_of(firing), std::move(cut));
    // A server may reply in the very event in which it applies a request, before any fault can act.
    const bool on_reply = fault.on == Step::applied && world.now() == last_applied_.first;
    return world.delay(effect_of(firing), std::move(cut), fault.by,
                       on_reply ? last_applied_.second : sim::EventId::none);
  }
  for (const NodeId target : firing.targets) apply(world, firing, target);
}

void FaultDriver::apply(sim::World& world, const facts::Firing& firing, NodeId target) {
  const FaultPlan& fault = plan_->faults[firing.fault];
  switch (firing.kind) {
    case FaultKind::pause:
      return world.pause(target);
    case FaultKind::hang:
      if (++clients_[sim::index(target)].hangs == 1) world.signal(target, Application::Hang{true});
      return;
    case FaultKind::long_hold:
      return world.signal(target, Application::LongHold{firing.step});
    case FaultKind::crash:
      return world.crash(target);
    case FaultKind::power_loss:
      return world.cut_power(target);
    case FaultKind::disconnect:
      return world.reset_connections(target);
    case FaultKind::slow_disk:
      return world.slow_disk(effect_of(firing), target, fault.by);
    case FaultKind::clock_step:
      return world.step_clock(target, firing.step);
    case FaultKind::clock_drift:
      return world.drift_clock(effect_of(firing), target, fault.rate);
    case FaultKind::disk_loss:
      world.crash(target);
      return world.replace_disk(target, {});
    case FaultKind::restore:
      world.crash(target);
      return world.replace_disk(target, backups_.at(firing.fault)[sim::index(target)]);
    case FaultKind::stop:
      return stop(world, firing, target);
    case FaultKind::transfer_leader:
    case FaultKind::delete_lock:
    case FaultKind::evict:
    case FaultKind::defrag:
      return operate(world, firing, target);
    case FaultKind::rolling_restart:
    case FaultKind::partition:
    case FaultKind::delay:
      return;
  }
}

void FaultDriver::undo(sim::World& world, const facts::Firing& firing, NodeId target) {
  switch (firing.kind) {
    case FaultKind::pause:
      return world.resume(target);
    case FaultKind::hang:
      if (--clients_[sim::index(target)].hangs == 0) world.signal(target, Application::Hang{false});
      return;
    case FaultKind::crash:
    case FaultKind::disk_loss:
    case FaultKind::restore:
      return world.restart(target);
    case FaultKind::power_loss:
      return world.restore_power(target);
    case FaultKind::slow_disk:
      return world.mend_disk(effect_of(firing), target);
    case FaultKind::clock_step:
      return world.step_clock(target, -firing.step);
    case FaultKind::clock_drift:
      return world.end_drift(effect_of(firing), target);
    case FaultKind::stop:
      // One that has not finished by now is killed.
      if (stopping_.erase({target, firing.number}) > 0) world.crash(target);
      return world.restart(target);
    case FaultKind::defrag:
      if (defragmenting_.erase({target, firing.number}) > 0)
        world.signal(target, Order{Operation::defrag, true, target});
      return;
    case FaultKind::rolling_restart:
    case FaultKind::transfer_leader:
    case FaultKind::delete_lock:
    case FaultKind::evict:
    case FaultKind::partition:
    case FaultKind::delay:
    case FaultKind::disconnect:
    case FaultKind::long_hold:
      return;
  }
}

}  // namespace locksim
