#pragma once

#include <variant>

#include "protocols/facts.hpp"
#include "protocols/zab/types.hpp"

namespace locksim::zab {

struct VoteSettled {
  static constexpr std::string_view kind = "VoteSettled";
  static constexpr std::string_view text = "settles on {leader} in election round {round}";
  NodeId leader = NodeId::none;
  std::int64_t round = 0;
  void describe(Fields& out) const { out.add("leader", leader).add("round", round); }
};

struct SyncBegan {
  static constexpr std::string_view kind = "SyncBegan";
  static constexpr std::string_view text = "brings {learner} up to date from {zxid} by {method}";
  NodeId learner = NodeId::none;
  const char* method = "";
  Zxid zxid = 0;
  void describe(Fields& out) const {
    out.add("learner", learner).add("method", method).add("zxid", hex(zxid));
  }
};

struct Truncated {
  static constexpr std::string_view kind = "Truncated";
  static constexpr std::string_view text = "cuts its log back to {zxid} (entries dropped: {dropped})";
  Zxid zxid = 0;
  std::int64_t dropped = 0;
  void describe(Fields& out) const { out.add("zxid", hex(zxid)).add("dropped", dropped); }
};

struct LearnerDropped {
  static constexpr std::string_view kind = "LearnerDropped";
  static constexpr std::string_view text = "drops {learner}: {why}";
  NodeId learner = NodeId::none;
  const char* why = "";
  void describe(Fields& out) const { out.add("learner", learner).add("why", why); }
};

using Fact =
    std::variant<facts::Serving, facts::ElectionStarted, facts::LeaderElected, facts::LeaderSteppedDown,
                 facts::Committed, facts::InvariantBroken, VoteSettled, SyncBegan, Truncated, LearnerDropped>;

}  // namespace locksim::zab
