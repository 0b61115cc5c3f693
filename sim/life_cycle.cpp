// What faults do to a world's hosts and processes.

#include <algorithm>
#include <map>

#include "sim/world.hpp"

namespace locksim::sim {

using Kind = EventQueue::Kind;

void World::launch(NodeId node, std::unique_ptr<Process> process, Duration delay) {
  host(node).prototype = std::move(process);
  host(node).launch_ticket =
      time_.queue.push(time_.now + delay, Kind::launch, static_cast<std::uint32_t>(node));
}

void World::announce(RecordKind kind, NodeId node) {
  digest_ = fold(fold(digest_, static_cast<std::uint64_t>(kind)), index(node));
  time_.show({.kind = kind, .node = node, .id = time_.next_id(), .cause = time_.current});
}

// ---- Pauses ----

void World::pause(NodeId node) {
  Host& paused = host(node);
  if (++paused.pauses > 1 || !paused.up) return;
  paused.holding = true;
  paused.wake_ticket = 0;
  announce(RecordKind::pause, node);
}

void World::resume(NodeId node) {
  Host& resumed = host(node);
  LOCKSIM_ASSERT(resumed.pauses > 0);
  if (--resumed.pauses > 0) return;
  if (!resumed.up) {
    start_if_able(node);
    return;
  }
  announce(RecordKind::resume, node);
  shuffle_held(resumed);
  resumed.wake_ticket = time_.queue.push(time_.now, Kind::wake, static_cast<std::uint32_t>(node));
}

// Threads wake in any order, but each connection, and the disk, keeps its own.
void World::shuffle_held(Host& node) {
  std::vector<std::vector<Held>> sources;
  std::map<ConnectionId, std::size_t> source_numbers;
  for (std::size_t i = std::exchange(node.next_held, 0); i < node.held.size(); ++i) {
    Held& held = node.held[i];
    std::size_t source = sources.size();
    if (!std::holds_alternative<TimerId>(held.event)) {
      const auto* arrival = std::get_if<Arrival>(&held.event);
      const ConnectionId key = arrival != nullptr ? arrival->connection : ConnectionId::none;
      source = source_numbers.try_emplace(key, source).first->second;
    }
    if (source == sources.size()) sources.emplace_back();
    sources[source].push_back(std::move(held));
  }
  node.random.shuffle(sources);
  node.held.clear();
  for (std::vector<Held>& source : sources)
    std::move(source.begin(), source.end(), std::back_inserter(node.held));
}

// One event at a time, so that a fault can strike between two of them.
void World::wake(NodeId node) {
  Host& woken = host(node);
  if (woken.next_held == woken.held.size()) {
    woken.held.clear();
    woken.next_held = 0;
    woken.holding = false;
    return;
  }
  Held next = std::move(woken.held[woken.next_held++]);
  const Duration held = time_.now - next.since;
  if (auto* arrival = std::get_if<Arrival>(&next.event)) {
    if (network_.known(arrival->connection)) {
      handle(*arrival, held);
    } else {
      drop(*arrival);
    }
  } else if (const auto* timer = std::get_if<TimerId>(&next.event)) {
    if (exists(*timer)) fire(slot_of(*timer), held);
  } else {
    handle(node, std::get<Disk::Sync>(next.event), held);
  }
  if (woken.up) woken.wake_ticket = time_.queue.push(time_.now, Kind::wake, static_cast<std::uint32_t>(node));
}

void World::drop(const Arrival& arrival) {
  if (arrival.kind != RecordKind::deliver) return;
  const EventId id = time_.next_id();
  if (!time_.detail) return;
  time_.show({.kind = RecordKind::drop,
              .node = arrival.node,
              .peer = arrival.peer,
              .id = id,
              .cause = arrival.cause,
              .connection = serial(arrival.connection),
              .payload = arrival.message.view()});
}

// ---- Crashes ----

void World::stop(NodeId node) {
  Host& stopped = host(node);
  if (!stopped.up) return;
  stopped.up = false;
  ++stopped.life;
  if (!stopped.durable) stopped.process = {};
  stopped.disk.abandon_syncs();
  announce(RecordKind::stop, node);
  for (std::size_t i = std::exchange(stopped.next_held, 0); i < stopped.held.size(); ++i) {
    const auto& event = stopped.held[i].event;
    if (const auto* arrival = std::get_if<Arrival>(&event)) drop(*arrival);
    const auto* timer = std::get_if<TimerId>(&event);
    if (timer != nullptr && exists(*timer)) free_timer(slot_of(*timer));
  }
  stopped.held.clear();
  stopped.holding = false;
  stopped.wake_ticket = 0;
}

void World::finish_exit(NodeId node) {
  Host& exited = host(node);
  exited.exiting = false;
  exited.wants_start = false;
  stop(node);
  network_.kill(time_, node);
  if (exited.restart_after) {
    const Duration at = time_.now + std::min(*exited.restart_after, max_duration);
    exited.launch_ticket = time_.queue.push(at, Kind::launch, static_cast<std::uint32_t>(node));
  }
}

void World::crash(NodeId node) {
  ++host(node).crashes;
  host(node).wants_start = true;
  stop(node);
  network_.kill(time_, node);
}

void World::restart(NodeId node) {
  LOCKSIM_ASSERT(host(node).crashes > 0);
  --host(node).crashes;
  start_if_able(node);
}

void World::cut_power(NodeId node) {
  ++host(node).power_cuts;
  host(node).wants_start = true;
  stop(node);
  network_.power_off(time_, node);
  host(node).disk.lose_unsynced();
}

void World::restore_power(NodeId node) {
  LOCKSIM_ASSERT(host(node).power_cuts > 0);
  if (--host(node).power_cuts > 0) return;
  network_.power_on(time_, node);
  start_if_able(node);
}

// ---- Disks, links and clocks ----

void World::replace_disk(NodeId node, std::vector<Payload> records) {
  LOCKSIM_ASSERT(!host(node).up);
  host(node).disk.replace(std::move(records));
}

void World::slow_disk(EffectId effect, NodeId node, const Distribution& by) {
  host(node).disk.slow_down(effect, by);
}

void World::mend_disk(EffectId effect, NodeId node) { host(node).disk.speed_up(time_, effect); }

void World::reset_connections(NodeId node) {
  const EventId cause = time_.current;
  for (Arrival& reset : network_.reset_connections(time_, node)) {
    // The process may close one connection when it hears of another.
    if (network_.known(reset.connection)) receive(reset);
  }
  time_.current = cause;
}

void World::partition(EffectId effect, Cut cut) { network_.add(effect, std::move(cut), std::nullopt); }

void World::delay(EffectId effect, Cut cut, const Distribution& by, EventId since) {
  network_.add(effect, std::move(cut), by);
  if (since != EventId::none) network_.delay_sent(time_, effect, since);
}

void World::repair(EffectId effect) { network_.remove(time_, effect); }

void World::step_clock(NodeId node, Duration by) { host(node).clock.step(by); }

void World::drift_clock(EffectId effect, NodeId node, double rate) {
  host(node).drifts.emplace_back(effect, rate);
  retime(node);
}

void World::end_drift(EffectId effect, NodeId node) {
  std::erase_if(host(node).drifts, [effect](const auto& drift) { return drift.first == effect; });
  retime(node);
}

void World::retime(NodeId node) {
  double rate = 1;
  for (const auto& drift : host(node).drifts) rate *= drift.second;
  host(node).clock.set_rate(rate, time_.now);
  // In the order that they were set, which decides between timers that are due together.
  std::vector<TimerId> pending;
  for (std::uint32_t slot = 0; slot < timers_.size(); ++slot) {
    if (timers_[slot].node == node && timers_[slot].ticket != 0) pending.push_back(timers_[slot].id);
  }
  std::sort(pending.begin(), pending.end());
  for (const TimerId timer : pending) schedule(slot_of(timer));
}

}  // namespace locksim::sim
