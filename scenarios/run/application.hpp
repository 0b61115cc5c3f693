#pragma once

// A client's program. One round:
//
//   1. Acquire each of the round's locks in turn.
//   2. Read each lock's counter from the resource.
//   3. Work for `hold`.
//   4. Re-enter the first lock and leave it again, if asked to.
//   5. With on_loss = "stop", ask the library once more whether the locks are held.
//   6. Write counter + 1, unless the round only reads.
//   7. To downgrade: acquire the read lock, release the write lock, and work again.
//   8. Release.
//
// After each step that a fault can wait for, the next action is an event of its own. Otherwise nothing could
// come between checking a lock and using it.
//
// With on_loss = "stop", news of a loss ends the round after `stop_takes`. Until then it goes on as before.
// job_round.cpp has what differs in a round that is for a job.

#include <map>
#include <variant>
#include <vector>

#include "protocols/operations.hpp"
#include "scenarios/run/facts.hpp"
#include "scenarios/run/resource.hpp"

namespace locksim {

class Application : public sim::Copyable<Application> {
 public:
  // At time zero, and after each restart.
  struct Begin {
    static constexpr std::string_view kind = "Begin";
    Duration delay{};
    std::int64_t rounds_done = 0;
    std::uint64_t restarts = 0;
    Duration since_zero{};
  };
  struct Hang {
    static constexpr std::string_view kind = "Hang";
    bool hung = false;
  };
  // Its next work under the lock takes this long.
  struct LongHold {
    static constexpr std::string_view kind = "LongHold";
    Duration length{};
  };
  struct Finish {
    static constexpr std::string_view kind = "Finish";
  };

  Application(const NodePlan& node, NodeId resource, std::unique_ptr<protocols::LockClient> library);

