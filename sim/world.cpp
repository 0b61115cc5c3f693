// The event loop, and what a process can do from inside it.

#include "sim/world.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace locksim::sim {

using Kind = EventQueue::Kind;

World::World(const WorldOptions& options)
    : random_(options.seed),
      fsync_(options.fsync),
      limits_(options.limits),
      network_(Links(options.routes, options.loss, random_.named("links"), options.losses_below),
               options.limits.packets_in_flight),
      event_limit_(options.limits.events_per_boot) {}

NodeId World::add_node(std::string name, const NodeOptions& options) {
  const NodeId node = node_id(hosts_.size());
  const Random streams = random_.named("nodes").named(name);
  network_.add_host(name, options.site, options.service_time, streams.named("service"));
  Host& added = hosts_.emplace_back();
  added.durable = options.durable;
  added.clock = Clock(streams.named("uptime").between(1h, 24h));
  added.random = streams.named("process");
  added.disk = Disk(node, fsync_, streams.named("disk"));
  added.name = std::move(name);
  return node;
}

void World::watch(Observer* observer) {
  time_.observer = observer;
  time_.detail = observer != nullptr && observer->wants_detail();
}

void World::set_alarm(TrueTime at, std::uint64_t token) {
  LOCKSIM_ASSERT(at >= now());
  const std::uint32_t slot = alarms_.take();
  alarms_[slot] = token;
  time_.queue.push(at.time_since_epoch() + time_.origin, Kind::alarm, slot);
}

void World::begin_time() {
  time_.origin = time_.now;
  booting_ = false;
  events_ = 0;
  event_limit_ = limits_.events_per_run;
  boot_messages_ = network_.messages();
}

std::optional<std::uint64_t> World::run(TrueTime until) {
  const Duration end = until.time_since_epoch() + time_.origin;
  Arrival arrival;  // Reused: clearing one for each packet takes a tenth of the loop's time.
  while (const std::optional<EventQueue::Entry> next = time_.queue.pop_by(end)) {
    const EventQueue::Entry entry = *next;
    events_at_instant_ = entry.at == time_.now ? events_at_instant_ + 1 : 0;
    if (events_at_instant_ > limits_.events_per_instant || events_ > event_limit_) exceed_event_limit();
    time_.now = entry.at;
    if (entry.kind() == Kind::alarm) {
      ++events_;
      time_.current = EventId::none;
      alarms_.give_back(entry.slot());
      return alarms_[entry.slot()];
    }
    dispatch(entry, arrival);
  }
  time_.now = std::max(time_.now, end);
  return std::nullopt;
}

[[gnu::noinline]] void World::exceed_event_limit() const {
  if (events_ <= event_limit_) {
    throw LimitExceeded(
        fmt::format("more than {} events at one instant: something repeats without taking time. Give the "
                    "latency, the work or the waits a length above 0",
                    limits_.events_per_instant));
  }
  if (booting_) throw LimitExceeded(fmt::format("the cluster has not booted after {} events", event_limit_));
  throw LimitExceeded(fmt::format("more than {} events in one run, by {}; --max-events raises the limit",
                                  event_limit_, rounded_text(now().time_since_epoch())));
}

inline void World::dispatch(EventQueue::Entry entry, Arrival& arrival) {
  if (entry.kind() == Kind::packet) {
    if (!network_.arrive(time_, entry, arrival)) return;
    Host& receiver = host(arrival.node);
    const bool plain = arrival.kind == RecordKind::deliver && !receiver.holding && !time_.detail;
    return plain ? deliver(receiver, arrival) : receive(arrival);
  }
  if (entry.kind() == Kind::timer) {
    Timer& timer = timers_[entry.slot()];
    if (timer.ticket != entry.ticket) return;
    timer.ticket = 0;
    Host& owner = host(timer.node);
    if (timer.life != owner.life) {
      free_timer(entry.slot());
    } else if (owner.holding) {
      hold(owner, timer.id);
    } else {
      fire(entry.slot(), {});
    }
    return;
  }
  const NodeId node = node_id(entry.slot());
  Host& owner = host(node);
  if (entry.kind() == Kind::sync && owner.disk.awaits(entry.ticket)) {
    Disk::Sync sync = owner.disk.finish_sync(time_);
    if (owner.holding) {
      hold(owner, std::move(sync));
    } else {
      handle(node, sync, {});
    }
  } else if (entry.ticket == owner.wake_ticket) {
    wake(node);
  } else if (entry.ticket == owner.launch_ticket) {
    time_.current = EventId::none;
    owner.wants_start = true;
    start_if_able(node);
  }
}

