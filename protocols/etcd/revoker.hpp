#pragma once

#include <deque>
#include <set>
#include <vector>

#include "protocols/etcd/member.hpp"

namespace locksim::etcd {

// Looks for expired leases, and proposes to revoke them. A revoke names only the lease. So if this server has
// been deposed in the meantime, Raft forwards it, and the new leader deletes a lease that it has been
// renewing. The same loop proposes the lease checkpoints that are due.
class Revoker {
 public:
  static void start(sim::Context& context);
  bool on_timer(sim::Context& context, Member& member, sim::View tag);
  void on_checked(sim::Context& context, Member& member, const std::vector<LeaseId>& leases, bool leads);
  // One of its proposals has applied or timed out.
  void on_finished(sim::Context& context, Member& member);

 private:
  void propose_more(sim::Context& context, Member& member);

  std::vector<LeaseId> found_;  // On their way from the lessor's goroutine to the server's.
  std::deque<LeaseId> queue_;
  std::size_t proposed_ = 0;
  std::set<LeaseId> forwarded_;  // So that a revoke that is repeated is told of only once.
};

}  // namespace locksim::etcd
