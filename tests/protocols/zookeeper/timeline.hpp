#pragma once

#include <algorithm>
#include <limits>
#include <string_view>
#include <vector>

#include "tests/support/play.hpp"

namespace locksim::zookeeper {

inline constexpr double never = std::numeric_limits<double>::infinity();

// One run's facts, timed in seconds from its first fault. A change of session state goes by the state's name.
class Timeline {
 public:
  Timeline(const Plan& plan, std::uint64_t seed) {
    result = test::play(plan, seed, [this](const sim::Record& record) {
      if (record.kind != sim::RecordKind::fact) return;
      const auto* change = record.payload.get_if<facts::SessionChanged>();
      facts_.push_back(
          {change != nullptr ? change->state : record.payload.type().kind, record.node, record.at});
      if (record.payload.is<facts::ClientReady>()) clients_.push_back(record.node);
    });
    std::sort(clients_.begin(), clients_.end());
    if (!result.faults.empty()) origin_ = result.faults.front().at;
  }

  // The first such fact from the fault on. Clients count from 1, and 0 is any node.
  double first(std::string_view kind, std::size_t client = 0) const {
    for (const Fact& fact : facts_) {
      const bool node_matches = client == 0 || fact.node == clients_.at(client - 1);
      if (fact.at >= origin_ && fact.kind == kind && node_matches) return seconds(fact.at - origin_);
    }
    return never;
  }

  Result result;

 private:
  struct Fact {
    std::string_view kind;
    NodeId node;
    TrueTime at;
  };

  std::vector<Fact> facts_;
  std::vector<NodeId> clients_;
  TrueTime origin_;
};

class Sample {
 public:
  void add(double value) { values_.insert(std::upper_bound(values_.begin(), values_.end(), value), value); }
  double min() const { return values_.front(); }
  double median() const { return values_[values_.size() / 2]; }
  double max() const { return values_.back(); }

 private:
  std::vector<double> values_;
};

}  // namespace locksim::zookeeper
