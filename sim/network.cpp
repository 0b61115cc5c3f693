#include "sim/network.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace locksim::sim {
namespace {

// Linux's TCP_TIMEOUT_INIT.
constexpr Duration handshake_retransmit = 1s;

[[noreturn, gnu::noinline]] void exceed_packet_limit(std::uint64_t limit) {
  throw LimitExceeded(fmt::format("more than {} messages are waiting in the network at once", limit));
}

}  // namespace

void Network::add_host(std::string_view name, std::size_t site, Distribution service_time, Random random) {
  links_.add_host(name, site);
  service_takes_time_ = service_takes_time_ || service_time.highest() > 0s;
  assess_trouble();
  hosts_.push_back({.service_time = std::move(service_time), .random = random});
}

void Network::listen(NodeId node, Port port, bool on) {
  LOCKSIM_ASSERT(port < 32);
  std::uint32_t& ports = hosts_[index(node)].ports;
  ports = on ? ports | 1U << port : ports & ~(1U << port);
}

ConnectionId Network::id_of(std::uint32_t end) const {
  return static_cast<ConnectionId>(std::uint64_t{ends_[end].serial} << 32U | end);
}

bool Network::known(ConnectionId id) const { return current(id) && ends_[end_number(id)].known; }

ConnectionId Network::connect(Timeline& time, NodeId from, NodeId to, Port port) {
  LOCKSIM_ASSERT(index(to) < hosts_.size() && port < 32);
  if (serials_ == UINT32_MAX) throw LimitExceeded("more than 4 billion connections in one run");
  if (free_pairs_.empty()) {
    free_pairs_.push_back(static_cast<std::uint32_t>(ends_.size()));
    ends_.resize(ends_.size() + 2);
  }
  const std::uint32_t end = free_pairs_.back(), link = links_.between(from, to);
  free_pairs_.pop_back();
  ++serials_;
  ends_[end] = {
      .serial = serials_, .node = from, .peer = to, .link = link, .port = port, .live = true, .known = true};
  ends_[other(end)] = {
      .serial = serials_, .node = to, .peer = from, .link = links_.between(to, from), .port = port};
  signal(time, end, Segment::syn, time.current);
  return id_of(end);
}

Payload* Network::post(Timeline& time, ConnectionId id, View message) {
  const std::uint32_t end = end_number(id);
  if (!current(id) || !ends_[end].live) return nullptr;
  ++messages_;
  note(time, RecordKind::send, end, time.current, message);
  const std::uint32_t slot = new_packet(Segment::data, static_cast<EventId>(time.records));
  Payload* box = &packets_[slot].message;
  if (ends_[end].established) {
    transmit(time, end, slot, message);
  } else {
    append(ends_[end].early, slot);
  }
  return box;
}

void Network::close(Timeline& time, ConnectionId id) {
  if (!known(id)) return;
  shut(time, end_number(id), CloseReason::closed);
  forget(id);
}

void Network::forget(ConnectionId id) {
  ends_[end_number(id)].known = false;
  free_if_done(end_number(id));
}

void Network::shut(Timeline& time, std::uint32_t end, CloseReason reason) {
  if (!std::exchange(ends_[end].live, false)) return;
  if (end % 2 == 0 && !ends_[end].established) {
    // No process at the far end has heard of it, so there is nobody to tell.
    discard(time, end, ends_[end].early);
    for (const std::uint32_t side : {end, other(end)}) {
      discard(time, side, ends_[side].outgoing);
      ends_[side].ticket = 0;
      ends_[side].live = false;
    }
  } else {
    signal(time, end, Segment::close, time.current, reason);
  }
}

void Network::free_if_done(std::uint32_t end) {
  End &connecting = ends_[end & ~1U], &accepting = ends_[end | 1U];
  const auto in_use = [](const End& side) { return side.live || side.known || side.outgoing.head != nil; };
  if (in_use(connecting) || in_use(accepting)) return;
  LOCKSIM_ASSERT(connecting.serial != 0 && connecting.early.head == nil);
  connecting.serial = accepting.serial = 0;
  free_pairs_.push_back(end & ~1U);
}

