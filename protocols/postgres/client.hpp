#pragma once

#include <deque>

#include "protocols/postgres/connection.hpp"
#include "protocols/protocol.hpp"

namespace locksim::postgres {

// What the two kinds of client share: one connection, which is opened when a statement needs it, a queue of
// statements for it, and the retries of an acquire.
class Client : public protocols::LockClient {
 public:
  Client(SharedConfig config, const protocols::ClientOptions& options);

  void on_start(Context& context) override;
  void on_connected(Context& context, ConnectionId connection) override;
  void on_message(Context& context, ConnectionId connection, NodeId from, sim::View message) override;
  void on_closed(Context& context, ConnectionId connection, sim::CloseReason reason) override;
  void on_timer(Context& context, sim::View tag) override;
  void describe(Fields& out) const override;

  void acquire(Context& context, const protocols::Request& request) override;
  void background_write(Context& context) override;

 protected:
  using Kind = protocols::Outcome::Kind;

  struct Call {
    sim::Payload statement;
    LockId lock = LockId::none;
    Mode mode = Mode::write;
    bool awaited = true;  // The application is to hear how it ends.
    Duration timeout{};
    std::optional<MonotonicTime> sent;

    template <class Statement>
    const Statement* get_if() const {
      return statement.view().get_if<Statement>();
    }
  };

  // Submits the statement that asks for the wanted lock.
  virtual void attempt(Context& context) = 0;
  virtual void answered(Context& context, const Call& call, const Result& result) = 0;
  // The connection has ended, or could not be opened, and took these calls with it.
  virtual void disconnected(Context& context, const std::deque<Call>& calls) = 0;

  void submit(Context& context, Call call);
  // For `answered`: it goes before those that are queued.
  void submit_first(Call call) { calls_.push_front(std::move(call)); }
  void disconnect(Context& context);
  // A try has failed. False if that ends the acquire.
  bool try_again(Context& context, const char* why);
  void service_unavailable(Context& context);
  void end_acquire(Context& context);
  Duration retry_delay(Context& context) const;
  // The acquire's statement is dropped if it has not been sent. Returns it if it has.
  Call* disown_acquire(Context& context);
  static sim::Payload access_statement(const Context& context, LockId lock, Mode access, LeaseId lease,
                                       sim::View request);

  const Config& config() const { return *config_; }
  const protocols::Policy& policy() const { return policy_; }
  const std::optional<protocols::Request>& wanted() const { return wanted_; }
  const std::deque<Call>& calls() const { return calls_; }
  Connection& connection() { return connection_; }

 private:
  void send_next(Context& context);
  void end_connection(Context& context, ConnectionId connection);
  void wait_to_retry(Context& context);

  SharedConfig config_;
  protocols::Policy policy_;
  Connection connection_;
  std::deque<Call> calls_;  // Only the first may have been sent.
  bool was_ready_ = false;
  std::optional<protocols::Request> wanted_;
  std::int64_t failures_ = 0;
  sim::TimerId retry_ = sim::TimerId::none;
  // Other work has a connection of its own, and drops a write that comes during another.
  Connection background_;
  bool background_busy_ = false;
};

}  // namespace locksim::postgres