  void on_start(sim::Context& context) override;
  void on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                  sim::View message) override;
  void on_timer(sim::Context& context, sim::View tag) override;
  void on_connected(sim::Context& context, sim::ConnectionId connection) override;
  void on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason reason) override;
  void on_signal(sim::Context& context, sim::View signal) override;
  void describe(sim::Fields& out) const override;

 private:
  using How = facts::RoundEnded::How;
  using Outcome = protocols::Outcome;

  // Each names what the program is waiting out.
  enum class Phase : std::uint8_t {
    idle,
    acquiring,
    granted,
    between_locks,
    reading,
    read,
    working,
    counting,
    checked,
    writing,
    about_to_mark,
    marking,
    downgrading,
    dropping_write_lock,
    working_as_reader,
    leaving,
    releasing,
  };
  static std::string_view phase_name(Phase phase);

  // Ends the present phase: its time is up, or its wait has timed out.
  struct Due {
    static constexpr std::string_view kind = "Application";
    Phase phase = Phase::idle;
    std::uint64_t turn = 0;
    void describe(sim::Fields& out) const { out.add("after", phase_name(phase)); }
  };
  // The time that the program takes to stop is up.
  struct Stopped {
    static constexpr std::string_view kind = "WorkStopped";
    Resource::RoundId round = 0;
  };
  struct Reconnect {
    static constexpr std::string_view kind = "ReconnectToResource";
  };
  struct BackgroundWrite {
    static constexpr std::string_view kind = "BackgroundWrite";
  };

  struct Held {
    LockId lock{};
    Mode mode = Mode::write;
    std::optional<Token> token;
    bool cached = false;
    bool lost = false;
    bool awaited = false;  // The resource has yet to answer.
    Resource::Reply read;
  };
  struct Round {
    RoundMode mode = RoundMode::write;
    std::vector<LockId> locks;
    std::vector<Held> held;
    Duration queued{};
    int reentry_moves = 0;
    std::size_t releases = 0;
    How how = How::completed;
    std::int64_t job = 0;       // The one that it has begun, if any.
    bool winding_down = false;  // It has been told of a loss, and has yet to stop.
  };

  void pump(sim::Context& context);
  void enter(sim::Context& context, Phase phase, std::optional<Duration> due = std::nullopt);
  void shut_down(sim::Context& context);
  void set_due(sim::Context& context, Duration delay);
  void handle(sim::Context& context, const Begin& begin);
  void handle(sim::Context& context, const Hang& hang);
  void handle(sim::Context& /*context*/, const LongHold& hold) { long_hold_ = hold.length; }
  void handle(sim::Context& context, const Finish& finish);
  void handle(sim::Context& context, const Due& due);
  void handle(sim::Context& context, const Stopped& stopped);
  void handle(sim::Context& context, const Outcome& outcome);
  void handle(sim::Context& context, const Resource::Reply& reply);

  void begin_round(sim::Context& context);
  void choose_locks();
  protocols::Request wanted() const;
  void acquire(sim::Context& context);
  void take(sim::Context& context, const protocols::Grant& grant, bool cached);
  void service_down(sim::Context& context);
  bool stop_waiting(sim::Context& context, bool at_deadline = false);
  void give_up(sim::Context& context, const char* why);
  void lose(sim::Context& context, const Outcome& outcome);
  bool wind_down(sim::Context& context);
  void stop_round(sim::Context& context);
  void access_resource(sim::Context& context, Phase phase);
  void send_awaited(sim::Context& context, bool resent);
  void send_to_resource(sim::Context& context, LockId lock, Mode access, sim::Payload request);
  void fail_access(sim::Context& context, const Outcome& outcome);
  void begin_work(sim::Context& context);
  void reenter(sim::Context& context);
  bool vouched_for(const sim::Context& context, const Held& held) const;
  void check(sim::Context& context);
  void drop_write_lock(sim::Context& context);
  void leave(sim::Context& context, How how);
  void release(sim::Context& context, const Held& held);
  void release_all(sim::Context& context);
  void released(sim::Context& context);
  void end_round(sim::Context& context);
  void schedule_round(sim::Context& context, Duration delay);

  const Jobs& jobs() const { return *workload_->jobs; }
  // These three return the time until the next round.
  Duration begin_jobs(sim::Context& context, const Begin& begin);
  Duration until_job(const sim::Context& context);
  Duration after_job_round(sim::Context& context);
  void note_due_job(const sim::Context& context);
  void choose_job(sim::Context& context);
  void after_effect(sim::Context& context);
  void approach_mark(sim::Context& context);
  void mark(sim::Context& context);
  void after_mark(sim::Context& context);
  Resource::Part part_to_write() const;

  bool waiting() const { return phase_ == Phase::acquiring || phase_ == Phase::downgrading; }
  bool blocked() const {
    return phase_ == Phase::reading || phase_ == Phase::writing || phase_ == Phase::marking;
  }

  std::shared_ptr<const Workload> workload_;
  std::vector<LockId> fixed_locks_;
  NodeId resource_;
  sim::Owned<protocols::LockClient> library_;
  sim::ConnectionId connection_ = sim::ConnectionId::none;
  bool carried_ = false;  // The library takes the requests, so that connection plays no part.
  sim::Random holds_, gaps_, choices_, background_, stops_;

  Phase phase_ = Phase::idle;
  std::uint64_t turn_ = 1;  // Counts phases, so that a Due which a hang kept waiting cannot end a later one.
  sim::TimerId timer_ = sim::TimerId::none;
  MonotonicTime due_;
  bool hung_ = false;
  bool stopping_ = false;              // It exits as soon as it is between rounds.
  std::optional<Duration> work_left_;  // When the hang began.
  std::optional<Duration> long_hold_;
  std::vector<std::variant<Due, Stopped, Outcome, Resource::Reply>> inbox_;

  Round round_;
  Resource::RoundId round_id_ = 0;
  bool retrying_ = false;
  std::int64_t rounds_done_ = 0;
  MonotonicTime arrival_;
  MonotonicTime zero_;        // The jobs' schedule counts from here.
  std::int64_t due_job_ = 0;  // The latest that this round, or the next, is for.
  std::map<LockId, protocols::Grant> last_grants_;
};

}  // namespace locksim
