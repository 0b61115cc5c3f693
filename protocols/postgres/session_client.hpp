#pragma once

#include <vector>

#include "protocols/postgres/client.hpp"

namespace locksim::postgres {

// Takes locks that last as long as its connection, or as its transaction: advisory locks and row locks.
class SessionClient : public sim::Copyable<SessionClient, Client> {
 public:
  using Copyable::Copyable;

  void on_start(Context& context) override;
  void on_timer(Context& context, sim::View tag) override;

  void abandon(Context& context, LockId lock, bool clean_up) override;
  void release(Context& context, LockId lock, Mode mode) override;
  bool holds(const Context& context, LockId lock, Mode mode) const override;
  bool carry(Context& context, LockId lock, Mode access, sim::View request) override;

 private:
  struct Hold {
    LockId lock{};
    Mode mode = Mode::write;
    bool severed = false;  // Its connection has ended, which the driver need not know yet.
    bool lost = false;
  };

  void attempt(Context& context) override;
  void answered(Context& context, const Call& call, const Result& result) override;
  void disconnected(Context& context, const std::deque<Call>& calls) override;

  void conclude_lock(Context& context, const Call& call, const Result& result);
  void notice_losses();
  void beat(Context& context);
  bool has_live_hold() const;
  const char* severance() const;

  std::vector<Hold> holds_;
  bool uncommitted_ = false;  // It has written in its transaction.
  bool rolled_back_ = false;  // Such a write has gone with the connection, and the application does not know.
};

}  // namespace locksim::postgres
