#pragma once

// Raft's messages, under the names that etcd gives them.

#include <memory>
#include <span>
#include <vector>

#include "protocols/raft/types.hpp"
#include "sim/payload.hpp"

namespace locksim::raft {

using sim::Fields;

template <bool Pre>
struct VoteRequest {
  static constexpr std::string_view kind = Pre ? "MsgPreVote" : "MsgVote";
  Term term = 0;  // In a pre-vote, the term that the sender would campaign in.
  Position last;
  bool transfer = false;  // The leader has asked it to stand.
  void describe(Fields& out) const {
    out.add("term", term).add("last_index", last.index).add("last_term", last.term);
    if (transfer) out.add("transfer", true);
  }
};
using MsgVote = VoteRequest<false>;
using MsgPreVote = VoteRequest<true>;

template <bool Pre>
struct VoteResponse {
  static constexpr std::string_view kind = Pre ? "MsgPreVoteResp" : "MsgVoteResp";
  Term term = 0;
  bool granted = false;
  void describe(Fields& out) const { out.add("term", term).add("granted", granted); }
};
using MsgVoteResp = VoteResponse<false>;
using MsgPreVoteResp = VoteResponse<true>;

// Thesis 3.10: the leader tells its successor to stand at once.
struct MsgTimeoutNow {
  static constexpr std::string_view kind = "MsgTimeoutNow";
  Term term = 0;
  void describe(Fields& out) const { out.add("term", term); }
};

struct AppendHeader {
  Term term = 0;
  Position previous;
  Index commit = 0;
  void describe(Fields& out, std::size_t entries) const {
    out.add("term", term).add("previous_index", previous.index).add("previous_term", previous.term);
    out.add("entries", entries).add("commit", commit);
  }
};

// An append of one entry or none, which needs no allocation.
struct MsgApp {
  static constexpr std::string_view kind = "MsgApp";
  AppendHeader header;
  Entry entry;  // Absent if its term is 0.
  std::span<const Entry> entries() const { return {&entry, entry.term == 0 ? 0U : 1U}; }
  void describe(Fields& out) const { header.describe(out, entries().size()); }
};

// The same message with several entries.
struct MsgAppBatch {
  static constexpr std::string_view kind = "MsgApp";
  AppendHeader header;
  std::shared_ptr<const std::vector<Entry>> batch;
  std::span<const Entry> entries() const { return *batch; }
  void describe(Fields& out) const { header.describe(out, batch->size()); }
};

struct MsgAppResp {
  static constexpr std::string_view kind = "MsgAppResp";
  Term term = 0;
  Index index = 0;  // How far the logs now match; if rejected, the previous index that did not.
  bool rejected = false;
  Position hint;  // If rejected: the last entry that might match. Its term is 0 without skip_terms.
  void describe(Fields& out) const {
    out.add("term", term).add("index", index).add("rejected", rejected);
    if (rejected) out.add("hint_index", hint.index).add("hint_term", hint.term);
  }
};

struct MsgHeartbeat {
  static constexpr std::string_view kind = "MsgHeartbeat";
  static constexpr sim::Traffic traffic = sim::Traffic::heartbeat;
  Term term = 0;
  Index commit = 0;
  std::uint64_t read = 0;  // The latest read that waits for a quorum's answer, if any does.
  Index everywhere = 0;    // See Raft::everywhere().
  void describe(Fields& out) const {
    out.add("term", term).add("commit", commit);
    if (read != 0) out.add("read", read);
  }
};

struct MsgHeartbeatResp {
  static constexpr std::string_view kind = "MsgHeartbeatResp";
  static constexpr sim::Traffic traffic = sim::Traffic::heartbeat;
  Term term = 0;
  std::uint64_t read = 0;
  void describe(Fields& out) const {
    out.add("term", term);
    if (read != 0) out.add("read", read);
  }
};

struct Snapshot {
  Position last;
  std::shared_ptr<const void> data;  // The service's state after that entry.
};

// Raft sends it without data. The service puts its present state in, and moves `last` up to match.
struct MsgSnap {
  static constexpr std::string_view kind = "MsgSnap";
  Term term = 0;
  Snapshot snapshot;
  void describe(Fields& out) const {
    out.add("term", term).add("last_index", snapshot.last.index).add("last_term", snapshot.last.term);
  }
};

// The two requests that a follower passes to its leader are valid in any term.
struct MsgProp {
  static constexpr std::string_view kind = "MsgProp";
  Term forwarded_in = 0;
  Command command{};
};

struct MsgReadIndex {
  static constexpr std::string_view kind = "MsgReadIndex";
  Term forwarded_in = 0;
  NodeId origin = NodeId::none;
  std::uint64_t request = 0;
  void describe(Fields& out) const { out.add("origin", origin); }
};

struct MsgReadIndexResp {
  static constexpr std::string_view kind = "MsgReadIndexResp";
  Term term = 0;
  std::uint64_t request = 0;
  Index index = 0;
  void describe(Fields& out) const { out.add("term", term).add("index", index); }
};

struct Envelope {
  template <class Message>
  Envelope(NodeId receiver, Message&& content) : to(receiver), message(std::forward<Message>(content)) {}
  NodeId to;
  sim::Payload message;
};

}  // namespace locksim::raft