// ---- Packets ----

inline std::uint32_t Network::new_packet(Segment segment, EventId cause) {
  const std::uint32_t slot = packets_.take();
  if (slot >= max_packets_) exceed_packet_limit(max_packets_);
  Packet& packet = packets_[slot];
  packet.cause = cause;
  packet.segment = segment;
  packet.served = false;
  return slot;
}

inline void Network::append(Queue& queue, std::uint32_t packet) {
  packets_[packet].next = nil;
  (queue.head == nil ? queue.head : packets_[queue.tail].next) = packet;
  queue.tail = packet;
}

inline void Network::transmit(Timeline& time, std::uint32_t end, std::uint32_t packet, View message) {
  End& sender = ends_[end];
  Packet& sent = packets_[packet];
  const bool handshake = sent.segment == Segment::syn || sent.segment == Segment::syn_ack;
  const Duration transit =
      links_.transit_time(sender.link, handshake ? handshake_retransmit : data_retransmit);
  const Duration arrival = sent.arrival = time.now + transit;
  if (sender.outgoing.head == nil) {
    sent.next = nil;
    sender.outgoing = {packet, packet};
    sender.ticket = time.queue.push(std::max(time.now, arrival), EventQueue::Kind::packet, end);
  } else {
    append(sender.outgoing, packet);
    if (sender.ticket == 0) note(time, RecordKind::stall, end, sent.cause, message);
  }
}

void Network::signal(Timeline& time, std::uint32_t end, Segment segment, EventId cause, CloseReason reason) {
  const std::uint32_t packet = new_packet(segment, cause);
  packets_[packet].reason = reason;
  if (segment == Segment::close) ends_[end].peer_knows = true;
  transmit(time, end, packet);
}

inline void Network::schedule(Timeline& time, std::uint32_t end) {
  End& sender = ends_[end];
  const Duration at = std::max(time.now, packets_[sender.outgoing.head].arrival);
  sender.ticket = time.queue.push(at, EventQueue::Kind::packet, end);
}

inline void Network::note(Timeline& time, RecordKind kind, std::uint32_t end, EventId cause,
                          View message) const {
  time.next_id();
  if (time.detail) show(time, kind, end, cause, message);
}

[[gnu::noinline]] void Network::show(const Timeline& time, RecordKind kind, std::uint32_t end, EventId cause,
                                     View message) const {
  const End& near = ends_[kind == RecordKind::drop ? other(end) : end];
  time.show({.kind = kind,
             .node = near.node,
             .peer = near.peer,
             .id = static_cast<EventId>(time.records),
             .cause = cause,
             .connection = near.serial,
             .payload = message});
}

void Network::discard(Timeline& time, std::uint32_t end, Queue& queue) {
  while (queue.head != nil) {
    Packet& packet = packets_[queue.head];
    if (packet.segment == Segment::data)
      note(time, RecordKind::drop, end, packet.cause, packet.message.view());
    packet.message.reset();
    packets_.give_back(std::exchange(queue.head, packet.next));
  }
}

// ---- Arrival ----

bool Network::arrive(Timeline& time, EventQueue::Entry entry, Arrival& out) {
  const std::uint32_t end = entry.slot();
  End& sender = ends_[end];
  if (sender.ticket != entry.ticket) return time_out(time, entry, out);
  sender.ticket = 0;
  if ((troubled_ || sender.timed) && !gets_through(time, end)) return false;

  const std::uint32_t slot = sender.outgoing.head;
  Packet& packet = packets_[slot];
  const bool delivered = packet.segment == Segment::data && ends_[other(end)].live;
  out.node = sender.peer;
  out.peer = sender.node;
  out.connection = id_of(other(end));
  out.cause = packet.cause;
  out.message = std::move(packet.message);
  out.reason = packet.reason;
  packets_.give_back(slot);
  sender.outgoing.head = packet.next;
  if (sender.outgoing.head != nil) schedule(time, end);
  if (delivered) {
    out.kind = RecordKind::deliver;
    return true;
  }
  const bool tell_process = receive_control(time, other(end), packet.segment, out);
  free_if_done(end);
  return tell_process;
}

