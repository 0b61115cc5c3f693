#include "analysis/story/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace locksim {
namespace {

constexpr std::size_t most_clients = 4;
constexpr std::size_t most_servers = 5;

struct Symbol {
  std::string_view glyph, meaning;
  Style tone;
};

// By Timeline::Mark.
constexpr std::array<Symbol, 10> symbols{{{" ", "", Style::plain},
                                          {"=", "leads", Style::dim},
                                          {"·", "waits", Style::plain},
                                          {"~", "fault", Style::warning},
                                          {"/", "cut off", Style::warning},
                                          {"z", "frozen", Style::warning},
                                          {"_", "down", Style::warning},
                                          {"█", "holds", Style::good},
                                          {"▒", "holds frozen", Style::warning},
                                          {"X", "overlap", Style::bad}}};

}  // namespace

Timeline::Timeline(const Plan& plan) : plan_(&plan), lanes_(plan.nodes.size()) {}

Timeline::Mark Timeline::Lane::now() const {
  if (down) return Mark::down;
  if (held > 0) return frozen > 0 ? Mark::holds_frozen : Mark::holds;
  if (frozen > 0) return Mark::frozen;
  if (cut_off > 0) return Mark::cut_off;
  if (waits) return Mark::waits;
  if (disturbed > 0) return Mark::disturbed;
  return leads ? Mark::leads : Mark::idle;
}

void Timeline::draw(Lane& lane, TrueTime from, TrueTime to, Mark mark) const {
  const auto column = [&](TrueTime at) {
    const double share = std::max(seconds(at) / seconds(plan_->duration), 0.0);
    return std::min(static_cast<std::size_t>(share * columns), columns - 1);
  };
  const std::size_t last = column(std::max(from, to - 1ns));
  for (std::size_t i = column(from); i <= last; ++i) lane.marks[i] = std::max(lane.marks[i], mark);
}

Timeline::Lane& Timeline::advance(NodeId node, TrueTime at) {
  Lane& lane = lanes_[sim::index(node)];
  if (at > lane.drawn) {
    draw(lane, lane.drawn, at, lane.now());
    lane.drawn = at;
  }
  return lane;
}

void Timeline::on_fault(const facts::Firing& firing, TrueTime at, int change) {
  for (const NodeId target : firing.targets) {
    Lane& lane = advance(target, at);
    switch (firing.kind) {
      case FaultKind::hang:
        lane.frozen += change;
        break;
      case FaultKind::partition:
        lane.cut_off += change;
        break;
      case FaultKind::delay:
      case FaultKind::slow_disk:
      case FaultKind::defrag:
      case FaultKind::clock_drift:
        lane.disturbed += change;
        break;
      case FaultKind::clock_step:
      case FaultKind::disconnect:
      case FaultKind::long_hold:
      case FaultKind::transfer_leader:
      case FaultKind::delete_lock:
      case FaultKind::evict:
        draw(lane, at, at, Mark::disturbed);
        break;
      default:  // The node's own records tell of these.
        break;
    }
  }
}

void Timeline::on_record(const sim::Record& record) {
  const sim::View fact = record.payload;
  const auto lane = [&]() -> Lane& { return advance(record.node, record.at); };
  if (record.kind == sim::RecordKind::start) {
    lane().down = false;
  } else if (record.kind == sim::RecordKind::stop) {
    Lane& stopped = lane();
    stopped.down = true;
    stopped.held = 0;
    stopped.waits = stopped.leads = false;
    stopped.frozen -= static_cast<int>(std::exchange(stopped.paused, false));
  } else if (record.kind == sim::RecordKind::pause || record.kind == sim::RecordKind::resume) {
    Lane& changed = lane();
    const bool paused = record.kind == sim::RecordKind::pause;
    changed.frozen += static_cast<int>(paused) - static_cast<int>(std::exchange(changed.paused, paused));
  } else if (const auto* began = fact.get_if<facts::FaultBegan>()) {
    on_fault(*began->firing, record.at, 1);
  } else if (const auto* ended = fact.get_if<facts::FaultEnded>()) {
    on_fault(*ended->firing, record.at, -1);
  } else if (fact.is<facts::Requested>() || fact.is<facts::GaveUp>()) {
    lane().waits = fact.is<facts::Requested>();
  } else if (fact.is<facts::Granted>()) {
    Lane& holder = lane();
    holder.waits = false;
    ++holder.held;
  } else if (fact.is<facts::Left>()) {
    --lane().held;
  } else if (fact.is<facts::LeaderElected>() || fact.is<facts::LeaderSteppedDown>()) {
    lane().leads = fact.is<facts::LeaderElected>();
  }
}

