#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/ids.hpp"
#include "sim/time.hpp"

namespace locksim::kubernetes {

inline constexpr sim::Port api_port = 0;

// The constants of client-go 0.32 and kube-apiserver. A comment gives the name in the source.
inline constexpr Duration tls_handshake_timeout = 10s;   // TLSHandshakeTimeout
inline constexpr Duration read_idle_timeout = 30s;       // ReadIdleTimeout
inline constexpr Duration ping_timeout = 15s;            // PingTimeout
inline constexpr Duration get_retry_after = 1s;          // retryAfterResponse
inline constexpr Duration etcd_keepalive_time = 30s;     // keepaliveTime
inline constexpr Duration etcd_keepalive_timeout = 10s;  // keepaliveTimeout
// JitterFactor
constexpr Duration most_jitter(Duration period) { return period + period / 5; }

enum class Release : std::uint8_t { when_done, on_cancel, never };
enum class Exit : std::uint8_t { after_work, at_once, never };
enum class Version : std::uint8_t { v0_32, v0_34 };

struct Timing {
  // How long a leader that runs goes on after its last renewal.
  Duration patience() const { return retry_period + renew_deadline; }

  std::chrono::seconds lease_duration{};
  Duration renew_deadline{};
  Duration retry_period{};
  Duration request_timeout{};
};

// What all the controllers share.
struct Config {
  std::size_t first_api_server = 0;
  std::size_t api_servers = 0;
  Release release = Release::when_done;
  Exit exit = Exit::after_work;
  Version version = Version::v0_32;
  Duration restart_delay{};
};

}  // namespace locksim::kubernetes
