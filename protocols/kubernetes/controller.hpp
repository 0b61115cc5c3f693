#pragma once

#include <map>

#include "protocols/kubernetes/rest_client.hpp"
#include "protocols/lock_client.hpp"

namespace locksim::kubernetes {

// A program that keeps one of client-go's LeaderElectors for each lock. To acquire it runs the elector, and
// to release it cancels that run.
class Controller final : public sim::Copyable<Controller, protocols::LockClient> {
 public:
  Controller(const Config& config, const Timing& timing, std::optional<NodeId> via);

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
  void background_write(sim::Context& context) override { rest_.post(context, UpdateOther{}); }

 private:
  struct Elector {
    enum class State : std::uint8_t { idle, standing, between_rounds, renewing, releasing };
    enum class Step : std::uint8_t { optimistic_update, get, update };

    MonotonicTime valid_until() const { return observed_at + std::chrono::seconds(observed.duration_s); }

    LockId lock{};
    State state = State::idle;
    bool try_only = false;
    bool failed = false;            // A round has failed, and the application has yet to release.
    bool release_awaited = false;   // The application waits to hear that it has released.
    Record observed;                // The last that it read or wrote.
    MonotonicTime observed_at;      // When it saw that record change, or its write returned.
    std::optional<Record> fetched;  // The last that it read.
    etcd::Revision version = 0;

    Step step = Step::get;
    CallId call{};
    MonotonicTime try_began;
    WallTime stamp;
    MonotonicTime round_began, next_tick;
    sim::TimerId timer{}, deadline{};
  };
  using State = Elector::State;
  using Step = Elector::Step;

  // controller.cpp: the loops.
  void take_replies(sim::Context& context);
  void on_try_ended(sim::Context& context, Elector& elector, Status status);
  void on_refusal(sim::Context& context, Elector& elector, Status status);
  void begin_round(sim::Context& context, Elector& elector);
  void poll(sim::Context& context, Elector& elector);
  void fail_round(sim::Context& context, Elector& elector);
  void set_deadline(sim::Context& context, Elector& elector) const;
  void halt(sim::Context& context, Elector& elector, State next);
  void end_run(sim::Context& context, Elector& elector);
  void exit(sim::Context& context);

  // tries.cpp: what it asks of the API server.
  void begin_try(sim::Context& context, Elector& elector);
  void on_reply(sim::Context& context, Elector& elector, const Reply& reply);
  void on_record(sim::Context& context, Elector& elector, const Record& record);
  void begin_release(sim::Context& context, Elector& elector);
  void on_release_reply(sim::Context& context, Elector& elector, const Reply& reply);
  void send(sim::Context& context, Elector& elector, Step step);
  bool is_leader(const Elector& elector) const { return elector.observed.holder == identity_; }

  Config config_;
  Timing timing_;
  RestClient rest_;
  LeaseId identity_ = 0;
  sim::Random jitter_;
  std::map<LockId, Elector> electors_;
  bool exiting_ = false;
};

}  // namespace locksim::kubernetes
