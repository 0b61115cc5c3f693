#pragma once

#include <optional>
#include <vector>

#include "protocols/lock.hpp"
#include "sim/error.hpp"
#include "sim/process.hpp"

namespace locksim::protocols {

struct Request {
  LockId lock{};
  Mode mode = Mode::write;
  // Answer `busy` rather than wait for another holder.
  bool try_only = false;
  // Whether a try that ends in `busy` removes what it has put on the servers.
  bool clean_up = true;
  // The latest job that is due, or 0 if the lock is not wanted for a job.
  std::int64_t job = 0;
};

struct Grant {
  std::optional<Token> token;
  std::optional<LeaseId> lease;      // Absent only where there is no service.
  std::optional<Deadline> deadline;  // Absent if the lease has no end that the client could know.
};

// What the library tells the application.
struct Outcome {
  enum class Kind : std::uint8_t {
    ready,        // Once per process: its first session or connections are up.
    acquired,     // Ends an acquire.
    busy,         // Ends a try_only acquire, or one that has timed out.
    unavailable,  // A try failed because the service is out of reach or has no quorum. The acquire goes on.
    lost,         // The library no longer vouches for a held lock. At most once per grant.
    released,     // Ends a release, whether or not the service could be told.
    counted,      // Ends a store_count.
    not_counted,  // Ends a store_count: the node is gone or is someone else's.
    failed,       // Ends an acquire whose Policy::retries are used up. It has cleaned up as `abandon` does.
    needless,     // Ends an acquire: the service has its job marked as done.
    marked,       // Ends a mark_job.
    not_marked,   // Ends a mark_job: the lock has passed to another.
    refused,      // What was given to `carry` has had no effect, and will have none. A `mode` is the access.
    in_doubt,     // Or it may have had one. Either may also come before `released`, if the release commits.
  };
  Kind kind = Kind::ready;
  LockId lock = LockId::none;
  Mode mode = Mode::write;
  Grant grant;
  const char* why = nullptr;  // For `refused`, and for a `failed` that has another reason. A literal.
};

// A client library, inside the application's process. The application passes on every event that is not its
// own, and after each call collects the outcomes. Any call may come before `ready`.
//
// The application may hold several locks, and asks for one at a time. It holds both modes of one lock only to
// downgrade: it acquires `read` while holding `write`, then releases `write`.
class LockClient : public sim::Process {
 public:
  // Keeps trying, on a new session if it needs one, until it succeeds, is abandoned or has no retries left.
  virtual void acquire(sim::Context& context, const Request& request) = 0;
  // The application stops waiting, and hears no more of that acquire; it may ask again at once. Without
  // `clean_up`, whatever the acquire has put on the servers stays there.
  virtual void abandon(sim::Context& context, LockId lock, bool clean_up) = 0;
  // The acquire's deadline has passed. True if that ends it, as `abandon` does. A library whose call cleans
  // up before it returns says false, and later ends the acquire with `busy`.
  virtual bool time_out(sim::Context& context, LockId lock, bool clean_up) {
    abandon(context, lock, clean_up);
    return true;
  }
  // Idempotent: for a lock that is not held it only answers `released`.
  virtual void release(sim::Context& context, LockId lock, Mode mode) = 0;
  // The library's own opinion, from what it has seen so far. It asks no server.
  virtual bool holds(const sim::Context& context, LockId lock, Mode mode) const = 0;
  // Whether a count in the client's memory goes on rising after the lock is known to be lost.
  virtual bool reenters_lost_lock() const { return false; }

  // Writes a reentrancy count beside the owner, in a held lock's node. Only if Features::stored_count.
  virtual void store_count(sim::Context& /*context*/, LockId /*lock*/, Mode /*mode*/, int /*count*/) {
    LOCKSIM_ASSERT(false);
  }
  // Only if Features::job_marks. The latest job that the service had marked as done when it granted the lock.
  virtual std::int64_t marked_job(LockId /*lock*/) const { return 0; }
  // Only if Features::job_marks. A release ends it without an outcome.
  virtual void mark_job(sim::Context& /*context*/, LockId /*lock*/, std::int64_t /*job*/) {
    LOCKSIM_ASSERT(false);
  }
  // Takes a read or write of the resource to the service, which sends the reply. False, and it does nothing,
  // unless Features::keeps_resource.
  virtual bool carry(sim::Context& /*context*/, LockId /*lock*/, Mode /*access*/, sim::View /*request*/) {
    return false;
  }
  // One write that has nothing to do with locks. Nobody waits for it, and it is dropped when not connected.
  virtual void background_write(sim::Context& context) = 0;

  // The process exits in good order when this call returns, and holds no lock. What is sent now still
  // arrives.
  virtual void shut_down(sim::Context& /*context*/) {}

  std::vector<Outcome>& outcomes() { return outcomes_; }

 protected:
  void report(Outcome::Kind kind, LockId lock = LockId::none, Mode mode = Mode::write,
              const Grant& grant = {}) {
    outcomes_.push_back({kind, lock, mode, grant});
  }
  void report_failure(Outcome::Kind kind, LockId lock, Mode mode, const char* why) {
    outcomes_.push_back({kind, lock, mode, {}, why});
  }

 private:
  std::vector<Outcome> outcomes_;
};

}  // namespace locksim::protocols
