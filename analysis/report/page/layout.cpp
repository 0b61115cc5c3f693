#include "analysis/report/page/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace locksim::page {
namespace {

// A lane is a row for labels, rows of a bar with a thinner one under it, and another row for labels.
struct Measures {
  int above, bar, under, below;

  int row() const { return bar + 2 + (under > 0 ? under + 2 : 0); }
};

Measures measures_of(const Picture& picture, NodeId node, Density density) {
  const Plan& plan = *picture.plan;
  const bool full = density == Density::full;
  if (node == plan.resource && plan.locks.size() > 1) return {15, 8, 0, 0};
  if (node == plan.resource) return full ? Measures{20, 20, 0, 15} : Measures{15, 15, 0, 2};
  if (plan.is_server(node)) {
    const int keys = plan.semantics.by_primary() ? 14 : 0;
    return full && plan.server_count() <= 7 ? Measures{17, 18, keys, 4} : Measures{1, 14, keys, 0};
  }
  const std::size_t clients = picture.lanes.size() - plan.server_count() - 1;
  if (clients > (full ? 6 : 3)) return {3, 14, 4, 0};
  return full && clients <= 3 ? Measures{19, 21, 16, 15} : Measures{15, 16, 13, 0};
}

// A client that deals with several locks at once gets a row for each, up to a few.
class Rows {
 public:
  int add(const Span& span) {
    auto row = std::ranges::find(rows_, span.lock, &Row::lock);
    if (row == rows_.end()) {
      row = std::ranges::min_element(rows_, {}, &Row::busy_until);
      if (row->busy_until > span.from && rows_.size() < most) row = rows_.insert(rows_.end(), Row{});
    }
    *row = {span.lock, std::max(row->busy_until, span.to)};
    return static_cast<int>(row - rows_.begin());
  }
  int count() const { return static_cast<int>(rows_.size()); }

 private:
  static constexpr std::size_t most = 4;
  struct Row {
    LockId lock = LockId::none;
    TrueTime busy_until;
  };
  std::vector<Row> rows_{Row{}};
};

// With several locks, their counters stand above the resource's own line, each under a row for labels.
constexpr int counter_labels = 15, counter_bar = 15, counter_row = counter_labels + counter_bar + 1;

std::vector<std::string> joined_labels(const std::vector<const Span*>& bands) {
  std::vector<std::string_view> whole, brief;
  for (const Span* band : bands) {
    whole.emplace_back(band->labels.front());
    if (std::ranges::count(brief, band->labels.back()) == 0) brief.emplace_back(band->labels.back());
  }
  return {fmt::to_string(fmt::join(whole, " + ")), fmt::to_string(fmt::join(brief, " + "))};
}

// `bands` are those of one lane, in order of their starts.
void add_troubles(std::vector<Trouble>& troubles, const std::vector<const Span*>& bands, Interval window) {
  std::set<TrueTime> changes;
  for (const Span* band : bands) changes.insert({band->from, band->to});
  std::vector<const Span*> in_force;
  auto next = bands.begin();
  for (auto change = changes.begin(); change != changes.end(); ++change) {
    std::erase_if(in_force, [&](const Span* band) { return band->to <= *change; });
    for (; next != bands.end() && (*next)->from == *change; ++next) in_force.push_back(*next);
    if (in_force.empty()) continue;
    const bool lasts = std::ranges::any_of(in_force, [&](const Span* band) { return band->to > *change; });
    Trouble trouble{in_force.front()->node, *change, lasts ? *std::next(change) : *change, window,
                    joined_labels(in_force)};
    if (!troubles.empty() && troubles.back().node == trouble.node) {
      troubles.back().room.to = trouble.from;
      trouble.room.from = troubles.back().to;
    }
    troubles.push_back(std::move(trouble));
  }
}

std::string_view role_of(const Plan& plan, NodeId node) {
  if (node == plan.resource) return "resource";
  if (plan.is_client(node)) return "client";
  return sim::index(node) < static_cast<std::size_t>(plan.cluster.servers) ? "server"
                                                                           : plan.semantics.words.observer;
}

}  // namespace