// Whether the end's first packet may go to the peer's process now.
[[gnu::noinline]] bool Network::gets_through(Timeline& time, std::uint32_t end) {
  const End& sender = ends_[end];
  if (sender.timed) await_acknowledgement(time, end);
  const Packet& packet = packets_[sender.outgoing.head];
  if (!packet.served && blocked(sender.node, sender.peer)) {
    stall(time, end);
    return false;
  }
  return !service_takes_time_ || packet.segment != Segment::data || !ends_[other(end)].live ||
         !waits_for_service(time, end);
}

inline bool Network::waits_for_service(Timeline& time, std::uint32_t end) {
  Packet& packet = packets_[ends_[end].outgoing.head];
  if (packet.served || !packet.message.view().type().served) return false;
  Host& host = hosts_[index(ends_[end].peer)];
  const Duration cost = host.service_time.draw(host.random);
  if (cost == 0s) return false;
  host.busy_until = std::min(std::max(time.now, host.busy_until) + cost, time.now + max_duration);
  packet.arrival = host.busy_until;
  packet.served = true;
  schedule(time, end);
  return true;
}

// Also takes data that came to a closed end.
[[gnu::noinline]] bool Network::receive_control(Timeline& time, std::uint32_t end, Segment segment,
                                                Arrival& out) {
  End& receiver = ends_[end];
  out.port = receiver.port;
  if (segment == Segment::syn) {
    receiver.live = (hosts_[index(receiver.node)].ports >> receiver.port & 1U) != 0;
    signal(time, end, receiver.live ? Segment::syn_ack : Segment::close, out.cause, CloseReason::refused);
    return false;
  }
  if (segment == Segment::close) {
    discard(time, end, ends_[end & ~1U].early);
    receiver.peer_knows = true;
    out.kind = RecordKind::closed;
    return std::exchange(receiver.live, false) && receiver.known;
  }
  if (!receiver.live) {
    if (segment == Segment::data) note(time, RecordKind::drop, other(end), out.cause, out.message.view());
    // A host that has been off answers its old connections with a reset.
    if (!receiver.peer_knows) signal(time, end, Segment::close, out.cause, CloseReason::reset);
    return false;
  }
  if (segment == Segment::ack) {
    receiver.known = true;
    out.kind = RecordKind::accepted;
    return true;
  }
  receiver.established = ends_[other(end)].established = true;
  signal(time, end, Segment::ack, out.cause);
  while (receiver.early.head != nil) {
    const std::uint32_t early = std::exchange(receiver.early.head, packets_[receiver.early.head].next);
    transmit(time, end, early, packets_[early].message.view());
  }
  out.kind = RecordKind::connected;
  return true;
}

// ---- Faults ----

void Network::stall(Timeline& time, std::uint32_t end) {
  for (std::uint32_t slot = ends_[end].outgoing.head; slot != nil; slot = packets_[slot].next) {
    note(time, RecordKind::stall, end, packets_[slot].cause, packets_[slot].message.view());
  }
}

void Network::resume_stalled(Timeline& time) {
  for (std::uint32_t end = 0; end < ends_.size(); ++end) {
    End& sender = ends_[end];
    if (sender.give_up != 0 && acknowledges(end)) {
      sender.give_up = 0;
      note_heard(end, time.now);
    }
    if (sender.outgoing.head == nil || sender.ticket != 0) continue;
    if (blocked(sender.node, sender.peer)) continue;
    packets_[sender.outgoing.head].arrival = time.now + links_.transit_time(sender.link, data_retransmit);
    schedule(time, end);
  }
}

