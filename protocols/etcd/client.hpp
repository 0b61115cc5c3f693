#pragma once

#include <variant>
#include <vector>

#include "protocols/etcd/session.hpp"
#include "protocols/protocol.hpp"

namespace locksim::etcd {

// Go's clientv3 with concurrency.Mutex, and around it what an application must add: it calls Lock and Unlock
// again when they fail, and makes a new session when Done has closed. The Policy changes that application.
// The recipe is in mutex.cpp.
class Client final : public sim::Copyable<Client, protocols::LockClient> {
 public:
  Client(const Config& config, const protocols::ClientOptions& options);

  void acquire(sim::Context& context, const protocols::Request& request) override;
  void abandon(sim::Context& context, LockId lock, bool clean_up) override;
  bool time_out(sim::Context& context, LockId lock, bool clean_up) override;
  void release(sim::Context& context, LockId lock, Mode mode) override;
  bool holds(const sim::Context& context, LockId lock, Mode mode) const override;
  void store_count(sim::Context& context, LockId lock, Mode mode, int count) override;
  void background_write(sim::Context& context) override;
  void shut_down(sim::Context& context) override;

  void on_start(sim::Context& context) override;
  void on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                  sim::View message) override;
  void on_timer(sim::Context& context, sim::View tag) override;
  void on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason reason) override;
  void describe(Fields& out) const override;

 private:
  using Kind = protocols::Outcome::Kind;
  using Unlock = protocols::Policy::Unlock;

  // The steps of Lock.
  struct Preparing {
    static constexpr std::string_view name = "waits for a session, or for its last Unlock";
  };
  struct Enqueuing {
    static constexpr std::string_view name = "creates its key";
  };
  struct Looking {
    static constexpr std::string_view name = "reads the key before its own";
  };
  struct Watching {
    static constexpr std::string_view name = "watches the key before its own";
    WatchCreate watch;
    NodeId owner = NodeId::none;
  };
  struct Confirming {
    static constexpr std::string_view name = "reads its own key";
  };
  struct Withdrawing {
    static constexpr std::string_view name = "deletes its key, and will give up";
  };
  struct Attempt {
    protocols::Request request;
    std::variant<Preparing, Enqueuing, Looking, Watching, Confirming, Withdrawing> step;
    CallId call{};
    KeyName key;
    Revision created = 0;
    bool key_may_exist = false;
    bool downgrade = false;  // The key is that of a write lock that it holds.
    MonotonicTime deadline;  // The last that its session had, once Done has closed.
  };
  struct Held {
    KeyName key;
    Mode mode = Mode::write;
    Revision created = 0;
  };
  // A write to a key of its own, repeated until it succeeds or the session ends; or the revoke of a session
  // that it has closed, repeated for one TTL.
  struct BackgroundCall {
    enum class Task : std::uint8_t { unlock, downgrade, store_count, revoke };
    Task task = Task::unlock;
    Held held;
    int count = 0;
    bool owes_outcome = false;
    bool behind_txn = false;  // `call` is an abandoned Txn, which the delete must not overtake.
    CallId call{};
    bool detached = false;  // An unlock that is repeated while the application goes on to its next Lock.
    sim::TimerId timeout{};
  };
  struct CloseTimeout {
    static constexpr std::string_view kind = "CloseTimeout";
    LeaseId lease = 0;
  };

  // client.cpp
  void request_lease(sim::Context& context, Duration delay);
  void on_session(sim::Context& context, Session::Event event);
  void end_session(sim::Context& context);
  void on_channel(sim::Context& context, const Channel::Effect& effect);
  void on_response(sim::Context& context, const Response& response);
  void report_unavailable();
  static Duration backoff(sim::Context& context);
  const Held* find_held(LockId lock, Mode mode) const;

  // background_calls.cpp
  bool close_unused_session(sim::Context& context, const Held* released = nullptr);
  void abandon_close(LeaseId lease);
  void add_background_call(sim::Context& context, BackgroundCall pending);
  void send_background_call(sim::Context& context, BackgroundCall& pending, Duration delay);
  void on_background_call_response(sim::Context& context, std::size_t index, const Response& response);
  void report_background_call(BackgroundCall& pending, bool succeeded);

  // mutex.cpp
  void enqueue(sim::Context& context, Duration delay);
  void look(sim::Context& context, Duration delay);
  void watch(sim::Context& context, const Watching& step);
  void confirm(sim::Context& context, Duration delay);
  void on_step(sim::Context& context, const Enqueuing& step, const Response& response);
  void on_step(sim::Context& context, const Looking& step, const Response& response);
  void on_step(sim::Context& context, const Watching& step, const Response& response);
  void on_step(sim::Context& context, const Confirming& step, const Response& response);
  void on_attempt_response(sim::Context& context, const Response& response);
  void withdraw(sim::Context& context, bool clean_up);
  bool may_retry(sim::Context& context);
  void succeed();

  Version version_;
  Duration ttl_, granted_ttl_;
  protocols::Policy policy_;
  Channel channel_;
  Session session_;
  CallId grant_call_{};
  MonotonicTime grant_asked_;
  bool ready_ = false;
  bool hears_nothing_ = false;  // Since its session ran out.
  std::optional<Attempt> attempt_;
  std::int64_t failures_ = 0;  // Of this acquire.
  bool left_behind_ = false;   // The last acquire ended without cleaning up, so its session stays open.
  std::vector<Held> held_;
  std::vector<BackgroundCall> background_calls_;
};

// Before the application calls Lock or Unlock again. The library retries neither, since they may have taken
// effect.
inline constexpr Duration application_retry_pause = 100ms;

}  // namespace locksim::etcd
