#pragma once

// What the applications, the resource and the faults state.

#include "protocols/facts.hpp"
#include "scenarios/planning/plan.hpp"

namespace locksim::facts {

// ---- Applications ----

// The lock library has its first session or connections.
struct ClientReady {
  static constexpr std::string_view kind = "ClientReady";
  static constexpr std::string_view text = "is ready";
};

// A wait begins. Granted, GaveUp or the client's stop ends it.
struct Requested {
  static constexpr std::string_view kind = "Requested";
  static constexpr std::string_view text = "asks for {lock}";
  LockId lock{};
  Mode mode = Mode::write;
  Duration queued{};  // How long the round had waited behind the client's earlier ones.
  void describe(Fields& out) const { out.add("lock", lock).add("mode", name(mode)).add("queued", queued); }
};

// At the end of the run: a round has arrived, and the client has not got to it.
struct StillQueued {
  static constexpr std::string_view kind = "StillQueued";
  static constexpr std::string_view text = "has a round that arrived {age} ago";
  Duration age{};
  void describe(Fields& out) const { out.add("age", age); }
};

// A critical section begins. Left or the client's stop ends it.
struct Granted {
  static constexpr std::string_view kind = "Granted";
  static constexpr std::string_view text = "gets {lock}";
  static constexpr bool notable = true;
  LockId lock{};
  Mode mode = Mode::write;
  bool cached = false;  // The service is down, and the client carries on under an old grant.
  protocols::Grant grant;
  std::uint64_t fingerprint() const { return static_cast<std::uint64_t>(grant.token.value_or(0)); }
  void describe(Fields& out) const {
    out.add("lock", lock).add("mode", name(mode)).add("token", grant.token).add("lease", grant.lease);
    out.add("cached", cached);
  }
};

struct GaveUp {
  static constexpr std::string_view kind = "GaveUp";
  static constexpr std::string_view text = "gives up on {lock}: {why}";
  static constexpr bool notable = true;
  LockId lock{};
  const char* why = "";
  bool needless = false;  // The job that it wanted the lock for is done, so nothing has failed.
  void describe(Fields& out) const { out.add("lock", lock).add("why", why); }
};

// The application hears that its lock is lost. It may not care.
struct LossReported {
  static constexpr std::string_view kind = "LossReported";
  static constexpr std::string_view text = "is told that it has lost {lock}";
  static constexpr bool notable = true;
  LockId lock{};
  void describe(Fields& out) const { out.add("lock", lock); }
};

struct Left {
  static constexpr std::string_view kind = "Left";
  static constexpr std::string_view text = "releases {lock}";
  static constexpr bool notable = true;
  LockId lock{};
  Mode mode = Mode::write;
  void describe(Fields& out) const { out.add("lock", lock).add("mode", name(mode)); }
};

struct Reentered {
  static constexpr std::string_view kind = "Reentered";
  static constexpr std::string_view text = "now holds {lock} {count} deep";
  LockId lock{};
  int count = 0;
  void describe(Fields& out) const { out.add("lock", lock).add("count", count); }
};

// The client is at this job until it leaves the critical section.
struct JobBegun {
  static constexpr std::string_view kind = "JobBegun";
  static constexpr std::string_view text = "begins job {job}";
  static constexpr bool notable = true;
  LockId lock{};
  std::int64_t job = 0;
  void describe(Fields& out) const { out.add("lock", lock).add("job", job); }
};

// The round has no work to do.
struct JobSkipped {
  static constexpr std::string_view kind = "JobSkipped";
  static constexpr std::string_view text = "finds job {job} marked as done";
  LockId lock{};
  std::int64_t job = 0;
  void describe(Fields& out) const { out.add("lock", lock).add("job", job); }
};

// The client has taken a step that a fault can wait for. Its next action is a later event.
struct Stepped {
  static constexpr std::string_view kind = "Stepped";
  static constexpr std::string_view text = "reaches the step {step}";
  Step step = Step::request;
  void describe(Fields& out) const { out.add("step", name(step)); }
};

// The client begins or ends a wait for the resource.
struct Blocked {
  static constexpr std::string_view kind = "Blocked";
  static constexpr std::string_view text = "waits for the resource: {waiting}";
  bool waiting = false;
  void describe(Fields& out) const { out.add("waiting", waiting); }
};

struct RoundEnded {
  static constexpr std::string_view kind = "RoundEnded";
  static constexpr std::string_view text = "ends its round: {how}";
  enum class How : std::uint8_t { completed, not_acquired, lost, refused, resource_timeout };
  How how = How::completed;
  bool again = false;  // It will be retried, so it does not count towards `rounds`.
  void describe(Fields& out) const {
    constexpr std::array names{"completed", "not acquired", "lock lost", "refused", "the resource timed out"};
    out.add("how", names[static_cast<std::size_t>(how)]).add("again", again);
  }
};

// ---- The resource: one counter for each lock ----

struct ReadServed {
  static constexpr std::string_view kind = "ReadServed";
  static constexpr std::string_view text = "lets {client} read {value}";
  LockId lock{};
  NodeId client = NodeId::none;
  std::int64_t value = 0;
  std::int64_t version = 0;  // How many writes the counter has taken.
  void describe(Fields& out) const {
    out.add("lock", lock).add("client", client).add("value", value).add("version", version);
  }
};

struct WriteAccepted {
  static constexpr std::string_view kind = "WriteAccepted";
  static constexpr std::string_view text = "accepts {client}'s write of {value} over {old_value}";
  LockId lock{};
  NodeId client = NodeId::none;
  NodeId old_writer = NodeId::none;
  std::int64_t value = 0, old_value = 0;
  std::int64_t read_version = 0, old_version = 0;
  std::uint64_t fingerprint() const { return static_cast<std::uint64_t>(value); }
  void describe(Fields& out) const {
    out.add("lock", lock).add("client", client).add("value", value).add("old_value", old_value);
    out.add("old_writer", old_writer).add("read_version", read_version).add("old_version", old_version);
  }
};

// A job's effect. It adds to the counter, so it never rests on a stale read.
struct JobDone {
  static constexpr std::string_view kind = "JobDone";
  static constexpr std::string_view text = "takes the effect of job {job} from {client}";
  static constexpr bool notable = true;
  LockId lock{};
  NodeId client = NodeId::none;
  std::int64_t job = 0;
  std::int64_t value = 0;  // Of the counter, afterwards.
  std::uint64_t fingerprint() const { return static_cast<std::uint64_t>(job); }
  void describe(Fields& out) const {
    out.add("lock", lock).add("client", client).add("job", job).add("value", value);
  }
};

struct AccessRefused {
  static constexpr std::string_view kind = "AccessRefused";
  static constexpr std::string_view text = "refuses {client}'s {access}: {why}";
  static constexpr bool notable = true;
  LockId lock{};
  NodeId client = NodeId::none;
  Mode access = Mode::write;
  const char* why = "";
  std::optional<Token> token, highest_token;
  void describe(Fields& out) const {
    out.add("lock", lock).add("client", client).add("access", name(access)).add("why", why);
    out.add("token", token).add("highest_token", highest_token);
  }
};

// ---- Faults: stated by no node. What they do (a stop, a pause, a reset) has them as its cause. ----

// One firing of a fault, with its roles resolved and its length drawn.
struct Firing {
  std::size_t fault = 0;              // Its place in the plan.
  std::uint64_t number = 0;           // Counts the run's firings from 0.
  FaultKind kind = FaultKind::pause;  // Each turn of a rolling restart is a firing of `stop`.
  std::vector<NodeId> targets;
  // Empty for the default, which is every other node but the resource.
  std::vector<NodeId> from;
  TrueTime at;
  // Absent if the fault has no `for`. It may lie beyond the end of the run.
  std::optional<TrueTime> until;
  Duration step{};          // For a clock step; or the length of a long hold.
  bool more_turns = false;  // Of its rolling restart.
};

// The firing is valid only while the observer is being called.
struct FaultBegan {
  static constexpr std::string_view kind = "FaultBegan";
  static constexpr std::string_view text = "{fault} begins";
  static constexpr bool notable = true;
  const Firing* firing = nullptr;
  void describe(Fields& out) const;
};

// For a clock step, this is the correction.
struct FaultEnded {
  static constexpr std::string_view kind = "FaultEnded";
  static constexpr std::string_view text = "{fault} ends";
  static constexpr bool notable = true;
  const Firing* firing = nullptr;
  void describe(Fields& out) const;
};

// Nobody had the role.
struct FaultSkipped {
  static constexpr std::string_view kind = "FaultSkipped";
  static constexpr std::string_view text = "{fault} is skipped: nobody has the role";
  static constexpr bool notable = true;
  std::size_t fault = 0;
  FaultKind fault_kind = FaultKind::pause;
  void describe(Fields& out) const { out.add("fault", name(fault_kind)).add("table", fault + 1); }
};

}  // namespace locksim::facts
