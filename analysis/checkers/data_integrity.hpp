#pragma once

#include "analysis/checkers/findings.hpp"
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

  // The same, and it reports the loss.
  void check(const sim::Record& record, const facts::WriteAccepted& write, Findings& findings) {
    const std::optional<NodeId> loser = overwritten_by(write);
    if (!loser) return;
    ++findings.metrics().lost_updates;
    findings.add({.property = Property::data_integrity,
                  .cause = "lost_update",
                  .at = record.at,
                  .since = record.at,
                  .until = record.at,
                  .lock = write.lock,
                  .clients = {write.client, *loser},
                  .event = record.id});
  }

 private:
  struct Latest {
    std::int64_t version = 0;
    NodeId writer = NodeId::none;
  };
  sim::IdMap<LockId, Latest> latest_;
};

// For a resource that never goes back to an older copy, one write is enough to tell.
inline void check_data_integrity(const sim::Record& record, const facts::WriteAccepted& write,
                                 Findings& findings) {
  DataIntegrity().check(record, write, findings);
}

}  // namespace locksim::checkers
