#pragma once

#include <map>

#include "protocols/queue/messages.hpp"
#include "protocols/raft/types.hpp"
#include "sim/process.hpp"

namespace locksim::queue {

// One entry of the brokers' log.
struct Change {
  enum class Kind : std::uint32_t { none, join, remove, assign, yield, commit, produce };
  Kind kind = Kind::none;
  std::uint32_t subject = 0;  // For a join the client, and otherwise the partition.
  MemberId member = 0;
  Epoch epoch = 0;
  std::int64_t amount = 0;  // A join's session timeout in nanoseconds, or a commit's offset.

  LockId partition() const { return static_cast<LockId>(subject); }
};

// The consumer group as the log has it: its members, and each partition's owner and committed offset.
class Group {
 public:
  struct Member {
    NodeId client = NodeId::none;
    Duration session_timeout{};
  };
  struct Partition {
    MemberId owner = 0;  // 0 if it has none.
    Epoch epoch = 0;
    std::int64_t committed = 0;
    raft::Index assigned = 0;  // The entry that gave it its owner.
  };

  // False if the change no longer fits, such as a commit under an epoch that is over.
  bool apply(sim::Context& context, raft::Term term, const Change& change);
  // For a broker that has just loaded this state.
  void emit_claims(sim::Context& context) const;

  const std::map<MemberId, Member>& members() const { return members_; }
  Partition partition(LockId id) const;
  raft::Position applied() const { return applied_; }
  std::uint64_t history() const { return history_; }
  void describe(Fields& out) const;

 private:
  void take_away(sim::Context& context, LockId id, bool yielded);

  std::map<MemberId, Member> members_;
  std::map<LockId, Partition> partitions_;
  raft::Position applied_;
  std::uint64_t history_ = 0;
};

}  // namespace locksim::queue