const Lane* Layout::lane(NodeId node) const {
  const auto found = std::ranges::find(lanes, node, &Lane::node);
  return found == lanes.end() ? nullptr : &*found;
}

Layout lay_out(const Picture& picture, Density density) {
  const Plan& plan = *picture.plan;
  std::map<NodeId, Rows> rows;
  for (const NodeId node : picture.lanes) rows[node];
  std::vector<std::pair<const Span*, int>> shown;
  for (const Span& span : picture.spans) {
    if (!rows.contains(span.node) || (span.peer != NodeId::none && !rows.contains(span.peer))) continue;
    const bool stacks = plan.is_client(span.node) && style(span.ink).shape == Shape::bar;
    shown.emplace_back(&span, stacks ? rows[span.node].add(span) : 0);
  }

  Layout layout;
  if (plan.locks.size() > 1) {
    for (const LockId lock : picture.counters) {
      layout.counters.push_back({lock, layout.height + counter_labels + counter_bar / 2});
      layout.height += counter_row;
    }
  }
  const auto counter_top = [&](LockId lock) -> std::optional<int> {
    const auto row = std::ranges::find(layout.counters, lock, &CounterRow::lock);
    return row == layout.counters.end() ? std::nullopt : std::optional(row->line - counter_bar / 2);
  };
  for (const NodeId node : picture.lanes) {
    const Measures measures = measures_of(picture, node, density);
    const int top = layout.height;
    const int height = measures.above + rows[node].count() * measures.row() + measures.below;
    const int line = top + measures.above + measures.bar / 2;
    const int above = measures.above >= 12 ? top + measures.above / 2 - 1 : line;
    layout.lanes.push_back({.node = node,
                            .role = role_of(plan, node),
                            .top = top,
                            .height = height,
                            .line = line,
                            .edge = top + measures.above,
                            .above = above,
                            .below = measures.below >= 12 ? top + height - measures.below / 2 - 2 : above});
    layout.height += height;
  }

  const auto bars_of = [&](NodeId node) {
    const Measures measures = measures_of(picture, node, density);
    const Lane& lane = *layout.lane(node);
    return std::pair(lane.top + measures.above - 2, lane.top + lane.height - measures.below);
  };
  std::map<NodeId, std::vector<const Span*>> bands;
  for (const auto& [span, row] : shown) {
    const Lane& lane = *layout.lane(span->node);
    const Measures measures = measures_of(picture, span->node, density);
    const int top = lane.top + measures.above + row * measures.row();
    if (span->ink == Ink::bridge) {
      const auto [upper, lower] = std::minmax({bars_of(span->node), bars_of(span->peer)});
      layout.spans.push_back({span, upper.first, lower.second - upper.first});
    } else if (style(span->ink).shape == Shape::band) {
      layout.spans.push_back({span, lane.top + 1, lane.height - 2});
      bands[span->node].push_back(span);
    } else if (const auto counter = span->ink == Ink::value ? counter_top(span->lock) : std::nullopt) {
      layout.spans.push_back({span, *counter, counter_bar});
    } else if (measures.under > 0 && (span->ink == Ink::service || span->ink == Ink::key)) {
      layout.spans.push_back({span, top + measures.bar + 2, measures.under});
    } else {
      layout.spans.push_back({span, top, measures.bar});
    }
  }
  for (const auto& [node, own] : bands) add_troubles(layout.troubles, own, picture.window);
  for (const Mark& mark : picture.marks) {
    if (const auto top = counter_top(mark.lock)) {
      layout.marks.push_back({&mark, *top, *top - 8, *top - 8});
    } else if (const Lane* lane = layout.lane(mark.node)) {
      if (mark.lock != LockId::none && plan.locks.size() > 1) continue;  // Its counter has no row.
      layout.marks.push_back({&mark, lane->edge, lane->above, lane->below});
    }
  }
  return layout;
}

}  // namespace locksim::page
