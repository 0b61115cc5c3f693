#pragma once

#include <memory>
#include <optional>
#include <span>

#include "sim/ids.hpp"
#include "sim/payload.hpp"
#include "sim/random.hpp"
#include "sim/time.hpp"

namespace locksim::sim {

class World;

enum class CloseReason : std::uint8_t {
  closed,     // The peer closed it.
  reset,      // The peer died or came back without it, or a fault reset it.
  refused,    // It never opened: nothing listens on that port.
  timed_out,  // This end has keep-alive, and its peer has stopped answering.
};

// TCP_KEEPIDLE, TCP_KEEPINTVL and TCP_KEEPCNT, with Linux's defaults.
struct KeepAlive {
  Duration idle = 2h;
  Duration interval = 75s;
  std::int64_t count = 9;
};

// All that a process can do and see. Valid during one call. Nothing here calls the process back.
class Context {
 public:
  Context(World& world, NodeId self) : world_(&world), self_(self), speaker_(self) {}

  NodeId self() const { return self_; }
  WallTime wall() const;
  // Starts at an arbitrary, positive reading.
  MonotonicTime monotonic() const;
  // The host's stream. It carries on across restarts.
  Random& random();
  // A stream of its own for one purpose, so that other draws do not shift it. New after each restart.
  Random stream(std::string_view purpose) const;

  // Timers run on the monotonic clock. Those that fall due in a pause fire after it, in any order.
  TimerId set_timer(Duration delay, Tag tag);
  // Fires after `first` and then every `period`. Missed ticks collapse to one, and the phase is kept.
  TimerId set_ticker(Duration first, Duration period, Tag tag);
  // Also clears `timer`. Harmless on one that is none, has fired or was cancelled.
  void cancel(TimerId& timer);

  // A process listens on no port until it says so.
  void listen(Port port);
  // Connections that are already open stay open.
  void stop_listening(Port port);
  // Takes one round trip, and ends in on_connected or on_closed, or in neither if the peer is silent.
  ConnectionId connect(NodeId peer, Port port);
  // Waits for the handshake if need be. Does nothing on a connection that is none or closed.
  template <Carried T>
  void send(ConnectionId connection, T message) {
    if (Payload* packet = post(connection, View(message))) packet->fill(std::move(message));
  }
  void send(ConnectionId connection, Payload&& message) {
    if (Payload* packet = post(connection, message.view())) *packet = std::move(message);
  }
  void send(ConnectionId connection, const Payload& message) { send(connection, Payload(message)); }
  // What was sent on an open connection still arrives. This end hears no more, not even on_closed.
  // Also clears `connection`.
  void close(ConnectionId& connection);
  // TCP_USER_TIMEOUT, on an open connection: it ends in on_closed once a partition or a host without power
  // has left data unacknowledged for this long.
  void set_user_timeout(ConnectionId connection, Duration timeout);
  // SO_KEEPALIVE, on an open connection: the host probes a silent peer, whose host answers even if its
  // process is paused. Data that is not acknowledged stops the probes, and ends the connection after 924.6 s.
  // A user timeout takes the place of both that time and the count.
  void set_keep_alive(ConnectionId connection, const KeepAlive& keep_alive);

  // The disk is a log. A record goes to the page cache, which outlives a crash but not a power loss.
  void append(Payload record);
  // As append, and it replaces all earlier records: at once for a reader, on disk when it is synced.
  void append_checkpoint(Payload record);
  // Starts an fsync of all records so far. Syncs run one after another, each ending in on_synced.
  void sync(Tag tag);
  // From the last checkpoint on. After a crash some may be unsynced: sync before promising anything on them.
  std::span<const Payload> stored() const;

  // Tells whoever watches. Nothing comes back.
  template <Carried T>
  void emit(const T& fact) {
    static_assert(sizeof(T) <= Payload::capacity && std::is_trivially_copyable_v<T>);
    if constexpr (requires { fact.fingerprint(); }) {
      emit(View(fact), fact.fingerprint());
    } else {
      emit(View(fact), 0);
    }
  }
  // The same context, for a part of this process that watchers know by the name of another node. What it
  // emits for NodeId::none is not seen at all, so that work can be tried out before it counts.
  Context speaking_for(NodeId node) const {
    Context copy = *this;
    copy.speaker_ = node;
    return copy;
  }
  // The name that 0.1 gave to emit.
  template <Carried T>
  void state(const T& fact) {
    emit(fact);
  }

  // The process dies when this call into it returns. A supervisor starts it again after `restart`, if given;
  // otherwise it stays down until the end of its next crash.
  void exit(std::optional<Duration> restart = std::nullopt);

 private:
  void emit(View fact, std::uint64_t fingerprint);
  // Sends a packet, and returns its empty box for the caller to put the message in. Null if nothing is sent.
  Payload* post(ConnectionId connection, View message);

  World* world_;
  NodeId self_, speaker_;
};

// A state machine with no I/O. It holds values and pointers to const only, so that a world can be copied.
// Each start builds it anew, as a copy of the one that was given to the world.
class Process {
 public:
  virtual ~Process() = default;
  virtual std::unique_ptr<Process> clone() const = 0;

  virtual void on_start(Context& context) = 0;
  virtual void on_message(Context& /*context*/, ConnectionId /*connection*/, NodeId /*from*/,
                          View /*message*/) {}
  virtual void on_timer(Context& /*context*/, View /*tag*/) {}
  virtual void on_connected(Context& /*context*/, ConnectionId /*connection*/) {}
  virtual void on_accepted(Context& /*context*/, ConnectionId /*connection*/, NodeId /*from*/,
                           Port /*port*/) {}
  virtual void on_closed(Context& /*context*/, ConnectionId /*connection*/, CloseReason /*reason*/) {}
  virtual void on_synced(Context& /*context*/, View /*tag*/) {}
  // From whoever drives the world. It arrives even in a pause, so it should only take notes and set timers.
  virtual void on_signal(Context& /*context*/, View /*signal*/) {}

  // The state worth showing to a person. Keep tables to a few dozen rows.
  virtual void describe(Fields& /*out*/) const {}

 protected:
  Process() = default;
  Process(const Process&) = default;
  Process& operator=(const Process&) = default;
};

// Supplies clone(): `class Server : public Copyable<Server> {...}`.
template <class Derived, class Base = Process>
class Copyable : public Base {  // NOLINT(bugprone-crtp-constructor-accessibility)
 public:
  using Base::Base;
  std::unique_ptr<Process> clone() const override {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }
};

// Owns a process and copies it by value.
template <class T = Process>
class Owned {
 public:
  Owned() = default;
  explicit Owned(std::unique_ptr<T> process) : process_(std::move(process)) {}
  Owned(const Owned& other) : process_(other ? static_cast<T*>(other->clone().release()) : nullptr) {}
  Owned(Owned&&) noexcept = default;
  Owned& operator=(Owned other) noexcept {
    process_.swap(other.process_);
    return *this;
  }
  ~Owned() = default;

  explicit operator bool() const { return process_ != nullptr; }
  T* get() const { return process_.get(); }
  T* operator->() const { return process_.get(); }

 private:
  std::unique_ptr<T> process_;
};

}  // namespace locksim::sim
