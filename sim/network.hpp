#pragma once

#include <vector>

#include "sim/links.hpp"
#include "sim/slab.hpp"
#include "sim/timeline.hpp"

namespace locksim::sim {

// Something that a process is to be told about one of its connections.
struct Arrival {
  RecordKind kind = RecordKind::deliver;  // Or connected, accepted, closed.
  CloseReason reason = CloseReason::closed;
  Port port = 0;
  NodeId node = NodeId::none;
  NodeId peer = NodeId::none;
  ConnectionId connection = ConnectionId::none;
  EventId cause = EventId::none;
  Payload message;
};

// A message that has been sent and has not arrived. The view is valid until the world runs on.
struct InFlight {
  NodeId from = NodeId::none;
  EventId sent = EventId::none;
  View payload;
};

// The number that both ends of a connection share.
constexpr std::uint32_t serial(ConnectionId id) {
  return static_cast<std::uint32_t>(static_cast<std::uint64_t>(id) >> 32U);
}

// The hosts' TCP stacks. Each direction of a connection is a queue, and only its head is scheduled, so
// nothing can overtake.
class Network {
 public:
  Network(Links links, std::uint64_t max_packets) : links_(std::move(links)), max_packets_(max_packets) {}

  void add_host(std::string_view name, std::size_t site, Distribution service_time, Random random);
  void listen(NodeId node, Port port, bool on);
  ConnectionId connect(Timeline& time, NodeId from, NodeId to, Port port);
  // As Context::post.
  Payload* post(Timeline& time, ConnectionId id, View message);
  void close(Timeline& time, ConnectionId id);
  void set_user_timeout(ConnectionId id, Duration timeout);
  void set_keep_alive(Timeline& time, ConnectionId id, const KeepAlive& keep_alive);

  // Takes a scheduled packet off the wire. Says whether it filled `out`.
  bool arrive(Timeline& time, EventQueue::Entry entry, Arrival& out);
  // Whether the process still wants to hear of this end.
  bool known(ConnectionId id) const;
  // The process has been told that the connection is closed.
  void forget(ConnectionId id);

  // The process is gone and its host resets its connections.
  void kill(Timeline& time, NodeId node);
  // The host falls silent.
  void power_off(Timeline& time, NodeId node);
  void power_on(Timeline& time, NodeId node);
  // Returns what the node's own process is to be told.
  std::vector<Arrival> reset_connections(Timeline& time, NodeId node);
  void add(EffectId effect, Cut cut, std::optional<Distribution> delay);
  // Applies a delay that is in force to the packets that were sent after the record `since`.
  void delay_sent(Timeline& time, EffectId effect, EventId since);
  void remove(Timeline& time, EffectId effect);

  bool blocked(NodeId from, NodeId to) const { return hosts_[index(to)].off || links_.partitioned(from, to); }
  std::vector<InFlight> in_flight(NodeId to) const;
  std::uint64_t messages() const { return messages_; }

 private:
  static constexpr std::uint32_t nil = UINT32_MAX;
  enum class Segment : std::uint8_t { data, syn, syn_ack, ack, close };

