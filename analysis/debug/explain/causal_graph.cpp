#include "analysis/debug/explain/causal_graph.hpp"

#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/range/iterator_range_core.hpp>

namespace locksim::explaining {
namespace {

using Graph = boost::compressed_sparse_row_graph<boost::directedS>;
using EdgeList = std::vector<std::pair<std::size_t, std::size_t>>;

Graph make_graph(const EdgeList& edges, std::size_t vertices) {
  return {boost::edges_are_unsorted_multi_pass, edges.begin(), edges.end(), vertices};
}

}  // namespace

struct CausalGraph::Edges {
  Graph to_effects;
  Graph to_past;
};

CausalGraph::CausalGraph(std::span<const Event> events) : events_(events) {
  EdgeList to_effects, to_past;
  std::map<NodeId, std::size_t> latest;
  for (const Event& event : events) {
    if (const Event* cause = find(event.cause)) {
      to_effects.emplace_back(vertex(*cause), vertex(event));
      to_past.emplace_back(vertex(event), vertex(*cause));
    }
    // No process sees a stall or a drop.
    if (event.node == NodeId::none || event.kind == RecordKind::stall || event.kind == RecordKind::drop)
      continue;
    if (latest.contains(event.node)) to_past.emplace_back(vertex(event), latest[event.node]);
    latest[event.node] = vertex(event);
  }
  edges_ = std::make_unique<const Edges>(
      Edges{make_graph(to_effects, events.size()), make_graph(to_past, events.size())});
}

CausalGraph::~CausalGraph() = default;

const Event* CausalGraph::find(EventId id) const {
  const auto found = std::ranges::lower_bound(events_, id, {}, &Event::id);
  return found != events_.end() && found->id == id ? &*found : nullptr;
}

std::span<const Event> CausalGraph::between(EventId after, EventId before) const {
  const auto first = std::ranges::upper_bound(events_, after, {}, &Event::id);
  return {first, std::max(first, std::ranges::lower_bound(events_, before, {}, &Event::id))};
}

std::vector<const Event*> CausalGraph::effects(const Event& event) const {
  std::vector<const Event*> found;
  for (const std::size_t effect :
       boost::make_iterator_range(adjacent_vertices(vertex(event), edges_->to_effects))) {
    found.push_back(&events_[effect]);
  }
  return found;
}

std::vector<const Event*> CausalGraph::causes(const Event& event, EventId earliest) const {
  std::vector<const Event*> found;
  for (const Event* cause = find(event.cause); cause != nullptr && cause->id >= earliest;
       cause = find(cause->cause)) {
    found.push_back(cause);
  }
  return found;
}

std::vector<const Event*> CausalGraph::past(const Event& event) const {
  std::vector<boost::default_color_type> colours(events_.size());
  boost::breadth_first_search(edges_->to_past, vertex(event), boost::color_map(colours.data()));
  std::vector<const Event*> found;
  for (const Event& earlier : between(EventId::none, event.id)) {
    if (colours[vertex(earlier)] != boost::white_color) found.push_back(&earlier);
  }
  return found;
}

}  // namespace locksim::explaining