std::vector<std::uint32_t> Network::ends_on(NodeId node) {
  std::vector<std::uint32_t> ends;
  for (std::uint32_t end = 0; end < ends_.size(); ++end) {
    if (ends_[end].serial != 0 && ends_[end].node == node) ends.push_back(end);
  }
  return ends;
}

std::vector<InFlight> Network::in_flight(NodeId to) const {
  std::vector<InFlight> found;
  const auto add = [&](NodeId from, const Queue& queue) {
    for (std::uint32_t packet = queue.head; packet != nil; packet = packets_[packet].next) {
      const Packet& sent = packets_[packet];
      if (sent.segment == Segment::data) found.push_back({from, sent.cause, sent.message.view()});
    }
  };
  for (const End& sender : ends_) {
    if (sender.serial == 0 || sender.peer != to) continue;
    add(sender.node, sender.outgoing);
    add(sender.node, sender.early);
  }
  return found;
}

void Network::kill(Timeline& time, NodeId node) {
  hosts_[index(node)].ports = 0;
  hosts_[index(node)].busy_until = time.now;
  for (const std::uint32_t end : ends_on(node)) {
    if (ends_[end].serial == 0) continue;
    shut(time, end, CloseReason::reset);
    forget(id_of(end));
  }
}

void Network::power_off(Timeline& time, NodeId node) {
  Host& host = hosts_[index(node)];
  hosts_off_ += std::exchange(host.off, true) ? 0 : 1;
  assess_trouble();
  host.ports = 0;
  host.busy_until = time.now;
  for (const std::uint32_t end : ends_on(node)) {
    if (ends_[end].serial == 0) continue;
    End& local = ends_[end];
    if (end % 2 == 0 && !ends_[end].established) shut(time, end, CloseReason::reset);
    // What is on the wire flies on. What waited in the host's buffers is gone.
    if (local.outgoing.head != nil && local.ticket == 0) {
      discard(time, end, local.outgoing);
      local.peer_knows = false;
      // A peer whose SYN got no answer sends it again.
      if (!ends_[end].established && ends_[other(end)].live) {
        signal(time, other(end), Segment::syn, time.current);
      }
    }
    local.live = false;
    forget(id_of(end));
  }
}

void Network::power_on(Timeline& time, NodeId node) {
  hosts_off_ -= std::exchange(hosts_[index(node)].off, false) ? 1 : 0;
  assess_trouble();
  resume_stalled(time);
}

std::vector<Arrival> Network::reset_connections(Timeline& time, NodeId node) {
  std::vector<Arrival> resets;
  for (const std::uint32_t end : ends_on(node)) {
    if (!ends_[end].live) continue;
    shut(time, end, CloseReason::reset);
    if (!ends_[end].known) continue;
    resets.push_back({.kind = RecordKind::closed,
                      .reason = CloseReason::reset,
                      .node = node,
                      .peer = ends_[end].peer,
                      .connection = id_of(end),
                      .cause = time.current});
  }
  return resets;
}

void Network::add(EffectId effect, Cut cut, std::optional<Distribution> delay) {
  links_.add(effect, std::move(cut), std::move(delay));
  assess_trouble();
}

void Network::delay_sent(Timeline& time, EffectId effect, EventId since) {
  for (std::uint32_t end = 0; end < ends_.size(); ++end) {
    const End& sender = ends_[end];
    for (std::uint32_t slot = sender.outgoing.head; slot != nil; slot = packets_[slot].next) {
      if (packets_[slot].cause <= since) continue;
      const Duration delay = links_.delay_by(effect, sender.link);
      packets_[slot].arrival += delay;
      if (delay > 0s && slot == sender.outgoing.head && sender.ticket != 0) schedule(time, end);
    }
  }
}

void Network::remove(Timeline& time, EffectId effect) {
  links_.remove(effect);
  assess_trouble();
  resume_stalled(time);
}

}  // namespace locksim::sim
