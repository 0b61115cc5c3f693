#pragma once

#include <algorithm>
#include <optional>

#include "protocols/policy.hpp"
#include "protocols/redlock/commands.hpp"
#include "protocols/redlock/constants.hpp"
#include "sim/distribution.hpp"

namespace locksim::redlock {

// The choices in which Redlock's libraries differ. The defaults are the official algorithm.
struct Recipe {
  enum class Clock : std::uint8_t { monotonic, wall };
  // When a failed attempt deletes the keys that it may have set.
  enum class Undo : std::uint8_t { every_attempt, last_attempt, unless_refused };
  using Unlock = protocols::Policy::Unlock;

  int servers = 0;
  int quorum = 0;

  bool sequential = false;
  bool stop_at_quorum = false;
  // The share of the TTL after which an attempt asks and waits no further; 0 for no limit.
  double budget = 0;
  // The time that a server gets to accept a connection, and then to reply; 0 for no limit.
  Duration node_timeout = 50ms;
  // The share of the TTL after which the commands of an attempt, or of its clean-up, stop waiting for a
  // connection and are not sent again; 0 for no limit. It does not cut short the wait for a reply.
  double node_timeout_factor = 0;

  Clock clock = Clock::monotonic;
  bool validity_check = true;
  double drift_factor = 0.01;
  // For Redis's millisecond precision, and as a least drift for short TTLs.
  Duration drift_margin = 2ms;
  std::optional<Duration> longest_validity;
  // A grant or an extension counts only if this many replicas have it.
  Wait wait;

  sim::Distribution retry;
  // After this many attempts the library's call fails and the application calls again; 0 for no limit.
  int attempts_per_call = 0;
  bool calls_again = true;
  bool reuse_value = false;             // Within one call.
  bool validity_from_the_call = false;  // Rather than from the attempt that won.
  Undo undo = Undo::every_attempt;

  bool checked_release = true;
  bool extend = false;
  std::optional<Duration> extend_every;
  bool extend_after_error = true;
  bool recreate_on_extend = false;
  std::optional<std::int64_t> max_extensions;

  // How often the driver sends a command again after a timeout, a broken connection or READONLY.
  int resends = 0;
  bool validity_from_the_resend = false;  // That won, rather than from the first try. For one server only.
  // A release that no quorum confirms is tried again as an acquire is, up to `attempts_per_call` times.
  bool retries_release = false;
  Unlock unlock = Unlock::library;

  // With one client's own choices in place of the library's.
  Recipe following(const protocols::Policy& policy) const {
    Recipe own = *this;
    own.extend = extend && policy.renew;
    own.extend_every = policy.renew_every;
    own.extend_after_error = policy.renew_after_error.value_or(extend_after_error);
    own.longest_validity = policy.give_up_after;
    own.unlock = policy.unlock;
    own.checked_release = checked_release || policy.unlock == Unlock::guarded;
    own.calls_again = !policy.retries;
    if (policy.retries) own.attempts_per_call = static_cast<int>(*policy.retries) + 1;
    return own;
  }

  static Duration share(Duration ttl, double factor) {
    return whole_milliseconds(std::chrono::round<Duration>(ttl * factor));
  }
  Duration drift(Duration ttl) const { return share(ttl, drift_factor) + drift_margin; }
  Duration validity(Duration ttl) const { return std::min(ttl - drift(ttl), longest_validity.value_or(ttl)); }
  Duration extension_period(Duration ttl) const { return extend_every.value_or(ttl / 3); }
  std::optional<Duration> timeout(Duration /*ttl*/) const {
    return node_timeout == 0s ? std::nullopt : std::optional(node_timeout);
  }
};

}  // namespace locksim::redlock
