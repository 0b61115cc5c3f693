#include "protocols/zookeeper/session_tracker.hpp"

#include "protocols/shown_rows.hpp"

namespace locksim::zookeeper {

void SessionTracker::track(sim::Context& context, SessionId id, NodeId client, Duration timeout,
                           facts::LeaseRenewed::Why why) {
  renew(context, id, sessions_[id] = {client, timeout, {}, std::nullopt}, why);
}

SessionTracker::Session* SessionTracker::touch(sim::Context& context, SessionId id) {
  Session* session = find(id);
  if (session != nullptr) renew(context, id, *session, facts::LeaseRenewed::Why::renewed);
  return session;
}

SessionTracker::Session* SessionTracker::find(SessionId id) {
  const auto found = sessions_.find(id);
  return found == sessions_.end() ? nullptr : &found->second;
}

std::vector<SessionTracker::Expired> SessionTracker::expire(MonotonicTime now) {
  std::vector<Expired> expired;
  for (; !buckets_.empty() && buckets_.begin()->first <= now; buckets_.erase(buckets_.begin())) {
    for (const SessionId id : buckets_.begin()->second) {
      const Session* session = find(id);
      if (session == nullptr || session->deadline > now) continue;
      expired.push_back({id, session->client});
      sessions_.erase(id);
    }
  }
  return expired;
}

void SessionTracker::describe(Fields& out) const {
  std::size_t count = 0;
  for (const auto& [id, session] : sessions_) {
    if (++count > shown_rows) break;
    Fields& row = out.row("sessions");
    row.add("session", zab::hex(id)).add("client", session.client);
    row.add("timeout", session.timeout).add("deadline", session.deadline);
  }
  count_the_rest(out, "sessions", sessions_.size());
}

void SessionTracker::renew(sim::Context& context, SessionId id, Session& session,
                           facts::LeaseRenewed::Why why) {
  context.emit(facts::LeaseRenewed{"session", session.client, why, id, session.timeout});
  const MonotonicTime deadline = next_tick(context.monotonic() + session.timeout);
  if (deadline == session.deadline) return;
  session.deadline = deadline;
  buckets_[deadline].push_back(id);
}

}  // namespace locksim::zookeeper
