#pragma once

#include "analysis/checkers/findings.hpp"

namespace locksim::checkers {

// Every accepted write rests on a read that is still current.
inline void check_data_integrity(const sim::Record& record, const facts::WriteAccepted& write,
                                 Findings& findings) {
  if (write.read_version == write.old_version) return;
  ++findings.metrics().lost_updates;
  findings.add({.property = Property::data_integrity,
                .cause = "lost_update",
                .at = record.at,
                .since = record.at,
                .until = record.at,
                .lock = write.lock,
                .clients = {write.client, write.old_writer},
                .event = record.id});
}

}  // namespace locksim::checkers