[[gnu::noinline]] void World::receive(Arrival& arrival) {
  Host& receiver = host(arrival.node);
  if (receiver.holding) {
    hold(receiver, std::move(arrival));
  } else {
    handle(arrival, {});
  }
}

[[gnu::noinline]] void World::hold(Host& paused, Held::Event&& event) const {
  if (paused.held.size() >= limits_.held_by_pause) {
    throw LimitExceeded(
        fmt::format("more than {} events wait for the end of one pause", limits_.held_by_pause));
  }
  paused.held.push_back({std::move(event), time_.now});
}

// Its caller builds the event's record only if somebody wants it.
inline void World::begin_event(RecordKind kind, NodeId node, NodeId peer, View payload) {
  ++events_;
  time_.current = time_.next_id();
  const std::uint64_t what = payload ? payload.type().hash : static_cast<std::uint64_t>(kind);
  const std::uint64_t who = std::uint64_t{index(node)} << 32U | index(peer);
  digest_ = fold(fold(digest_, static_cast<std::uint64_t>(time_.now.count())), what ^ who);
}

[[gnu::noinline]] void World::show_event(Record record) const {
  record.id = time_.current;
  time_.show(record);
}

inline void World::end_event(NodeId node) {
  if (time_.detail) time_.observer->on_handled(node);
  if (host(node).exiting) finish_exit(node);
}

// As handle, for what most events are: a message to a running process, of which nobody wants a record.
inline void World::deliver(Host& receiver, const Arrival& arrival) {
  const NodeId node = arrival.node;
  const View message = arrival.message.view();
  begin_event(RecordKind::deliver, node, arrival.peer, message);
  Context context(*this, node);
  receiver.process->on_message(context, arrival.connection, arrival.peer, message);
  if (receiver.exiting) finish_exit(node);
}

void World::handle(Arrival& arrival, Duration held) {
  begin_event(arrival.kind, arrival.node, arrival.peer, arrival.message.view());
  if (time_.detail) {
    show_event({.kind = arrival.kind,
                .reason = arrival.reason,
                .node = arrival.node,
                .peer = arrival.peer,
                .cause = arrival.cause,
                .held = held,
                .connection = serial(arrival.connection),
                .payload = arrival.message.view()});
  }
  Context context(*this, arrival.node);
  Process& process = *host(arrival.node).process.get();
  if (arrival.kind == RecordKind::deliver) {
    process.on_message(context, arrival.connection, arrival.peer, arrival.message.view());
  } else if (arrival.kind == RecordKind::connected) {
    process.on_connected(context, arrival.connection);
  } else if (arrival.kind == RecordKind::accepted) {
    process.on_accepted(context, arrival.connection, arrival.peer, arrival.port);
  } else {
    network_.forget(arrival.connection);
    process.on_closed(context, arrival.connection, arrival.reason);
  }
  end_event(arrival.node);
}

void World::handle(NodeId node, const Disk::Sync& sync, Duration held) {
  begin_event(RecordKind::synced, node, NodeId::none, sync.tag.view());
  if (time_.detail) {
    show_event({.kind = RecordKind::synced,
                .node = node,
                .cause = sync.cause,
                .held = held,
                .payload = sync.tag.view()});
  }
  Context context(*this, node);
  host(node).process->on_synced(context, sync.tag.view());
  end_event(node);
}

void World::signal(NodeId node, View signal) {
  if (!host(node).up) return;
  const EventId cause = time_.current;
  begin_event(RecordKind::signal, node, NodeId::none, signal);
  if (time_.detail) show_event({.kind = RecordKind::signal, .node = node, .cause = cause, .payload = signal});
  Context context(*this, node);
  host(node).process->on_signal(context, signal);
  end_event(node);
  time_.current = cause;
}

void World::start_if_able(NodeId node) {
  Host& started = host(node);
  if (started.up || !started.wants_start || started.pauses + started.crashes + started.power_cuts > 0) return;
  if (!started.process) started.process = Owned<>(started.prototype->clone());
  started.up = true;
  started.launch_ticket = 0;
  const EventId cause = time_.current;
  begin_event(RecordKind::start, node, NodeId::none, {});
  show_event({.kind = RecordKind::start, .node = node, .cause = cause});
  Context context(*this, node);
  started.process->on_start(context);
  end_event(node);
  time_.current = cause;
}

// ---- Timers ----

