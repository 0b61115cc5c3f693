#pragma once

// One PostgreSQL server. server.cpp has the life of its backends, statements.cpp what they execute, and
// replication.cpp its standbys and the failover.

#include <array>
#include <map>
#include <vector>

#include "protocols/operations.hpp"
#include "protocols/postgres/config.hpp"
#include "protocols/postgres/lock_table.hpp"
#include "protocols/postgres/storage.hpp"

namespace locksim::postgres {

class Server : public sim::Copyable<Server> {
 public:
  Server(SharedConfig config, SharedStore empty, NodeId resource);

  void on_start(Context& context) override;
  void on_accepted(Context& context, ConnectionId connection, NodeId from, sim::Port port) override;
  void on_connected(Context& context, ConnectionId connection) override;
  void on_message(Context& context, ConnectionId connection, NodeId from, sim::View message) override;
  void on_closed(Context& context, ConnectionId connection, sim::CloseReason reason) override;
  void on_timer(Context& context, sim::View tag) override;
  void on_synced(Context& context, sim::View tag) override;
  void on_signal(Context& context, sim::View signal) override { protocols::defer_order(context, signal); }
  void describe(Fields& out) const override;

 private:
  using Status = Result::Status;
  using Why = facts::ClaimRemoved::Why;

  enum class Role : std::uint8_t {
    asking,     // It was the primary, and asks the others whether it still is.
    promoting,  // These three wait for the log to be flushed.
    handing_over,
    stopping,
    primary,
    standby,
  };

  enum class Limit : std::uint8_t { idle, transaction, lock, deadlock, connection_check };
  struct Timeout {
    static constexpr std::string_view kind = "BackendTimeout";
    ConnectionId connection = ConnectionId::none;
    Limit limit = Limit::idle;
  };

  // The process that serves one connection.
  struct Backend {
    ConnectionId connection = ConnectionId::none;
    LeaseId id = 0;
    sim::Payload statement;  // Empty while it is idle.
    MonotonicTime began;
    bool waits_for_lock = false;
    bool in_transaction = false;
    // A backend reads its socket only between statements, so it finds this out when the present one ends.
    std::optional<sim::CloseReason> closed;
    std::vector<Change> changes;  // Of its transaction.
    sim::Payload reply;           // The resource's, to go with the Result.
    Token token = 0;
    std::array<sim::TimerId, 5> timers{};  // By Limit.
  };

  // Between servers. Server n owns the timelines n, n + servers, and so on, so no two lead the same one.
  struct Heartbeat {
    static constexpr std::string_view kind = "Keepalive";
    static constexpr Traffic traffic = Traffic::heartbeat;
    std::int64_t timeline = 0;
    bool leads = false;
  };
  struct Position {
    static constexpr std::string_view kind = "StandbyStatus";
    static constexpr Traffic traffic = Traffic::heartbeat;
    std::int64_t newest_timeline = 0;
    std::int64_t timeline = 0, flushed = 0;
    void describe(Fields& out) const { out.add("timeline", timeline).add("flushed", flushed); }
  };
  struct Promote {
    static constexpr std::string_view kind = "Promote";
  };
  struct Tick {
    static constexpr std::string_view kind = "WalSenderTick";
  };
  struct Link {
    ConnectionId connection = ConnectionId::none;
    bool up = false;
    bool answered = false;
  };

  // server.cpp
  void set_limit(Context& context, Backend& backend, Limit limit, Duration after) const;
  void expire(Context& context, Backend& backend, Limit limit);
  void finish(Context& context, Backend& backend, Status status);
  void fail_wait(Context& context, Backend& backend, Status status);
  void terminate(Context& context, Backend& backend, bool timed_out, Why why = Why::lease_ended);
  void close_backends(Context& context);
  void settle(Context& context);
  void obey(Context& context, const protocols::Order& order);

  // statements.cpp
  void execute(Context& context, Backend& backend);
  void execute(Context& context, Backend& backend, const Lock& statement);
  void execute(Context& context, Backend& backend, const Unlock& statement);
  void execute(Context& context, Backend& backend, const Commit& statement);
  void execute(Context& context, Backend& backend, const Ping& statement);
  void execute(Context& context, Backend& backend, const Insert& statement);
  void execute(Context& context, Backend& backend, const TakeLease& statement);
  void execute(Context& context, Backend& backend, const RenewLease& statement);
  void execute(Context& context, Backend& backend, const DropLease& statement);
  void execute(Context& context, Backend& backend, const Access& statement);
  bool waits_for_row(const Backend& backend, LockId lock);
  void commit(Context& context, Backend& backend);
  void committed(Context& context, Backend& backend);
  void apply_log(Context& context);
  void delete_leases(Context& context);

  // replication.cpp
  NodeId owner(std::int64_t timeline) const;
  NodeId decider() const;
  void join_cluster(Context& context);
  void start_calling(Context& context);
  void call_peers(Context& context);
  void handle(Context& context, ConnectionId connection, const Heartbeat& heartbeat);
  void handle(Context& context, ConnectionId connection, const Position& position);
  void handle(Context& context, ConnectionId connection, const Wal& wal);
  void handle(Context& context, ConnectionId connection, const Promote& promote);
  void lose_link(Context& context, ConnectionId connection, sim::CloseReason reason);
  void note_answer(Context& context, Link& link);
  void send_position(Context& context, ConnectionId connection) const;
  void await_primary(Context& context);
  void take_over(Context& context);
  void hand_over(Context& context);
  void become_standby(Context& context, std::int64_t timeline);
  void ship(Context& context) const;
  void proceed(Context& context);

  SharedConfig config_;
  Role role_ = Role::standby;
  Storage storage_;
  LockTable locks_;
  std::map<ConnectionId, Backend> backends_;
  std::vector<std::pair<std::int64_t, ConnectionId>> committing_;  // With their positions in the log.
  std::vector<ConnectionId> waiting_for_rows_;
  std::vector<std::pair<LockId, LeaseId>> to_delete_;  // The operator's.

  std::int64_t newest_timeline_ = 1;  // That it has heard of.
  std::int64_t confirmed_ = 0;        // By the synchronous standby.
  std::vector<Link> links_;           // To the other servers, from one that leads or asks.
  ConnectionId upstream_ = ConnectionId::none;
  sim::TimerId ticker_ = sim::TimerId::none, failover_ = sim::TimerId::none;
  bool serving_ = false;
};

}  // namespace locksim::postgres
