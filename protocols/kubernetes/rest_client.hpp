#pragma once

#include <optional>
#include <vector>

#include "protocols/kubernetes/config.hpp"
#include "protocols/kubernetes/messages.hpp"
#include "sim/process.hpp"

namespace locksim::kubernetes {

// A controller's one HTTP/2 connection. A load balancer gives it to any API server that takes it. A request
// that times out leaves the connection in use: only a ping that goes unanswered ends a silent one.
class RestClient {
 public:
  // How a request has ended, by an answer or without one.
  struct Finished {
    LockId lock{};
    Reply reply;
  };

  RestClient(const Config& config, Duration timeout, std::optional<NodeId> via);
  void start(sim::Context& context);

  // Fills in the request's id and timeout.
  template <class Request>
  CallId call(sim::Context& context, Request request) {
    request.call = static_cast<CallId>(++calls_made_);
    request.timeout = timeout_;
    begin(context, {request.call, request.lock, request});
    return request.call;
  }
  // Nothing more is heard of it. One that was sent may still take effect.
  void cancel(sim::Context& context, CallId call);
  // Dropped if there is no connection.
  void post(sim::Context& context, sim::Payload message) const;

  void on_message(sim::Context& context, sim::ConnectionId connection, NodeId from, sim::View message);
  // Says whether the timer was one of its own.
  bool on_timer(sim::Context& context, sim::View tag);
  void on_closed(sim::Context& context, sim::ConnectionId connection);

  // For the caller to take.
  std::vector<Finished>& finished() { return finished_; }
  std::optional<NodeId> server() const;

 private:
  struct Open {
    enum class State : std::uint8_t { unsent, sent, to_be_repeated };
    CallId call{};
    LockId lock{};
    sim::Payload request;
    State state = State::unsent;
    sim::TimerId timer{};
  };
  struct Dial {
    sim::ConnectionId connection{};
    std::size_t api_server = 0;
    std::size_t refusals = 0;
    sim::TimerId timer{};
  };

  void begin(sim::Context& context, Open open);
  void dispatch(sim::Context& context, Open& open);
  void finish(sim::Context& context, const Reply& reply);
  void dial(sim::Context& context, std::size_t api_server, std::size_t refusals = 0);
  std::optional<Dial> end_dial(sim::Context& context, sim::ConnectionId connection);
  void adopt(sim::Context& context, sim::ConnectionId connection, NodeId server);
  void check_health(sim::Context& context);
  void drop(sim::Context& context);

  Config config_;
  Duration timeout_;
  std::optional<NodeId> via_;
  std::uint64_t calls_made_ = 0;
  std::vector<Open> open_;
  std::vector<Finished> finished_;
  std::vector<Dial> dials_;
  sim::ConnectionId connection_ = sim::ConnectionId::none;
  NodeId server_ = NodeId::none;
  MonotonicTime heard_;
  bool pinged_ = false;
  sim::TimerId health_timer_{};
};

}  // namespace locksim::kubernetes
