#pragma once

// Redisson's RLock and RFencedLock, for one thread.
//
//   1. Run the lock script. A success is the lock, however late it comes.
//   2. On a refusal, subscribe to the lock's channel, and go to 1.
//   3. On a later refusal, sleep until a message comes or the key is due to expire, and go to 1.
//   4. If no replica has acknowledged, run the unlock script, and go to 1 after a delay.
//   5. While it is held, the watchdog renews the key every third of the TTL. It tells the holder nothing.
//   6. To release, stop the watchdog and run the unlock script, which takes off one hold.
//
// Any other error is an exception. The application then calls lock() again, as often as its `retries` allow.

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "protocols/give_up_timer.hpp"
#include "protocols/lock_client.hpp"
#include "protocols/policy.hpp"
#include "protocols/redis/redisson/executor.hpp"

namespace locksim::redis::redisson {

class Client : public sim::Copyable<Client, protocols::LockClient> {
 public:
  Client(std::shared_ptr<const Config> config, Duration ttl, const protocols::Policy& policy)
      : config_(std::move(config)), ttl_(ttl), policy_(policy), executor_(config_) {}

  void acquire(sim::Context& context, const protocols::Request& request) override;
  void abandon(sim::Context& context, LockId lock, bool clean_up) override;
  bool time_out(sim::Context& context, LockId lock, bool clean_up) override;
  void release(sim::Context& context, LockId lock, Mode mode) override;
  bool holds(const sim::Context& context, LockId lock, Mode mode) const override;
  void store_count(sim::Context& context, LockId lock, Mode mode, int count) override;
  void background_write(sim::Context& context) override;

  void on_start(sim::Context& context) override;
  void on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                  sim::View message) override;
  void on_timer(sim::Context& context, sim::View tag) override;
  void on_connected(sim::Context& context, sim::ConnectionId connection) override;
  void on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason reason) override;
  void describe(sim::Fields& out) const override;

 private:
  using CallId = Executor::CallId;
  using Result = Executor::Result;
  using Kind = protocols::Outcome::Kind;

  // The application's acquire, or its re-entry.
  struct Attempt {
    enum class Step : std::uint8_t { trying, undoing, backing_off, subscribing, sleeping, calling_again };
    LockId lock{};
    std::uint64_t owner = 0;
    bool try_only = false, reentry = false;
    std::int64_t exceptions = 0;  // From the application's earlier calls.
    Step step = Step::trying;
    CallId call = 0;
    std::int64_t unsynced = 0;  // How often in a row no replica has acknowledged.
    bool subscribed = false, out_of_time = false;
    std::int64_t permits = 0;  // Messages that came while it was not asleep.
    sim::TimerId timer = sim::TimerId::none;
  };
  struct Hold {
    LockId lock{};
    std::uint64_t owner = 0;
    LeaseId lease = 0;
    protocols::GiveUpTimer give_up;
    int depth = 1;  // As the application counts.
    bool lost = false;
    sim::TimerId watchdog = sim::TimerId::none;
    CallId renewal = 0;
  };
  struct Unlocking {
    enum class For : std::uint8_t { release, leaving_reentry, undo, nobody };
    For purpose = For::release;
    Unlock script;
    int further = 0;  // Holds to take off after this one.
    std::int64_t unsynced = 0;
    CallId call = 0;
  };
  // A try that nobody waits for any more. If it succeeds it is unlocked, as a cancelled lockAsync is.
  struct Abandoned {
    CallId call = 0;
    LockId lock{};
    std::uint64_t owner = 0;
  };

  void try_lock(sim::Context& context);
  void on_tried(sim::Context& context, const Result& result);
  void on_acquired(sim::Context& context, const Result& result);
  void on_refused(sim::Context& context, Duration left);
  void on_undone(sim::Context& context);
  void fail_call(sim::Context& context, const char* error);
  void on_published(sim::Context& context, LockId lock);
  void enter(sim::Context& context, Attempt::Step step, Duration delay);
  void end_attempt(sim::Context& context, std::optional<Kind> outcome, const protocols::Grant& grant = {});

  void schedule_renewal(sim::Context& context, Hold& hold) const;
  void on_renewed(sim::Context& context, Hold& hold, const Result& result);
  static void stop_timers(sim::Context& context, Hold& hold);

  Unlock unlock_script(sim::Context& context, LockId lock, std::uint64_t owner,
                       std::optional<LeaseId> lease) const;
  void unlock(sim::Context& context, Unlocking unlocking);
  void on_unlocked(sim::Context& context, Unlocking unlocking, const Result& result);

  void take_results(sim::Context& context);
  Hold* find(LockId lock);

  std::shared_ptr<const Config> config_;
  Duration ttl_;
  protocols::Policy policy_;
  Executor executor_;
  std::uint64_t owner_ = 0;  // The client's id and the thread's. A restart makes another.
  bool ready_ = false;
  std::optional<Attempt> attempt_;
  std::vector<Hold> holds_;
  std::vector<Unlocking> unlocks_;
  std::vector<Abandoned> abandoned_;
};

}  // namespace locksim::redis::redisson
