#pragma once

#include <string_view>

#include "sim/ids.hpp"
#include "sim/payload.hpp"
#include "sim/process.hpp"
#include "sim/time.hpp"

namespace locksim::sim {

enum class RecordKind : std::uint8_t {
  // Every observer gets these.
  fact,   // Stated by `node`, or by the world's driver if that is none.
  start,  // The process starts or restarts.
  stop,   // It crashes, loses power or exits.
  pause,
  resume,
  // Only an observer that wants detail gets the rest.
  send,     // From `node` to `peer`.
  deliver,  // To `node` from `peer`. Its cause is the send.
  stall,    // A partition or a dead host holds up what `node` sends to `peer`, from the cause on.
  drop,     // A message from `peer` will never reach `node`. Its cause is the send.
  timer,    // Its cause is the event that set it; for a ticker, the tick before.
  connected,
  accepted,
  closed,
  synced,  // Its cause is the event that began the sync.
  signal,
};

std::string_view name(RecordKind kind);
std::string_view name(CloseReason reason);

// One event. The view is valid only while the observer is being called.
struct Record {
  RecordKind kind = RecordKind::fact;
  CloseReason reason = CloseReason::closed;  // For `closed`.
  NodeId node = NodeId::none;
  NodeId peer = NodeId::none;
  EventId id = EventId::none;
  // For a fact or a send: the event that the node was handling.
  EventId cause = EventId::none;
  // Negative while the cluster boots.
  TrueTime at;
  // How long a pause kept the node from handling it.
  Duration held{};
  // The same number at both ends; 0 if no connection is involved.
  std::uint32_t connection = 0;
  // The fact, message, tag or signal.
  View payload;
};

// Watching changes nothing in a run, not even its event ids.
class Observer {
 public:
  virtual ~Observer() = default;
  // Asked once.
  virtual bool wants_detail() const { return false; }
  // Comes before any record. Until on_end, `world` answers for names, clocks, links and process state: as of
  // time zero while the boot's records go by, and from then on as of the present record.
  virtual void on_begin(const World& /*world*/) {}
  virtual void on_record(const Record& record) = 0;
  // With detail only, from time zero on: the node has finished with an event, and its state may have changed.
  virtual void on_handled(NodeId /*node*/) {}
  virtual void on_end(TrueTime /*end*/) {}
};

}  // namespace locksim::sim
