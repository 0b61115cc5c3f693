#pragma once

#include <map>
#include <optional>
#include <vector>

#include "protocols/zookeeper/config.hpp"
#include "protocols/zookeeper/kazoo_retry.hpp"
#include "protocols/zookeeper/messages.hpp"
#include "sim/process.hpp"

namespace locksim::zookeeper {

// A session and the connection that carries it: Java's ClientCnxn, or kazoo's ConnectionHandler.
// It pings, moves from host to host and restores watches. It never repeats a request.
class Handle {
 public:
  enum class Event : std::uint8_t {
    none,
    heard,  // Any message on an open session.
    connected,
    disconnected,  // Also after each failed try to connect. Unanswered requests will stay so.
    expired,
  };

  Handle(const Config& config, Duration timeout, bool times_answers = false)
      : config_(&config), timeout_(config.negotiate(timeout)), times_answers_(times_answers) {}

  // Asks for a new session, and leaves any old one to expire.
  void open(sim::Context& context, std::optional<NodeId> first_host = std::nullopt);
  // Ends the session if it has a connection, and otherwise leaves it to expire.
  void close(sim::Context& context);
  // Only while connected.
  Xid submit(sim::Context& context, Op op, const Path& path, std::int32_t value = 0);

  void on_connected(sim::Context& context, ConnectionId connection);
  Event on_message(sim::Context& context, ConnectionId connection, sim::View message);
  Event on_closed(sim::Context& context, ConnectionId connection);
  Event on_timer(sim::Context& context, sim::View tag);

  // As far as its user has been told.
  bool connected() const { return phase_ == Phase::connected || phase_ == Phase::dropping; }
  bool closed() const { return phase_ == Phase::closed; }
  SessionId session() const { return session_; }
  Duration timeout() const { return timeout_; }
  NodeId server() const { return hosts_[host_]; }
  MonotonicTime deadline() const { return last_heard_ + timeout_; }
  // With `times_answers`: when the latest request to be answered was sent.
  MonotonicTime last_answered() const { return last_answered_; }
  // Whose node it watches under the lock; of several, the last in the queue.
  std::optional<NodeId> watched(LockId lock) const;
  void describe(Fields& out) const;

 private:
  enum class Phase : std::uint8_t {
    sleeping,
    connecting,
    connected,
    dropping,  // The socket of a connected session has failed, and the client is cleaning up.
    failing,   // The same after a try to connect.
    closed,
  };

  bool is_kazoo() const { return config_->library == Library::kazoo; }
  void connect(sim::Context& context);
  Event on_response(sim::Context& context, const ConnectResponse& response);
  Event fail(sim::Context& context);
  bool silent_too_long(const sim::Context& context) const;
  Event expire(sim::Context& context);
  void try_next_host(sim::Context& context);
  Duration java_pause(sim::Context& context);
  Duration kazoo_pause(sim::Context& context);
  Event on_idle(sim::Context& context);
  void keep_alive(sim::Context& context);
  void send(sim::Context& context, const Request& request);
  void wake_at(sim::Context& context, MonotonicTime due);

  const Config* config_;
  Duration timeout_;
  bool times_answers_;
  Phase phase_ = Phase::sleeping;
  std::vector<NodeId> hosts_;
  std::size_t host_ = 0;
  std::size_t last_good_host_ = 0;
  bool first_connect_ = true;  // No socket of this handle has opened yet.
  bool expiring_ = false;      // It reports the session expired when it has cleaned up.
  KazooRetry retry_;
  ConnectionId connection_ = ConnectionId::none;

  SessionId session_ = 0;
  Xid last_xid_ = 0;
  Zxid last_zxid_seen_ = 0;
  std::map<Path, NodeId> watches_;  // With the client that each node names.

  MonotonicTime last_sent_;
  MonotonicTime last_heard_;
  MonotonicTime last_opened_;
  MonotonicTime last_answered_;
  std::vector<MonotonicTime> unanswered_;  // A server answers in the order of sending.
  bool ping_outstanding_ = false;
  // The timer may be set for earlier than it is due: traffic moves only `due_`.
  MonotonicTime due_;
  MonotonicTime timer_due_;
  sim::TimerId timer_ = sim::TimerId::none;
};

}  // namespace locksim::zookeeper
