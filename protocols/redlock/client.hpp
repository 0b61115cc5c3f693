#pragma once

// The Redlock algorithm.
//
//   1. Asking     Read the clock. Send SET NX PX, with one random value, to every server, and give each a
//                 short time to answer. Read the clock again. The lock is held if a quorum granted it and
//                 validity = TTL - elapsed - drift is still positive.
//   2. Undoing    Otherwise delete the value on every server, even those that refused or did not answer.
//   3. Waiting    Wait for a random time, and go to 1.
//   4. Holding    Work, until the validity ends.
//   5. Extending  Optionally reset the TTL on a quorum before the validity ends, and go to 4.
//   6. Releasing  Delete the key on every server where it still has this value.

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "protocols/lock_client.hpp"
#include "protocols/redlock/driver.hpp"
#include "protocols/redlock/recipe.hpp"

namespace locksim::redlock {

class Client : public sim::Copyable<Client, protocols::LockClient> {
 public:
  Client(const Recipe& recipe, Duration ttl)
      : recipe_(std::make_shared<const Recipe>(recipe)),
        ttl_(ttl),
        driver_(recipe.servers, recipe.timeout(ttl)) {}

  void acquire(sim::Context& context, const protocols::Request& request) override;
  void abandon(sim::Context& context, LockId lock, bool clean_up) override;
  void release(sim::Context& context, LockId lock, Mode mode) override;
  bool holds(const sim::Context& context, LockId lock, Mode mode) const override;
  void background_write(sim::Context& context) override;

  void on_start(sim::Context& context) override;
  void on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                  sim::View message) override;
  void on_timer(sim::Context& context, sim::View tag) override;
  void on_connected(sim::Context& context, sim::ConnectionId connection) override;
  void on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason reason) override;
  void describe(sim::Fields& out) const override;

 protected:
  Driver& driver() { return driver_; }
  const Driver& driver() const { return driver_; }
  void take_answers(sim::Context& context);
  // A server was silent, hung up, or turned out to be a replica.
  virtual void on_server_failed(sim::Context& /*context*/) {}

 private:
  // The outcome that ends the acquire, if it makes no further attempt.
  using Ending = std::optional<protocols::Outcome::Kind>;

  struct Asking {};
  struct Undoing {
    Ending ending;
  };
  struct Waiting {
    bool undone = false;
  };
  struct Holding {};
  struct Extending {};
  // Held as far as the application goes, but the library no longer vouches for it.
  struct Lost {};
  struct Releasing {
    int retries_left = 0;
    MonotonicTime needless_from;  // By then the keys have run out.
  };

  // One command, put to the servers.
  struct Poll {
    std::uint32_t number = 0;  // 0 once its answers no longer matter.
    Command command;
    Duration began{};
    int asked = 0, granted = 0, refused = 0, failed = 0;
    bool short_of_replicas = false;
  };

  // Times are readings of the recipe's clock.
  struct Lock {
    LockId id{};
    bool try_only = false;
    bool clean_up = true;  // After a try that fails.
    std::variant<Asking, Undoing, Waiting, Holding, Extending, Lost, Releasing> step;
    Value value;
    int attempts = 0;  // In this call of the library.
    Duration call_began{};
    Duration valid_until{};
    MonotonicTime extend_at;
    std::int64_t extensions = 0;
    bool stopped_extending = false;
    Poll poll;
    sim::TimerId timer = sim::TimerId::none;

    template <class... Steps>
    bool is() const {
      return (std::holds_alternative<Steps>(step) || ...);
    }
  };

  void ask(sim::Context& context, Lock& lock);
  void conclude_attempt(sim::Context& context, Lock& lock);
  void undo(sim::Context& context, Lock& lock, Ending ending);
  void wait(sim::Context& context, Lock& lock, bool undone);
  void hold(sim::Context& context, Lock& lock);
  void on_holding_timer(sim::Context& context, Lock& lock);
  void conclude_extension(sim::Context& context, Lock& lock);
  void lose(sim::Context& context, Lock& lock, const char* why);

  void begin_poll(sim::Context& context, Lock& lock, const Command& command);
  void ask_next_server(sim::Context& context, Lock& lock);
  void send(sim::Context& context, const Lock& lock, Driver::Ticket ticket);
  Duration time_left(const sim::Context& context, const Lock& lock) const;
  bool resend_later(sim::Context& context, const Lock& lock, Driver::Ticket ticket) const;
  void count(sim::Context& context, Lock& lock, Status status);
  bool is_decided(const sim::Context& context, const Lock& lock) const;
  void conclude(sim::Context& context, Lock& lock);
  bool repeats_release(const sim::Context& context, Lock& lock) const;

  Lock* find(LockId id);
  // Null if the answer no longer matters.
  Lock* awaiting(Driver::Ticket ticket);
  void forget(sim::Context& context, Lock& lock);
  Duration retry_delay(sim::Context& context) const;
  void set_timer(sim::Context& context, Lock& lock, Duration delay);
  void report_ready(sim::Context& context);
  bool may_extend(const Lock& lock) const;
  Duration now(const sim::Context& context) const;
  Deadline deadline(const Lock& lock) const;
  int spare_servers() const { return recipe_->servers - recipe_->quorum; }

  std::shared_ptr<const Recipe> recipe_;
  Duration ttl_;
  Driver driver_;
  std::vector<Lock> locks_;
  std::uint32_t polls_ = 0;
  sim::TimerId ready_timer_ = sim::TimerId::none;
};

// The fields of Policy that Recipe::following takes up.
std::vector<std::string_view> followed_policy(const Recipe& recipe);

}  // namespace locksim::redlock
