#include "analysis/study/risk/episodes/census.hpp"

#include <algorithm>
#include <utility>

#include "scenarios/run/facts.hpp"
#include "scenarios/run/run.hpp"

namespace locksim::risk {

Census::Census(const Plan& plan, std::uint64_t seed, const sim::Limits& limits, TrueTime since,
               TrueTime until, bool detail)
    : plan_(plan), since_(since), until_(until), detail_(detail), nodes_(plan.nodes.size()) {
  Simulation simulation(plan, seed, *this, limits);
  // An fsync is seen only when it ends.
  simulation.advance_to(detail ? until + std::min<Duration>(10 * plan.fsync.median(), 1s) : until);
  for (std::size_t i = 0; i < nodes_.size(); ++i) end_holding(sim::node_id(i), until);
}

void Census::note(std::vector<Draw>& draws, Draw draw) const {
  if (draw.at > since_ && draw.at <= until_) draws.push_back(draw);
}

void Census::end_holding(NodeId client, TrueTime at) {
  const std::optional<TrueTime> since = std::exchange(nodes_[sim::index(client)].holds_since, std::nullopt);
  if (since && *since < until_ && at > since_)
    holdings_.push_back({std::max(*since, since_), std::min(at, until_), client});
}

void Census::on_record(const sim::Record& record) {
  if (record.node == NodeId::none) return;
  if (detail_ && record.at > since_) times_.emplace_back(record.id, record.at);
  Node& node = nodes_[sim::index(record.node)];
  const sim::View fact = record.payload;
  if (record.kind == sim::RecordKind::send) {
    note(packets_, {record.at, record.node, record.peer});
  } else if (record.kind == sim::RecordKind::synced) {
    // It began when it was asked for, or when the one before it ended.
    const auto asked = std::ranges::lower_bound(times_, std::pair(record.cause, TrueTime::min()));
    const bool known = asked != times_.end() && asked->first == record.cause;
    note(fsyncs_, {std::max(known ? asked->second : since_, node.last_synced), record.node});
    node.last_synced = record.at;
  } else if (record.kind == sim::RecordKind::stop || fact.is<facts::Left>()) {
    end_holding(record.node, record.at);
  } else if (fact.is<facts::Granted>()) {
    if (!node.holds_since) node.holds_since = record.at;
  } else if (fact.is<facts::Requested>()) {
    if (!node.round_since) node.round_since = record.at;
  } else if (fact.is<facts::RoundEnded>() && node.round_since) {
    longest_round_ = std::max(longest_round_, record.at - *std::exchange(node.round_since, std::nullopt));
  } else if (const auto* stepped = fact.get_if<facts::Stepped>(); stepped && stepped->step == Step::read) {
    note(holds_, {record.at, record.node});
  }
}

std::vector<Census::Draw> Census::draws_of(const Source& source) const {
  if (source.type == Source::Type::fsync) return fsyncs_;
  if (source.type == Source::Type::loss) return packets_;
  const auto node = [this](NodeId id) -> const NodePlan& { return plan_.nodes[sim::index(id)]; };
  std::vector<Draw> draws;
  for (const Draw& draw : source.type == Source::Type::hold ? holds_ : packets_) {
    if (source.type == Source::Type::hold && node(draw.node).table == source.table) draws.push_back(draw);
    for (const Source::Hop& hop : source.hops) {
      if (hop.from == node(draw.node).site && hop.to == node(draw.peer).site) draws.push_back(draw);
    }
  }
  return draws;
}

}  // namespace locksim::risk