void Timeline::on_end(TrueTime end) {
  for (std::size_t node = 0; node < lanes_.size(); ++node) advance(sim::node_id(node), end);
}

// Those in a violation come first, then the first of the others to whom anything happened.
std::vector<NodeId> Timeline::rows(const Result& result) const {
  std::vector<NodeId> wanted;
  for (const Violation& violation : result.violations) {
    wanted.insert(wanted.end(), violation.clients.begin(), violation.clients.end());
    wanted.insert(wanted.end(), violation.servers.begin(), violation.servers.end());
  }
  for (std::size_t node = 0; node < lanes_.size(); ++node) {
    if (lanes_[node].marks != Lane().marks) wanted.push_back(sim::node_id(node));
  }
  std::set<NodeId> clients, others;
  for (const NodeId node : wanted) {
    if (plan_->is_client(node) && clients.size() < most_clients) clients.insert(node);
    if (node <= plan_->resource && others.size() < most_servers) others.insert(node);
  }
  std::vector<NodeId> chosen(clients.begin(), clients.end());
  chosen.insert(chosen.end(), others.begin(), others.end());
  return chosen;
}

std::string Timeline::axis() const {
  // The number of parts that gives the roundest labels.
  std::int64_t parts = 4;
  for (const std::int64_t candidate : {6, 5, 4}) {
    if (exact_text(plan_->duration / candidate).size() < exact_text(plan_->duration / parts).size() ||
        (candidate == 6 && plan_->duration % 60s == 0s)) {
      parts = candidate;
    }
  }
  std::string text;
  for (std::int64_t part = 0; part <= parts; ++part) {
    text += fmt::format("{:<{}}", "|" + rounded_text(plan_->duration / parts * part),
                        part < parts ? columns / static_cast<std::size_t>(parts) : 0);
  }
  return text;
}

std::string Timeline::text(const Result& result, const Screen& screen) const {
  const std::vector<NodeId> nodes = rows(result);
  if (nodes.empty()) return "";
  std::size_t width = 10;
  for (const NodeId node : nodes) width = std::max(width, display_width(printable(plan_->name(node))));

  std::string out = fmt::format("{:{}}  {}\n", "", width, screen.paint(axis(), Style::dim));
  std::set<Mark, std::greater<>> used;
  for (const NodeId node : nodes) {
    Lane lane = lanes_[sim::index(node)];
    for (const Violation& violation : result.violations) {
      if (violation.property == Property::mutual_exclusion &&
          std::ranges::count(violation.clients, node) > 0) {
        draw(lane, violation.since, violation.until.value_or(TrueTime(plan_->duration)), Mark::overlap);
      }
    }
    std::string row = fmt::format("{:>{}}  ", printable(plan_->name(node)), width);
    for (const Mark mark : lane.marks) {
      const Symbol& symbol = symbols[static_cast<std::size_t>(mark)];
      row += screen.paint(symbol.glyph, symbol.tone);
      if (mark != Mark::idle) used.insert(mark);
    }
    out += row.substr(0, row.find_last_not_of(' ') + 1) + '\n';
  }

  std::vector<std::string> legend;
  for (const Mark mark : used) {
    const Symbol& symbol = symbols[static_cast<std::size_t>(mark)];
    legend.push_back(screen.paint(symbol.glyph, symbol.tone) + " " +
                     screen.paint(symbol.meaning, Style::dim));
  }
  // Turns that are shorter than a column share one, which must not look like an overlap.
  if (used.size() <= 4)
    legend.push_back(screen.paint(
        fmt::format("(at some time in each {})", rounded_text(plan_->duration / columns)), Style::dim));
  return out + fmt::format("{:{}}  {}\n", "", used.size() > 8 ? 0 : width, fmt::join(legend, "  "));
}

}  // namespace locksim
