#pragma once

#include <compare>

#include "protocols/zab/types.hpp"

namespace locksim::zab {

// ---- Election ----

enum class PeerState : std::uint8_t { looking, following, leading, observing };

constexpr std::string_view name(PeerState state) {
  constexpr std::array names{"LOOKING", "FOLLOWING", "LEADING", "OBSERVING"};
  return names[static_cast<std::size_t>(state)];
}

// The greater vote wins, and the members are in the order that decides.
struct Vote {
  Epoch epoch = 0;
  Zxid zxid = 0;
  NodeId leader{};
  auto operator<=>(const Vote&) const = default;
};

struct Notification {
  static constexpr std::string_view kind = "Notification";
  Vote vote;
  std::int64_t round = 0;
  PeerState state = PeerState::looking;
  void describe(Fields& out) const {
    out.add("state", name(state)).add("leader", vote.leader).add("epoch", vote.epoch);
    out.add("zxid", hex(vote.zxid)).add("round", round);
  }
};

// ---- Discovery ----

struct FollowerInfo {
  static constexpr std::string_view kind = "FOLLOWERINFO";
  Epoch accepted_epoch = 0;
  void describe(Fields& out) const { out.add("accepted_epoch", accepted_epoch); }
};

struct ObserverInfo : FollowerInfo {
  static constexpr std::string_view kind = "OBSERVERINFO";
};

struct LeaderInfo {
  static constexpr std::string_view kind = "LEADERINFO";
  Epoch epoch = 0;
  void describe(Fields& out) const { out.add("epoch", epoch); }
};

struct AckEpoch {
  static constexpr std::string_view kind = "ACKEPOCH";
  // In place of the current epoch, from one that had accepted the new epoch before, perhaps from a rival.
  static constexpr Epoch no_promise = -1;
  Epoch current_epoch = 0;
  Zxid last_zxid = 0;
  void describe(Fields& out) const {
    out.add("current_epoch", current_epoch).add("last_zxid", hex(last_zxid));
  }
};

// ---- Synchronisation ----

struct ZxidMessage {
  Zxid zxid = 0;
  void describe(Fields& out) const { out.add("zxid", hex(zxid)); }
};

// The learner's log is a prefix of the leader's, which is committed up to the zxid.
struct Diff : ZxidMessage {
  static constexpr std::string_view kind = "DIFF";
};

// Drop everything after the zxid.
struct Trunc : ZxidMessage {
  static constexpr std::string_view kind = "TRUNC";
};

struct Snap {
  static constexpr std::string_view kind = "SNAP";
  Snapshot snapshot;
  void describe(Fields& out) const { out.add("zxid", hex(snapshot.at.zxid)); }
};

// It is acknowledged with the epoch's zxid 0.
struct NewLeader {
  static constexpr std::string_view kind = "NEWLEADER";
  Epoch epoch = 0;
  void describe(Fields& out) const { out.add("epoch", epoch); }
};

struct UpToDate {
  static constexpr std::string_view kind = "UPTODATE";
};

// ---- Broadcast ----

struct Proposal : Entry {
  static constexpr std::string_view kind = "PROPOSAL";
};

struct Ack : ZxidMessage {
  static constexpr std::string_view kind = "ACK";
};

struct Commit : ZxidMessage {
  static constexpr std::string_view kind = "COMMIT";
};

// A committed entry, for an observer.
struct Inform : Entry {
  static constexpr std::string_view kind = "INFORM";
};

struct Ping {
  static constexpr std::string_view kind = "PING";
  static constexpr sim::Traffic traffic = sim::Traffic::heartbeat;
};

}  // namespace locksim::zab
