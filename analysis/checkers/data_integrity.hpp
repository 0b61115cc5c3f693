#pragma once

#include "scenarios/run/facts.hpp"
#include "sim/id_map.hpp"

namespace locksim::checkers {

// Every accepted write rests on a read that is still current. A service that keeps the resource may go back
// to an older copy of it, so only one who has seen every write knows what is current.
class DataIntegrity {
 public:
  // Takes each write in turn. If it loses an update, says who made the latest.
  std::optional<NodeId> overwritten_by(const facts::WriteAccepted& write) {
    Latest& latest = latest_[write.lock];
    if (write.old_version < latest.version) return latest.writer;
    latest = {write.old_version + 1, write.client};
    return write.read_version == write.old_version ? std::nullopt : std::optional(write.old_writer);
  }

 private:
  struct Latest {
    std::int64_t version = 0;
    NodeId writer = NodeId::none;
  };
  sim::IdMap<LockId, Latest> latest_;
};

}  // namespace locksim::checkers
