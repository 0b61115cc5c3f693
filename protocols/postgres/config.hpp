#pragma once

#include <memory>

#include "sim/distribution.hpp"
#include "sim/process.hpp"

namespace locksim::postgres {

inline constexpr sim::Port sql_port = 0;
inline constexpr sim::Port replication_port = 1;

// In the order of postgres.lock's choices.
enum class Style : std::uint8_t { session, transaction, row, lease };

// When one end of a connection gives its peer up.
struct Patience {
  sim::KeepAlive keep_alive;
  Duration user_timeout{};

  void apply(sim::Context& context, sim::ConnectionId connection) const {
    context.set_keep_alive(connection, keep_alive);
    context.set_user_timeout(connection, user_timeout);
  }
};

// A timeout of 0 is off.
struct Config {
  Style style = Style::session;
  bool keeps_resource = false;

  Patience server_patience;
  Duration idle_session_timeout{}, idle_in_transaction_timeout{}, transaction_timeout{};
  Duration lock_timeout{}, deadlock_timeout{}, connection_check{};

  std::size_t servers = 1;
  bool synchronous = false;
  Duration failover_after{};

  bool pooled = false;
  Patience pooler_patience;
  std::size_t pool_size = 0;
  Duration server_lifetime{}, server_idle_timeout{};

  Patience client_patience;
  bool watch = false;
  Duration heartbeat{}, timeout{};
  sim::Distribution retry;

  bool locks_in_transaction() const { return style == Style::transaction || style == Style::row; }
};

using SharedConfig = std::shared_ptr<const Config>;

}  // namespace locksim::postgres
