#pragma once

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "protocols/etcd/facts.hpp"
#include "tests/support/play.hpp"

namespace locksim::etcd::test {

using locksim::test::count_violated;
using locksim::test::Overrides;

inline constexpr double never = std::numeric_limits<double>::infinity();
// After three servers and the resource.
inline constexpr NodeId c1 = sim::node_id(4), c2 = sim::node_id(5), c3 = sim::node_id(6);

inline Plan plan(std::string_view scenario, Overrides overrides = {}) {
  return locksim::test::plan(scenario, "etcd", overrides);
}

// One run, and its facts to look things up in. Times are true seconds.
class Trial {
 public:
  Trial(const Plan& plan, int seed) {
    result = locksim::test::play(plan, static_cast<std::uint64_t>(seed), [this](const sim::Record& record) {
      if (record.kind != sim::RecordKind::fact || record.payload.is<facts::Committed>()) return;
      facts_.push_back({seconds(record.at), record.node, sim::Payload(record.payload)});
    });
  }

  template <class T>
  struct Stated {
    double at = never;
    NodeId node = NodeId::none;
    T fact{};
  };
  // By `node`, or by anyone.
  template <class T>
  std::vector<Stated<T>> all(NodeId node = NodeId::none, double from = 0) const {
    std::vector<Stated<T>> found;
    for (const auto& [at, by, payload] : facts_) {
      const T* fact = payload.view().template get_if<T>();
      if (fact != nullptr && at >= from && (node == NodeId::none || node == by))
        found.push_back({at, by, *fact});
    }
    return found;
  }
  template <class T>
  double first(NodeId node = NodeId::none, double from = 0) const {
    const auto found = all<T>(node, from);
    return found.empty() ? never : found.front().at;
  }
  double granted(NodeId client) const { return first<facts::Granted>(client); }
  double done(NodeId client) const { return first<facts::SessionChanged>(client); }
  // When the client last heard that its lease was renewed, before `until`.
  double last_renewal(NodeId client, double until) const {
    double last = -never;
    for (const auto& moved : all<facts::DeadlineMoved>(client, -never))
      last = moved.at < until ? moved.at : last;
    return last;
  }
  NodeId first_leader() const {
    NodeId leader = NodeId::none;
    for (const auto& won : all<facts::LeaderElected>(NodeId::none, -never))
      leader = won.at < 0 ? won.node : leader;
    return leader;
  }

  Result result;

 private:
  std::vector<Stated<sim::Payload>> facts_;
};

struct Spread {
  double low = 0, median = 0, high = 0;
};

// Of what `measure` gives for seeds 1 to `seeds`.
template <class Measure>
Spread spread(int seeds, const Measure& measure) {
  std::vector<double> values;
  for (int seed = 1; seed <= seeds; ++seed) values.push_back(measure(seed));
  std::sort(values.begin(), values.end());
  return {values.front(), values[values.size() / 2], values.back()};
}

template <class Predicate>
int count_trials(const Plan& plan, int seeds, const Predicate& predicate) {
  int count = 0;
  for (int seed = 1; seed <= seeds; ++seed) count += predicate(Trial(plan, seed)) ? 1 : 0;
  return count;
}

}  // namespace locksim::etcd::test
