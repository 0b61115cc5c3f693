#pragma once

#include <vector>

#include "protocols/policy.hpp"
#include "protocols/zookeeper/handle.hpp"

namespace locksim::zookeeper {

// Removes a client's nodes in the background. Like Curator's guaranteed delete, it goes on through any number
// of lost connections, unless it is asked to try once.
class Cleaner {
 public:
  explicit Cleaner(const Config& config) : config_(&config) {}

  using Unlock = protocols::Policy::Unlock;

  void remove(const Path& path, SessionId owner, Unlock unlock = Unlock::library) {
    jobs_.push_back({Step::remove, path, owner, 0, unlock});
  }
  // For a create that is on its way, or whose answer was lost (xid 0).
  void remove_if_created(const Path& path, SessionId owner, Xid create);
  // kazoo's clean-up after a failed acquire. Its calls block, so it begins when the request `in_flight`, if
  // any, has ended. It waits for a connection, but gives up if that is lost before the answer.
  void remove_once(const Path& path, SessionId owner, Xid in_flight, bool creating);

  // Sends what is due. Only while connected.
  void resume(sim::Context& context, Handle& handle);
  void on_reply(const Reply& reply);
  void on_disconnected();

  bool working_on(const Path& path) const;
  bool working_under(LockId lock) const;
  void describe(Fields& out) const;

 private:
  enum class Step : std::uint8_t {
    await_create,
    await_read,
    find_guid,
    check_owner,  // The herd's node has one name for everyone, so a blind retry could delete a successor's.
    remove,
    done,
  };
  struct Job {
    Step step = Step::remove;
    Path path;
    SessionId owner = 0;
    Xid xid = 0;  // Of the request in flight.
    Unlock unlock = Unlock::library;

    // A queue's node has a name of its own, so its delete needs no guard.
    bool guarded() const {
      return path.sequence == Path::fixed && unlock != Unlock::once && unlock != Unlock::retried;
    }
  };

  static Step after_lost_create(const Path& path);
  static Step next(Job& job, const Reply& reply);
  void send(sim::Context& context, Handle& handle, Job& job) const;
  void forget_done();

  const Config* config_;
  std::vector<Job> jobs_;
};

}  // namespace locksim::zookeeper
