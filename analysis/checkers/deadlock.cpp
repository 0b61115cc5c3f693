#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/depth_first_search.hpp>

#include "analysis/checkers/stall_cause.hpp"

namespace locksim::checkers {
namespace {

using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS>;

class RingFinder : public boost::default_dfs_visitor {
 public:
  explicit RingFinder(std::vector<NodeId>& ring) : ring_(&ring) {}

  void discover_vertex(std::size_t vertex, const Graph& /*graph*/) { path_.push_back(sim::node_id(vertex)); }
  void finish_vertex(std::size_t /*vertex*/, const Graph& /*graph*/) { path_.pop_back(); }
  void back_edge(Graph::edge_descriptor edge, const Graph& graph) {
    if (!ring_->empty()) return;
    ring_->assign(std::find(path_.begin(), path_.end(), sim::node_id(boost::target(edge, graph))),
                  path_.end());
  }

 private:
  std::vector<NodeId>* ring_;
  std::vector<NodeId> path_;
};

// A watch on a claim that has gone, or on one that its client has left behind, is no wait for that client.
bool watch_stands(const Evidence& evidence, const Ledger::Wait& wait) {
  if (wait.watched == NodeId::none) return false;
  const auto& watched_wait = evidence.ledger.node(wait.watched).wait;
  return watched_wait && wait.watched_since > watched_wait->event &&
         wait.watched_since > evidence.service.last_queued(wait.watched) &&
         std::ranges::count(evidence.service.queue(wait.lock), wait.watched, &ServiceView::Claim::client) ==
             1;
}

// Edges start only at running waiters: a ring through a frozen client may open by itself when its lease ends.
Graph wait_for_graph(const Evidence& evidence) {
  const std::vector<Ledger::Node>& nodes = evidence.ledger.nodes();
  Graph graph(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!nodes[i].wait || !nodes[i].running()) continue;
    const Ledger::Wait& wait = *nodes[i].wait;
    const auto waits_for = [&](NodeId other) {
      if (other != NodeId::none && sim::index(other) != i) boost::add_edge(i, sim::index(other), graph);
    };
    for (const Ledger::Party& holder : evidence.ledger.lock(wait.lock).holders) {
      if (conflict(holder.mode, wait.mode)) waits_for(holder.client);
    }
    if (watch_stands(evidence, wait)) waits_for(wait.watched);
  }
  return graph;
}

}  // namespace

std::vector<NodeId> find_deadlock(const Evidence& evidence, NodeId waiter) {
  const Graph graph = wait_for_graph(evidence);
  std::vector<NodeId> ring;
  std::vector<boost::default_color_type> colours(boost::num_vertices(graph), boost::white_color);
  boost::depth_first_visit(graph, sim::index(waiter), RingFinder(ring), colours.data());
  return ring;
}

}  // namespace locksim::checkers
