#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "protocols/redis/redisson/pool.hpp"
#include "protocols/redis/redisson/scan.hpp"
#include "protocols/redis/scripts.hpp"

namespace locksim::redis::redisson {

// RedisExecutor, and CommandAsyncService.syncedEval. It takes a script to the primary, and to its replicas.
//
//   1. Unless there is a single server, learn from INFO how many replicas are connected.
//   2. Send the script, with a WAIT for that many.
//   3. With no connection, or on READONLY or NOREPLICAS, try again after a delay, up to retryAttempts times.
//      Do so after a timeout too, if the script may be repeated. Nothing cancels the earlier try.
//   4. If the primary had replicas and none has acknowledged, report that.
class Executor {
 public:
  using CallId = std::uint32_t;  // Never 0.
  using Script = std::variant<TryLock, Unlock, Renew, DropLatch>;

  struct Result {
    // After the last two the script may or may not have run.
    enum class Kind : std::uint8_t { done, refused, not_synced, error };
    CallId call = 0;
    Kind kind = Kind::done;
    redlock::Reply reply;
    MonotonicTime began;
    const char* error = "";
  };

  explicit Executor(const std::shared_ptr<const Config>& config)
      : config_(config), scan_(config), pool_(config->reuses_latest_connection) {}

  // Every call gets one result, and never from within this function.
  CallId execute(sim::Context& context, const Script& script, bool may_repeat);
  // The caller takes them from here after passing on an event.
  std::vector<Result>& results() { return results_; }
  Pool& pool() { return pool_; }
  // For the application's other traffic, whose outcome nobody waits for.
  void write_other(sim::Context& context);

  void on_start(sim::Context& context);
  void on_message(sim::Context& context, sim::ConnectionId connection, sim::View message);
  void on_timer(sim::Context& context, sim::View tag);
  void on_connected(sim::Context& context, sim::ConnectionId connection);
  void on_closed(sim::Context& context, sim::ConnectionId connection);
  void describe(sim::Fields& out) const;

 private:
  struct Call {
    enum class State : std::uint8_t { unwritten, written, backing_off };
    CallId id = 0;
    Script script;
    bool may_repeat = false;
    MonotonicTime began;
    std::optional<int> replicas;  // To wait for. It is asking INFO while this is absent.
    State state = State::unwritten;
    std::int64_t attempt = 0;
    Duration delay{};  // After this attempt.
    Pool::Ticket ticket = 0;
    sim::TimerId timer = sim::TimerId::none;
  };

  void follow_scan(sim::Context& context);
  void begin_attempt(sim::Context& context, Call& call);
  bool write(sim::Context& context, Call& call);
  void on_reply(sim::Context& context, Call& call, const redlock::Reply& reply);
  void on_timeout(sim::Context& context, Call& call);
  void retry_or_fail(sim::Context& context, Call& call, bool allowed, const char* error);
  void finish(sim::Context& context, Call& call, Result result);
  static void set_timer(sim::Context& context, Call& call, Duration delay);

  std::shared_ptr<const Config> config_;
  Scan scan_;
  Pool pool_;
  // It is forgotten when a WAIT counts another number. With 0 no WAIT is sent, so that is kept for good.
  std::optional<int> connected_replicas_;
  std::vector<Call> calls_;
  std::vector<Result> results_;
  std::uint32_t serial_ = 0;  // Of calls and tickets.
};

}  // namespace locksim::redis::redisson
