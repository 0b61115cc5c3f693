#pragma once

#include <algorithm>

#include "protocols/zab/types.hpp"
#include "sim/distribution.hpp"

namespace locksim::zookeeper {

inline constexpr sim::Port client_port = 0;

// The server's constants.
inline constexpr int min_session_ticks = 2;
inline constexpr int max_session_ticks = 20;
inline constexpr Duration container_check_interval = 60s;

// The Java client's, which Curator wraps.
inline constexpr Duration socket_cleanup_sleep = 100ms;
inline constexpr Duration max_reconnect_sleep = 1s;
inline constexpr Duration spin_delay = 1s;
inline constexpr Duration early_ping_margin = 1s;
inline constexpr Duration max_send_ping_interval = 10s;

// Curator's. A call waits this long for a connection before its first try.
inline constexpr Duration curator_connection_timeout = 15s;

// kazoo's.
inline constexpr Duration kazoo_max_ping_jitter = 400ms;
inline constexpr Duration kazoo_retry_delay = 100ms;
inline constexpr Duration kazoo_max_retry_delay = 1h;        // KazooClient's, between tries to connect.
inline constexpr Duration kazoo_max_lock_retry_delay = 60s;  // Lock's, between tries to acquire.
inline constexpr int kazoo_retry_jitter_percent = 40;

// Each is in the order of its setting's choices.
enum class Library : std::uint8_t { curator, java, kazoo };
enum class LossOn : std::uint8_t { suspended, lost };
enum class RecipeKind : std::uint8_t { queue, herd, latch };
enum class ReaderWatches : std::uint8_t { nearest, earliest, last };
enum class Downgrade : std::uint8_t { in_place, requeue };
enum class Parent : std::uint8_t { persistent, container };
enum class TokenKind : std::uint8_t { czxid, sequence };

struct Config {
  zab::Config ensemble;  // But for `self`.
  Duration min_session_timeout{};
  Duration max_session_timeout{};

  Library library{};
  LossOn loss_on{};
  RecipeKind recipe{};
  ReaderWatches reader_watches{};
  Downgrade downgrade{};
  Parent parent{};
  TokenKind token{};
  bool protected_create = false;
  bool sync_before_list = false;
  bool check_own_node = false;
  bool check_owner = false;

  sim::Distribution leave_time{};
  sim::Distribution vote_time{};
  sim::Distribution lead_time{};

  bool self_expiry = false;
  int expiration_percent = 100;
  std::int32_t first_sequence = 0;

  // The wire carries whole milliseconds.
  Duration negotiate(Duration asked) const {
    const Duration clamped = std::clamp(asked, min_session_timeout, max_session_timeout);
    return std::chrono::floor<std::chrono::milliseconds>(clamped);
  }
};

}  // namespace locksim::zookeeper
