#pragma once

#include <deque>
#include <map>
#include <vector>

#include "protocols/operations.hpp"
#include "protocols/postgres/connection.hpp"

namespace locksim::postgres {

// PgBouncer with pool_mode = transaction. A client has a server connection for one transaction, or for one
// statement outside of one. Nothing resets the connection afterwards, so its session locks stay with it.
class Pooler : public sim::Copyable<Pooler> {
 public:
  explicit Pooler(SharedConfig config) : config_(std::move(config)) {}

  void on_start(Context& context) override;
  void on_accepted(Context& context, ConnectionId connection, NodeId from, sim::Port port) override;
  void on_connected(Context& context, ConnectionId connection) override;
  void on_message(Context& context, ConnectionId connection, NodeId from, sim::View message) override;
  void on_closed(Context& context, ConnectionId connection, sim::CloseReason reason) override;
  void on_timer(Context& context, sim::View tag) override;
  void on_signal(Context& context, sim::View signal) override { protocols::defer_order(context, signal); }
  void describe(Fields& out) const override;

 private:
  struct Pooled {
    Connection connection;
    MonotonicTime opened, last_used;
    LeaseId backend = 0;
    ConnectionId client = ConnectionId::none;  // None while it is idle.
  };
  struct Waiter {
    ConnectionId client = ConnectionId::none;
    sim::Payload statement;
    MonotonicTime since;
  };

  void from_client(Context& context, ConnectionId client, sim::View message);
  void from_server(Context& context, Pooled& server, sim::View message);
  void lose_server(Context& context, Pooled& server);
  void drop_client(Context& context, ConnectionId client);
  void drop_server(Context& context, Pooled& server);
  bool retire(Context& context, Pooled& server);
  void serve_waiters(Context& context);
  void launch(Context& context);
  void tidy(Context& context);
  Pooled* server_of(ConnectionId connection);

  SharedConfig config_;
  std::vector<Pooled> pool_;                    // Of the idle ones, the last is used first.
  std::map<ConnectionId, ConnectionId> links_;  // From a client to its server connection.
  std::deque<Waiter> waiters_;
  bool login_failed_ = false;
  std::optional<MonotonicTime> last_retired_;
  MonotonicTime last_launch_;
};

}  // namespace locksim::postgres