TimerId World::set_timer(NodeId node, Duration first, Duration period, Tag&& tag) {
  const std::uint32_t slot = timers_.take();
  Timer& timer = timers_[slot];
  timer.node = node;
  timer.life = host(node).life;
  timer.id = static_cast<TimerId>(++timers_set_ << EventQueue::slot_bits | slot);
  timer.due = monotonic(node) + std::clamp<Duration>(first, 0s, 4 * max_duration);
  timer.period = std::min(period, 4 * max_duration);
  timer.cause = time_.current;
  schedule(slot);
  // A copy that comes right after the caller has written the tag would stall the processor.
  timer.tag = std::move(tag);
  return timer.id;
}

void World::schedule(std::uint32_t slot) {
  Timer& timer = timers_[slot];
  timer.ticket = time_.queue.push(host(timer.node).clock.when(timer.due, time_.now), Kind::timer, slot);
}

void World::free_timer(std::uint32_t slot) {
  Timer& timer = timers_[slot];
  timer.node = NodeId::none;
  timer.id = TimerId::none;
  timer.ticket = 0;
  timers_.give_back(slot);
}

void World::fire(std::uint32_t slot, Duration held) {
  Timer& timer = timers_[slot];
  const NodeId node = timer.node;
  const Tag tag = timer.tag;
  begin_event(RecordKind::timer, node, NodeId::none, tag.view());
  if (time_.detail) {
    show_event(
        {.kind = RecordKind::timer, .node = node, .cause = timer.cause, .held = held, .payload = tag.view()});
  }
  if (timer.period > 0s) {
    const Duration late = monotonic(node) - timer.due;
    timer.due += late < timer.period ? timer.period : (late / timer.period + 1) * timer.period;
    timer.cause = time_.current;
    schedule(slot);
  } else {
    free_timer(slot);
  }
  Context context(*this, node);
  host(node).process->on_timer(context, tag.view());
  end_event(node);
}

// ---- Facts ----

void World::emit(NodeId node, View fact, std::uint64_t fingerprint) {
  digest_ = fold(digest_, fact.type().hash ^ fingerprint);
  time_.show({.node = node, .id = time_.next_id(), .cause = time_.current, .payload = fact});
}

void World::emit(View fact) {
  const auto id = static_cast<EventId>(time_.records + 1);
  emit(NodeId::none, fact, static_cast<std::uint64_t>(time_.now.count()));
  time_.current = id;
}

// ---- Context ----

WallTime Context::wall() const { return world_->wall(self_); }
MonotonicTime Context::monotonic() const { return world_->monotonic(self_); }
Random& Context::random() { return world_->host(self_).random; }

Random Context::stream(std::string_view purpose) const {
  const World::Host& host = world_->host(self_);
  return world_->random_.named("streams").named(host.name).named(purpose).numbered(host.life);
}

TimerId Context::set_timer(Duration delay, Tag tag) {
  return world_->set_timer(self_, delay, {}, std::move(tag));
}

TimerId Context::set_ticker(Duration first, Duration period, Tag tag) {
  LOCKSIM_ASSERT(period > 0s);
  return world_->set_timer(self_, first, period, std::move(tag));
}

void Context::cancel(TimerId& timer) {
  if (world_->exists(timer)) world_->free_timer(World::slot_of(timer));
  timer = TimerId::none;
}

void Context::listen(Port port) { world_->network_.listen(self_, port, true); }
void Context::stop_listening(Port port) { world_->network_.listen(self_, port, false); }

ConnectionId Context::connect(NodeId peer, Port port) {
  return world_->network_.connect(world_->time_, self_, peer, port);
}

Payload* Context::post(ConnectionId connection, View message) {
  return world_->network_.post(world_->time_, connection, message);
}

void Context::set_user_timeout(ConnectionId connection, Duration timeout) {
  world_->network_.set_user_timeout(connection, timeout);
}

void Context::set_keep_alive(ConnectionId connection, const KeepAlive& keep_alive) {
  world_->network_.set_keep_alive(world_->time_, connection, keep_alive);
}

void Context::close(ConnectionId& connection) {
  world_->network_.close(world_->time_, std::exchange(connection, ConnectionId::none));
}

void Context::append(Payload record) { world_->host(self_).disk.append(std::move(record)); }
void Context::append_checkpoint(Payload record) {
  world_->host(self_).disk.append_checkpoint(std::move(record));
}
void Context::sync(Tag tag) { world_->host(self_).disk.sync(world_->time_, std::move(tag)); }
std::span<const Payload> Context::stored() const { return world_->stored(self_); }

void Context::emit(View fact, std::uint64_t fingerprint) {
  if (speaker_ != NodeId::none) world_->emit(speaker_, fact, fingerprint);
}

void Context::exit(std::optional<Duration> restart) {
  world_->host(self_).exiting = true;
  world_->host(self_).restart_after = restart;
}

}  // namespace locksim::sim