  struct alignas(64) Packet {
    Payload message;
    Duration arrival{};
    EventId cause = EventId::none;
    std::uint32_t next = nil;
    Segment segment = Segment::data;
    CloseReason reason = CloseReason::closed;
    bool served = false;  // It has reached the host and had its service time.
  };
  struct Queue {
    std::uint32_t head = nil, tail = nil;
  };
  // The two ends of a connection are neighbours: an even number for the one that connects, and the next for
  // the one that accepts. Each fills one line of the processor's cache.
  struct alignas(64) End {
    std::uint32_t serial = 0;  // Of the connection. 0 if the pair is free.
    NodeId node = NodeId::none, peer = NodeId::none;
    std::uint32_t link = 0;
    Queue outgoing;
    Queue early;                    // Sent before the connection was established.
    EventQueue::Ticket ticket = 0;  // 0 with packets waiting means stalled.
    Port port = 0;
    bool established = false;        // As the connecting end sees it.
    bool live = false;               // The host holds it open.
    bool known = false;              // The process holds it.
    bool peer_knows = false;         // The peer has closed, or has been sent word that this end did.
    bool timed = false;              // It has a user timeout, or either end has keep-alive.
    Duration user_timeout{};         // 0 for none.
    EventQueue::Ticket give_up = 0;  // Due at the end of that timeout, while data goes unacknowledged.
  };
  // The keep-alive of one end.
  struct Prober {
    std::uint32_t serial = 0;  // Of the connection that asked for it.
    KeepAlive keep_alive;
    Duration heard{};                   // The last packet, acknowledgement or answer from the peer.
    Duration answer = Duration::max();  // When the first of the answers that are under way arrives.
    std::int64_t unanswered = 0;
    EventQueue::Ticket ticket = 0;
  };
  struct Host {
    std::uint32_t ports = 0;
    bool off = false;
    Distribution service_time;
    Random random;
    Duration busy_until{};
  };

  static std::uint32_t other(std::uint32_t end) { return end ^ 1U; }
  static std::uint32_t end_number(ConnectionId id) { return static_cast<std::uint32_t>(id); }
  ConnectionId id_of(std::uint32_t end) const;
  bool current(ConnectionId id) const {
    return id != ConnectionId::none && ends_[end_number(id)].serial == serial(id);
  }
  std::vector<std::uint32_t> ends_on(NodeId node);

  std::uint32_t new_packet(Segment segment, EventId cause);
  void append(Queue& queue, std::uint32_t packet);
  void transmit(Timeline& time, std::uint32_t end, std::uint32_t packet, View message = {});
  void signal(Timeline& time, std::uint32_t end, Segment segment, EventId cause, CloseReason reason = {});
  void schedule(Timeline& time, std::uint32_t end);
  bool gets_through(Timeline& time, std::uint32_t end);
  bool waits_for_service(Timeline& time, std::uint32_t end);
  bool receive_control(Timeline& time, std::uint32_t end, Segment segment, Arrival& out);
  void stall(Timeline& time, std::uint32_t end);
  void resume_stalled(Timeline& time);
  void shut(Timeline& time, std::uint32_t end, CloseReason reason);
  void discard(Timeline& time, std::uint32_t end, Queue& queue);
  void note(Timeline& time, RecordKind kind, std::uint32_t end, EventId cause, View message) const;
  void show(const Timeline& time, RecordKind kind, std::uint32_t end, EventId cause, View message) const;
  void free_if_done(std::uint32_t end);
  void assess_trouble() { troubled_ = service_takes_time_ || hosts_off_ > 0 || links_.has_partitions(); }

  // tcp_timers.cpp
  bool time_out(Timeline& time, EventQueue::Entry entry, Arrival& out);
  bool acknowledges(std::uint32_t end);
  void await_acknowledgement(Timeline& time, std::uint32_t end);
  bool give_up(Timeline& time, std::uint32_t end, Arrival& out);
  Prober* prober_of(std::uint32_t end);
  void note_heard(std::uint32_t end, Duration at);
  bool probe(Timeline& time, EventQueue::Entry entry, Arrival& out);

  Links links_;
  std::uint64_t max_packets_;
  std::vector<Host> hosts_;
  bool service_takes_time_ = false;  // On any host.
  std::size_t hosts_off_ = 0;
  // Unless this is set, no packet can stall or wait for service.
  bool troubled_ = false;
  std::vector<End> ends_;
  std::vector<std::uint32_t> free_pairs_;  // The even number of each.
  Slab<Packet> packets_;
  std::vector<Prober> probers_;  // By the number of the end. Empty until one asks for keep-alive.
  std::uint32_t serials_ = 0;
  std::uint64_t messages_ = 0;
};

}  // namespace locksim::sim
