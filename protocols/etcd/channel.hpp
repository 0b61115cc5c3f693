#pragma once

#include <vector>

#include "protocols/etcd/config.hpp"
#include "protocols/etcd/messages.hpp"
#include "sim/process.hpp"

namespace locksim::etcd {

// A client's gRPC channel: a connection to each endpoint, and calls that take turns among those that are
// ready. A call waits while none is. It has no deadline, so one that goes to a silent server hangs until that
// server answers or the connection breaks.
class Channel {
 public:
  // What an event did to the channel.
  struct Effect {
    bool known = false;
    NodeId lost = NodeId::none;  // The connection to this server has broken, or could not be made.
    std::vector<CallId> failed;
  };

  Channel(const Config& config, std::optional<NodeId> via);
  void start(sim::Context& context);

  // Fills in the request's id, and sends it after `delay`.
  template <class Request>
  CallId call(sim::Context& context, Request request, Duration delay = 0s) {
    request.call = static_cast<CallId>(++calls_made_);
    begin(context, request.call, request, delay);
    return request.call;
  }
  bool was_sent(CallId id) const;
  // Forgets the call, whether it was answered or is no longer wanted. Says whether it was still open.
  bool finish(CallId id);
  // As finish, and takes the watcher off its server.
  void cancel_watch(sim::Context& context, CallId id, KeyName key);

  bool any_ready() const { return ready_ > 0; }
  // Every endpoint has failed since it was last ready.
  bool all_failed() const;
  bool connecting_to(NodeId server) const;
  // The next server in turn; if `preferred` is ready, the turn is its. None if no server is ready.
  NodeId pick(NodeId preferred = NodeId::none);
  void send(sim::Context& context, NodeId server, sim::Payload message);
  // Streams count as calls in deciding whether an idle connection is probed.
  void set_stream(sim::Context& context, NodeId server);

  // Says whether the message came on one of its connections.
  bool on_message(sim::Context& context, sim::ConnectionId connection, NodeId from, sim::View message);
  Effect on_timer(sim::Context& context, sim::View tag);
  Effect on_closed(sim::Context& context, sim::ConnectionId connection);

 private:
  struct Endpoint {
    enum class State : std::uint8_t { unused, connecting, ready, backing_off };
    State state = State::unused;
    sim::ConnectionId connection{};
    sim::TimerId timer{};
    int failures = 0;
    MonotonicTime heard;
    bool pinged = false;
  };
  struct Call {
    CallId id{};
    sim::Payload request;
    NodeId server = NodeId::none;
    bool delayed = false;
  };

  void begin(sim::Context& context, CallId id, sim::Payload request, Duration delay);
  void dispatch(sim::Context& context, Call& call);
  void dial(sim::Context& context, NodeId server);
  Effect drop(sim::Context& context, NodeId server);
  Effect probe(sim::Context& context, NodeId server);
  void probe_later(sim::Context& context, NodeId server);

  Config config_;
  std::optional<NodeId> via_;
  std::vector<Endpoint> endpoints_;
  std::size_t ready_ = 0;
  std::vector<NodeId> order_;  // Of the turns. gRPC takes it from a map, so it is random.
  std::size_t turn_ = 0;
  std::vector<Call> calls_;
  std::uint64_t calls_made_ = 0;
  NodeId stream_server_ = NodeId::none;
};

}  // namespace locksim::etcd
