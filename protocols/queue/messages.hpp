#pragma once

// What consumers and the coordinator say to each other. A partition is known by the lock that it stands for.

#include "protocols/lock.hpp"
#include "sim/payload.hpp"

namespace locksim::queue {

using sim::Fields;

inline constexpr sim::Port consumer_port = 0;
inline constexpr sim::Port broker_port = 1;

// A member's session. A consumer that has been removed from the group joins again under a new one.
using MemberId = LeaseId;
// Rises with each assignment of a partition.
using Epoch = Token;

// The first message on each connection. Until one has been answered, it also asks to join the group.
struct Heartbeat {
  static constexpr std::string_view kind = "Heartbeat";
  static constexpr sim::Traffic traffic = sim::Traffic::renewal;
  MemberId member = 0;
  bool joins = false;
  Duration session_timeout{};
  void describe(Fields& out) const { out.add("member", member).add("joins", joins); }
};

struct HeartbeatReply {
  static constexpr std::string_view kind = "HeartbeatReply";
  static constexpr sim::Traffic traffic = sim::Traffic::renewal;
  MemberId member = 0;
  bool known = false;
  void describe(Fields& out) const { out.add("member", member).add("known", known); }
};

struct NotCoordinator {
  static constexpr std::string_view kind = "NotCoordinator";
  NodeId leader = NodeId::none;
  void describe(Fields& out) const { out.add("leader", leader); }
};

// Asks for the partition's next message, and waits for it. It replaces the member's earlier poll.
struct Poll {
  static constexpr std::string_view kind = "Poll";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
  MemberId member = 0;
  std::uint64_t call = 0;
  LockId partition{};
  // The offset of the partition's last message, or 0 if the work is the consumer's own.
  std::int64_t last_offset = 0;
  bool waits = true;
  void describe(Fields& out) const { out.add("partition", partition).add("last_offset", last_offset); }
};

struct PollReply {
  static constexpr std::string_view kind = "PollReply";
  enum class Answer : std::uint8_t { delivered, consumed, busy };
  std::uint64_t call = 0;
  Answer answer = Answer::delivered;
  Epoch epoch = 0;
  std::int64_t committed = 0;
  void describe(Fields& out) const {
    constexpr std::array names{"delivered", "all is consumed", "busy"};
    out.add("answer", names[static_cast<std::size_t>(answer)]);
    out.add("epoch", epoch).add("committed", committed);
  }
};

struct Commit {
  static constexpr std::string_view kind = "OffsetCommit";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
  MemberId member = 0;
  LockId partition{};
  Epoch epoch = 0;
  std::int64_t offset = 0;
  bool operator==(const Commit&) const = default;
  void describe(Fields& out) const {
    out.add("partition", partition).add("epoch", epoch).add("offset", offset);
  }
};

struct CommitReply {
  static constexpr std::string_view kind = "OffsetCommitReply";
  Commit commit;
  bool accepted = false;
  void describe(Fields& out) const { out.add("offset", commit.offset).add("accepted", accepted); }
};

// Another member needs the partition. The owner gives it up once it is between messages.
struct Revoke {
  static constexpr std::string_view kind = "Revoke";
  LockId partition{};
  Epoch epoch = 0;
  void describe(Fields& out) const { out.add("partition", partition).add("epoch", epoch); }
};

// The member neither works on the partition nor polls it.
struct Idle {
  static constexpr std::string_view kind = "Idle";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
  MemberId member = 0;
  LockId partition{};
  void describe(Fields& out) const { out.add("partition", partition); }
};

struct Yield {
  static constexpr std::string_view kind = "Yield";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
  LockId partition{};
  Epoch epoch = 0;
  void describe(Fields& out) const { out.add("partition", partition).add("epoch", epoch); }
};

struct LeaveGroup {
  static constexpr std::string_view kind = "LeaveGroup";
  MemberId member = 0;
  void describe(Fields& out) const { out.add("member", member); }
};

// A message for another topic.
struct Produce {
  static constexpr std::string_view kind = "Produce";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
};

}  // namespace locksim::queue
