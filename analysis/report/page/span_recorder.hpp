#pragma once

#include <map>
#include <set>
#include <tuple>

#include "analysis/checkers/service_view.hpp"
#include "analysis/report/page/picture.hpp"

namespace locksim::page {

// Turns facts into the bars, bands and marks of a picture. It must see every record from the boot on, and
// keeps only what lasts until, or comes after, begin().
class SpanRecorder {
 public:
  explicit SpanRecorder(Picture& picture);

  void begin() { keeping_ = true; }
  void on_record(const sim::Record& record);
  // Ends what is still open, and adds the result's violations.
  void finish();

 private:
  // The last is a mode, or a fault's number.
  using Key = std::tuple<NodeId, Ink, LockId, std::uint64_t>;

  void open(Ink ink, NodeId node, LockId lock, std::vector<std::string> labels, std::uint64_t which = 0);
  void close(Ink ink, NodeId node, LockId lock, std::uint64_t which = 0);
  void close_all(NodeId node, Ink ink);
  void mark(Ink ink, NodeId node, std::vector<std::string> labels, LockId lock = LockId::none);

  void on_fact(NodeId node, const facts::Requested& fact);
  void on_fact(NodeId node, const facts::Granted& fact);
  void on_fact(NodeId node, const facts::Left& fact);
  void on_fact(NodeId node, const facts::LeaderElected& fact);
  void on_fact(NodeId node, const facts::ReadServed& fact);
  void on_fact(NodeId node, const facts::WriteAccepted& fact);
  void on_fact(NodeId node, const facts::JobDone& fact);
  void on_fact(NodeId node, const facts::AccessRefused& fact);
  void on_fact(NodeId node, const facts::FaultBegan& fact);
  void on_fact(NodeId node, const facts::FaultEnded& fact);
  void on_other_fact(const sim::Record& record);
  void on_stop(const sim::Record& record);

  void feature(LockId lock);
  void show_value(LockId lock, std::int64_t value);
  void follow_owners(LockId lock);
  void follow_key(NodeId server);
  void add_violation(const Violation& violation);

  Picture* picture_;
  const Plan* plan_;
  ServiceView service_;
  bool keeping_ = false;
  TrueTime now_;
  EventId event_ = EventId::none, last_fault_ = EventId::none;
  std::map<Key, Span> open_;
  std::map<LockId, std::set<NodeId>> owners_;  // Of every lock that has had a claim.
  std::vector<NodeId> key_owners_;             // By server.
  // The servers' lanes have room for one lock.
  LockId featured_ = LockId::none;
};

}  // namespace locksim::page
