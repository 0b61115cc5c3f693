#pragma once

#include "protocols/zab/host.hpp"

namespace locksim::zab {

// A socket's read timeout. Traffic only moves a deadline, so that a message costs no timer.
class ReadTimeout {
 public:
  struct Due {
    static constexpr std::string_view kind = "soTimeout";
    NodeId peer{};
    void describe(Fields& out) const { out.add("peer", peer); }
  };

  void start(Host& host, NodeId peer, Duration limit) {
    stop(host);
    limit_ = limit;
    heard(host);
    timer_ = host.set_timer(limit, Due{peer});
  }
  void stop(Host& host) { host.cancel(timer_); }
  void heard(const Host& host) {
    deadline_ = host.now() + limit_;
    overdue_ = false;
  }

  // Call it on Due. It looks twice, because a process that wakes from a pause reads what has arrived.
  bool expired(Host& host, Due due) {
    if (overdue_) return true;
    const Duration left = deadline_ - host.now();
    overdue_ = left <= 0s;
    timer_ = host.set_timer(overdue_ ? 0s : left, due);
    return false;
  }

 private:
  Duration limit_{};
  MonotonicTime deadline_;
  bool overdue_ = false;
  sim::TimerId timer_ = sim::TimerId::none;
};

}  // namespace locksim::zab
