#pragma once

// A consumer's library. An acquire is a poll, and the critical section is the work on one message.
//
// It sends heartbeats from a thread of its own. It reports the partition lost when the coordinator no longer
// knows it, or when a session timeout has passed since it sent the last heartbeat that was answered.

#include <map>
#include <optional>

#include "protocols/protocol.hpp"
#include "protocols/queue/messages.hpp"

namespace locksim::queue {

struct ConsumerConfig {
  int brokers = 0;
  std::optional<NodeId> via;
  Duration session_timeout{}, heartbeat_period{}, max_poll_interval{};
};

class Consumer : public sim::Copyable<Consumer, protocols::LockClient> {
 public:
  explicit Consumer(const ConsumerConfig& config) : config_(config) {}

  void on_start(sim::Context& context) override;
  void on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                  sim::View message) override;
  void on_timer(sim::Context& context, sim::View tag) override;
  void on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason reason) override;
  void describe(Fields& out) const override;

  void acquire(sim::Context& context, const protocols::Request& request) override;
  void abandon(sim::Context& context, LockId lock, bool clean_up) override;
  void release(sim::Context& context, LockId lock, Mode mode) override;
  bool holds(const sim::Context& context, LockId lock, Mode mode) const override;
  std::int64_t marked_job(LockId lock) const override { return work_.at(lock).committed; }
  void mark_job(sim::Context& context, LockId lock, std::int64_t job) override;
  void background_write(sim::Context& context) override;
  void shut_down(sim::Context& context) override { tell(context, LeaveGroup{member_}); }

 private:
  // A message that the application is working on.
  struct Work {
    MemberId member = 0;
    Epoch epoch = 0;
    std::int64_t committed = 0;
    bool revoked = false, lost = false;
  };

  void handle(sim::Context& context, const HeartbeatReply& reply);
  void handle(sim::Context& context, const NotCoordinator& redirect);
  void handle(sim::Context& context, const PollReply& reply);
  void handle(sim::Context& context, const CommitReply& reply);
  void handle(sim::Context& context, const Revoke& revoke);

  void connect(sim::Context& context);
  void move_on(sim::Context& context, NodeId next);
  void on_beat(sim::Context& context);
  void send_heartbeat(sim::Context& context);
  void send_poll(sim::Context& context);
  void yield(sim::Context& context, LockId partition, Epoch epoch);
  void lose_work();
  void end_session(sim::Context& context, const char* why);
  void begin_session(sim::Context& context);
  // Only to a coordinator that has answered on this connection.
  void tell(sim::Context& context, sim::Payload message) const;

  ConsumerConfig config_;
  NodeId broker_ = NodeId::none;
  sim::ConnectionId connection_{};
  bool attached_ = false, ready_ = false;

  MemberId member_ = 0;  // 0 while it is outside the group.
  bool joined_ = false;
  std::optional<MonotonicTime> unanswered_;  // When the heartbeat that is under way was sent.
  MonotonicTime deadline_, last_poll_;
  sim::TimerId deadline_timer_{};

  std::optional<Poll> poll_;
  std::uint64_t calls_ = 0;
  std::optional<Commit> commit_;
  std::map<LockId, Work> work_;
  std::map<LockId, Epoch> yielded_;
};

}  // namespace locksim::queue
