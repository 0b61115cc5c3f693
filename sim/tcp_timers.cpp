// How a host finds that its peer has gone: the user timeout, and keep-alive.

#include <algorithm>
#include <utility>

#include "sim/network.hpp"

namespace locksim::sim {

void Network::set_user_timeout(ConnectionId id, Duration timeout) {
  if (!known(id)) return;
  End& end = ends_[end_number(id)];
  end.user_timeout = timeout;
  end.timed = true;
}

void Network::set_keep_alive(Timeline& time, ConnectionId id, const KeepAlive& keep_alive) {
  LOCKSIM_ASSERT(keep_alive.idle > 0s && keep_alive.interval > 0s && keep_alive.count > 0);
  if (!known(id)) return;
  const std::uint32_t end = end_number(id);
  if (end >= probers_.size()) probers_.resize(end + 1);
  probers_[end] = {.serial = serial(id),
                   .keep_alive = keep_alive,
                   .heard = time.now,
                   .ticket = time.queue.push(time.now + keep_alive.idle, EventQueue::Kind::packet, end)};
  ends_[end].timed = ends_[other(end)].timed = true;
}

// The entry is no packet's. It is one of TCP's timers, or has been cancelled.
[[gnu::noinline]] bool Network::time_out(Timeline& time, EventQueue::Entry entry, Arrival& out) {
  const std::uint32_t end = entry.slot();
  return ends_[end].give_up == entry.ticket ? give_up(time, end, out) : probe(time, entry, out);
}

// A host acknowledges what reaches it, even for a process that is paused.
bool Network::acknowledges(std::uint32_t end) {
  const NodeId sender = ends_[end].node, receiver = ends_[end].peer;
  return !blocked(sender, receiver) && !blocked(receiver, sender);
}

void Network::await_acknowledgement(Timeline& time, std::uint32_t end) {
  End& sender = ends_[end];
  if (!blocked(sender.node, sender.peer)) note_heard(other(end), time.now);
  if (acknowledges(end)) return note_heard(end, time.now);
  if (sender.give_up != 0 || (sender.user_timeout == 0s && prober_of(end) == nullptr)) return;
  const Duration patience = sender.user_timeout > 0s ? sender.user_timeout : retransmissions_end;
  sender.give_up = time.queue.push(time.now + patience, EventQueue::Kind::packet, end);
}

// The peer is not told, and what has not reached it never will.
bool Network::give_up(Timeline& time, std::uint32_t end, Arrival& out) {
  End& sender = ends_[end];
  sender.give_up = 0;
  if (!std::exchange(sender.live, false)) return false;
  if (sender.ticket == 0) discard(time, end, sender.outgoing);
  out = {.kind = RecordKind::closed,
         .reason = prober_of(end) != nullptr ? CloseReason::timed_out : CloseReason::reset,
         .node = sender.node,
         .peer = sender.peer,
         .connection = id_of(end)};
  return true;
}

Network::Prober* Network::prober_of(std::uint32_t end) {
  const std::uint32_t current = ends_[end].serial;
  return end < probers_.size() && current != 0 && probers_[end].serial == current ? &probers_[end] : nullptr;
}

void Network::note_heard(std::uint32_t end, Duration at) {
  if (Prober* prober = prober_of(end)) {
    prober->heard = std::max(prober->heard, at);
    prober->answer = Duration::max();
    prober->unanswered = 0;
  }
}

// The keep-alive timer, by Linux's rules. No process sees a probe, so it is no packet in the queues.
bool Network::probe(Timeline& time, EventQueue::Entry entry, Arrival& out) {
  const std::uint32_t end = entry.slot();
  Prober* prober = prober_of(end);
  const End &local = ends_[end], &peer = ends_[other(end)];
  if (prober == nullptr || prober->ticket != entry.ticket || !local.live) return false;
  const auto again_after = [&](Duration wait) {
    prober->ticket = time.queue.push(time.now + wait, EventQueue::Kind::packet, end);
    return false;
  };
  const KeepAlive& rule = prober->keep_alive;
  if (prober->answer <= time.now) note_heard(end, prober->answer);
  if (local.outgoing.head != nil || local.give_up != 0) return again_after(rule.idle);
  const Duration silence = time.now - prober->heard;
  if (silence < rule.idle) return again_after(rule.idle - silence);

  const bool enough = local.user_timeout > 0s ? silence >= local.user_timeout && prober->unanswered > 0
                                              : prober->unanswered >= rule.count;
  if (enough) {
    // The reset is sent once.
    if (!blocked(local.node, peer.node)) signal(time, end, Segment::close, EventId::none, CloseReason::reset);
    return give_up(time, end, out);
  }
  ++prober->unanswered;
  if (!acknowledges(end)) return again_after(rule.interval);
  if (peer.live) {
    // Neither is sent again if it is lost.
    const Duration there = links_.transit_time(local.link, max_duration);
    const Duration back = links_.transit_time(peer.link, max_duration);
    prober->answer = std::min(prober->answer, time.now + there + back);
  } else if (!peer.peer_knows) {
    signal(time, other(end), Segment::close, EventId::none, CloseReason::reset);
  }
  return again_after(rule.interval);
}

}  // namespace locksim::sim
