#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/clock.hpp"
#include "sim/disk.hpp"
#include "sim/limits.hpp"
#include "sim/network.hpp"
#include "sim/process.hpp"
#include "sim/record.hpp"

namespace locksim::sim {

struct WorldOptions {
  std::uint64_t seed = 1;
  Routes routes{{{Distribution(1ms)}}};
  double loss = 0;
  Distribution fsync;
  Limits limits;
  Duration losses_below = Duration::max();  // No packet loses this much time to retransmissions.
};

struct NodeOptions {
  std::size_t site = 0;
  // What each message of Traffic::request costs it.
  Distribution service_time;
  // Its memory outlives crashes and power losses. It stands for a store that is not under study.
  bool durable = false;
};

// Hosts, their processes and the network between them, on one thread. A copy runs on independently.
class World {
 public:
  explicit World(const WorldOptions& options);

  // ---- Building and running ----

  // The name seeds the node's random streams.
  NodeId add_node(std::string name, const NodeOptions& options = {});
  // Starts a copy of `process` after `delay`, and a fresh copy at each restart.
  void launch(NodeId node, std::unique_ptr<Process> process, Duration delay = {});
  // The observer must outlive its use. A copy of the world has the same one until told otherwise.
  void watch(Observer* observer);

  // Runs to `until`, unless an alarm comes first: then returns its token. Throws LimitExceeded.
  std::optional<std::uint64_t> run(TrueTime until);
  // An observer may call this. An alarm for now rings before any timer that is set later.
  void set_alarm(TrueTime at, std::uint64_t token);
  // Ends the boot: the present becomes time zero, and the counts start again.
  void begin_time();

  // ---- Faults. Each is undone alone, and a node recovers when its last one is. ----

  void pause(NodeId node);
  void resume(NodeId node);
  void crash(NodeId node);
  void restart(NodeId node);
  void cut_power(NodeId node);
  void restore_power(NodeId node);
  // The process must be down.
  void replace_disk(NodeId node, std::vector<Payload> records);
  void reset_connections(NodeId node);
  void partition(EffectId effect, Cut cut);
  // It covers what is sent from now on, and what has been sent after the record `since`.
  void delay(EffectId effect, Cut cut, const Distribution& by, EventId since = EventId::none);
  void repair(EffectId effect);
  void slow_disk(EffectId effect, NodeId node, const Distribution& by);
  void mend_disk(EffectId effect, NodeId node);
  void step_clock(NodeId node, Duration by);
  void drift_clock(EffectId effect, NodeId node, double rate);
  void end_drift(EffectId effect, NodeId node);

  // Calls on_signal if the process exists, paused or not.
  void signal(NodeId node, View signal);
  // A fact of the driver's. It is the cause of what the driver does next.
  void emit(View fact);
  // The name that 0.1 gave to emit.
  void state(View fact) { emit(fact); }

  // ---- Looking ----

  TrueTime now() const { return time_.true_time(); }
  std::size_t size() const { return hosts_.size(); }
  const std::string& name(NodeId node) const { return host(node).name; }
  // Null while it is down.
  const Process* process(NodeId node) const { return host(node).up ? host(node).process.get() : nullptr; }
  bool paused(NodeId node) const { return host(node).pauses > 0; }
  bool blocked(NodeId from, NodeId to) const { return network_.blocked(from, to); }
  std::vector<InFlight> in_flight(NodeId to) const { return network_.in_flight(to); }
  std::span<const Payload> stored(NodeId node) const { return host(node).disk.stored(); }

  WallTime wall(NodeId node) const { return host(node).clock.wall(time_.now); }
  MonotonicTime monotonic(NodeId node) const { return host(node).clock.monotonic(time_.now); }
  // How far each clock has run ahead of true time. Both are 0 at time zero.
  Duration wall_error(NodeId node) const { return host(node).clock.wall_error(time_.now); }
  Duration monotonic_error(NodeId node) const { return host(node).clock.monotonic_error(time_.now); }
  double clock_rate(NodeId node) const { return host(node).clock.rate(); }

  std::uint64_t digest() const { return scramble(digest_); }
  // Since time zero.
  std::uint64_t events() const { return events_; }
  std::uint64_t messages() const { return network_.messages() - boot_messages_; }

 private:
  friend class Context;

  struct Timer {
    Tag tag;
    NodeId node = NodeId::none;  // None in a free slot.
    std::uint32_t life = 0;
    TimerId id = TimerId::none;
    EventQueue::Ticket ticket = 0;  // 0 while a pause holds it.
    MonotonicTime due;
    Duration period{};
    EventId cause = EventId::none;
  };
  // An event that fell due in a pause.
  struct Held {
    using Event = std::variant<Arrival, TimerId, Disk::Sync>;
    Event event;
    Duration since{};
  };
  struct alignas(64) Host {
    bool up = false;
    bool holding = false;  // Paused, or not yet through what a pause held.
    bool durable = false;
    bool wants_start = false;
    bool exiting = false;
    int pauses = 0, crashes = 0, power_cuts = 0;
    std::uint32_t life = 0;  // How many times it has stopped.
    Owned<> process;
    Clock clock;
    Random random;
    Disk disk;
    std::string name;
    std::shared_ptr<const Process> prototype;
    std::optional<Duration> restart_after;
    EventQueue::Ticket launch_ticket = 0, wake_ticket = 0;
    std::vector<Held> held;
    std::size_t next_held = 0;
    std::vector<std::pair<EffectId, double>> drifts;
  };

  Host& host(NodeId node) { return hosts_[index(node)]; }
  const Host& host(NodeId node) const { return hosts_[index(node)]; }

  // world.cpp
  void dispatch(EventQueue::Entry entry, Arrival& arrival);
  void receive(Arrival& arrival);
  void hold(Host& paused, Held::Event&& event) const;
  void deliver(Host& receiver, const Arrival& arrival);
  void handle(Arrival& arrival, Duration held);
  void handle(NodeId node, const Disk::Sync& sync, Duration held);
  void fire(std::uint32_t slot, Duration held);
  void begin_event(RecordKind kind, NodeId node, NodeId peer, View payload);
  void show_event(Record record) const;
  void end_event(NodeId node);
  void start_if_able(NodeId node);
  void exceed_event_limit() const;
  TimerId set_timer(NodeId node, Duration first, Duration period, Tag&& tag);
  void schedule(std::uint32_t slot);
  static std::uint32_t slot_of(TimerId id) {
    return static_cast<std::uint32_t>(id) & (EventQueue::slot_count - 1);
  }
  bool exists(TimerId id) const { return id != TimerId::none && timers_[slot_of(id)].id == id; }
  void free_timer(std::uint32_t slot);
  void emit(NodeId node, View fact, std::uint64_t fingerprint);

  // life_cycle.cpp
  void stop(NodeId node);
  void finish_exit(NodeId node);
  void wake(NodeId node);
  void drop(const Arrival& arrival);
  static void shuffle_held(Host& node);
  void announce(RecordKind kind, NodeId node);
  void retime(NodeId node);

  Timeline time_;
  Random random_;
  Distribution fsync_;
  Limits limits_;
  Network network_;
  std::vector<Host> hosts_;
  Slab<Timer> timers_;
  std::uint64_t timers_set_ = 0;
  Slab<std::uint64_t> alarms_;
  std::uint64_t digest_ = 0;
  bool booting_ = true;
  std::uint64_t events_ = 0, event_limit_, events_at_instant_ = 0;
  std::uint64_t boot_messages_ = 0;
};

}  // namespace locksim::sim
