#pragma once

#include "protocols/facts.hpp"
#include "protocols/zookeeper/znode.hpp"

namespace locksim::zookeeper {

using facts::ClientRefused;

struct ContainerSwept {
  static constexpr std::string_view kind = "ContainerSwept";
  static constexpr std::string_view text =
      "sweeps away the empty parent of {lock}: its sequence restarts at 0";
  LockId lock{};
  void describe(Fields& out) const { out.add("lock", lock); }
};

struct NodeFound {
  static constexpr std::string_view kind = "NodeFound";
  static constexpr std::string_view text = "finds that its unanswered create for {lock} did make {znode}";
  static constexpr bool notable = true;
  Path path;
  void describe(Fields& out) const { path.describe(out); }
};

struct WonUnsoundly {
  static constexpr std::string_view kind = "WonUnsoundly";
  static constexpr std::string_view text = "takes {lock} although its node {how}";
  static constexpr bool notable = true;
  LockId lock{};
  const char* how = "";
  void describe(Fields& out) const { out.add("lock", lock).add("how", how); }
};

}  // namespace locksim::zookeeper
