#pragma once

#include "protocols/postgres/config.hpp"
#include "protocols/postgres/messages.hpp"

namespace locksim::postgres {

// The connecting end of a session. As libpq does with a list of hosts and target_session_attrs=read-write, it
// tries the hosts from the first on, and takes the first that accepts writes.
class Connection {
 public:
  struct Options {
    std::size_t first_host = 0, hosts = 1;
    Patience patience;
    Duration login_timeout{};  // For each host.
  };
  enum class Event : std::uint8_t {
    none,
    ready,
    unreachable,  // No host has let it in.
    broken,       // It was ready.
  };
  // Its owner takes this timer for the end of the connection.
  struct Timeout {
    static constexpr std::string_view kind = "ConnectionTimeout";
    ConnectionId connection = ConnectionId::none;
  };

  explicit Connection(const Options& options) : options_(options) {}

  void open(Context& context) { dial(context, 0); }
  void close(Context& context);
  // With a `timeout`, the connection breaks if the Result takes longer.
  void send(Context& context, sim::Payload message, Duration timeout = {});

  void on_connected(Context& context) const { options_.patience.apply(context, id_); }
  Event on_message(Context& context, sim::View message);

  Event on_closed(Context& context);

  ConnectionId id() const { return id_; }
  bool closed() const { return id_ == ConnectionId::none; }
  bool ready() const { return ready_; }
  NodeId host() const { return sim::node_id(options_.first_host + host_); }

 private:
  void dial(Context& context, std::size_t host);

  Options options_;
  ConnectionId id_ = ConnectionId::none;
  std::size_t host_ = 0;
  bool ready_ = false;
  sim::TimerId timer_ = sim::TimerId::none;
};

}  // namespace locksim::postgres
