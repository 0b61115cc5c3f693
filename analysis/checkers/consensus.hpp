#pragma once

#include <map>

#include "analysis/checkers/findings.hpp"

namespace locksim::checkers {

// The invariants that Raft and Zab share, by their names in the Raft paper.
class Consensus {
 public:
  explicit Consensus(Findings& findings) : findings_(findings) {}

  void on_commit(const sim::Record& record, const facts::Committed& commit);
  void on_election(const sim::Record& record, const facts::LeaderElected& election);
  void on_panic(const sim::Record& record, const facts::InvariantBroken& broken);

 private:
  struct Commit {
    facts::Committed entry;
    NodeId server = NodeId::none;
  };

  void report(const sim::Record& record, std::string_view cause, std::vector<NodeId> servers);

  Findings& findings_;
  // A ring, by index. Each hash covers all history, so a split that is older shows in later entries too.
  std::vector<Commit> recent_;
  std::map<std::int64_t, Commit> furthest_;  // By the term in which it was committed.
  std::map<std::int64_t, NodeId> leaders_;
};

}  // namespace locksim::checkers
