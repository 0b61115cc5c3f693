#pragma once

#include <map>

#include "protocols/give_up_timer.hpp"
#include "protocols/postgres/client.hpp"

namespace locksim::postgres {

// Takes a row with an owner and an expiry, by polling. The lease does not depend on the connection.
class LeaseClient : public sim::Copyable<LeaseClient, Client> {
 public:
  LeaseClient(SharedConfig config, const protocols::ClientOptions& options)
      : Copyable(std::move(config), options), ttl_(options.ttl) {}

  void on_timer(Context& context, sim::View tag) override;

  void acquire(Context& context, const protocols::Request& request) override;
  void abandon(Context& context, LockId lock, bool clean_up) override;
  void release(Context& context, LockId lock, Mode mode) override;
  bool holds(const Context& context, LockId lock, Mode mode) const override;
  bool carry(Context& context, LockId lock, Mode access, sim::View request) override;

 private:
  struct Hold {
    LeaseId lease = 0;
    protocols::GiveUpTimer give_up;
    sim::TimerId ticker = sim::TimerId::none;
    bool renewing = false;  // A renewal has yet to be answered.
    bool lost = false;
  };

  void attempt(Context& context) override;
  void answered(Context& context, const Call& call, const Result& result) override;
  void disconnected(Context& context, const std::deque<Call>& calls) override;

  void take(Context& context, const Call& call, Token token);
  void lose(Context& context, LockId lock, Hold& hold);
  Hold* hold_of(const RenewLease& renewal);
  void submit_for(Context& context, sim::Payload statement, LockId lock, bool awaited = true);

  Duration ttl_;
  LeaseId lease_ = 0;      // Of the present acquire.
  bool in_doubt_ = false;  // One of its tries got no answer.
  std::map<LockId, Hold> holds_;
};

}  // namespace locksim::postgres
