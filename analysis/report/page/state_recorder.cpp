#include "analysis/report/page/state_recorder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "analysis/report/page/escape.hpp"
#include "analysis/story/narration.hpp"
#include "sim/hash.hpp"
#include "sim/world.hpp"

namespace locksim::page {
namespace {

// Rows are told apart by their hashes alone, and std::hash has only 32 bits in WebAssembly.
struct ValueHash {
  template <class T>
  std::uint64_t operator()(const T& value) const {
    if constexpr (requires { value.time_since_epoch(); }) {
      return (*this)(value.time_since_epoch());
    } else if constexpr (requires { value.count(); }) {
      return static_cast<std::uint64_t>(value.count());
    } else if constexpr (std::is_same_v<T, std::string>) {
      return sim::hash_text(value);
    } else if constexpr (std::is_same_v<T, double>) {
      return std::bit_cast<std::uint64_t>(value);
    } else if constexpr (std::is_same_v<T, std::monostate>) {
      return 0;
    } else {
      return static_cast<std::uint64_t>(value);
    }
  }
};

std::uint64_t hash_of_row(const sim::Fields& fields) {
  std::uint64_t hash = 0;
  for (const auto& [name, value] : fields.items()) {
    hash = sim::scramble(hash + sim::hash_text(name) + value.index());
    hash = sim::scramble(hash + std::visit(ValueHash(), value));
  }
  return hash;
}

}  // namespace

StateRecorder::StateRecorder(const Plan& plan, const std::vector<NodeId>& lanes, StateLog& log,
                             std::size_t most_bytes)
    : plan_(&plan), log_(&log), by_node_(plan.nodes.size()), most_bytes_(most_bytes) {
  for (const NodeId node : lanes) log.histories.push_back({.node = node});
  for (History& history : log.histories) by_node_[sim::index(history.node)] = &history;
}

void StateRecorder::begin(const sim::World& world) {
  world_ = &world;
  sample_clocks(EventId::none);
  for (const History& history : log_->histories) sample_state(history.node, EventId::none);
}

void StateRecorder::on_record(const sim::Record& record) {
  using sim::RecordKind;
  finish();
  if (record.kind == RecordKind::fact && record.node == NodeId::none) last_fault_ = record.id;
  if (record.kind == RecordKind::stop) sample_state(record.node, record.id, false);
  const bool by_product = record.kind == RecordKind::fact || record.kind == RecordKind::send ||
                          record.kind == RecordKind::stall || record.kind == RecordKind::drop;
  if (!by_product) handling_ = record.id;
}

void StateRecorder::on_handled(NodeId node) { sample_state(node, handling_); }

void StateRecorder::finish() {
  if (last_fault_ != EventId::none) sample_clocks(std::exchange(last_fault_, EventId::none));
}

void StateRecorder::sample_clocks(EventId since) {
  for (History& history : log_->histories) {
    const NodeId node = history.node;
    const ClockSample sample{.since = since,
                             .at = world_->now(),
                             .wall = world_->wall(node),
                             .monotonic = world_->monotonic(node),
                             .wall_error = world_->wall_error(node),
                             .monotonic_error = world_->monotonic_error(node),
                             .rate = world_->clock_rate(node)};
    const auto setting = [](const ClockSample& clocks) {
      return std::pair(clocks.wall_error - clocks.monotonic_error, clocks.rate);
    };
    if (history.clocks.empty() || setting(history.clocks.back()) != setting(sample)) {
      history.clocks.push_back(sample);
    }
  }
}

void StateRecorder::sample_state(NodeId node, EventId since, bool running) {
  History* history = by_node_[sim::index(node)];
  if (history == nullptr || history->until != EventId::none) return;
  if (log_->states.bytes() + log_->tables.bytes() + log_->rows.bytes() > most_bytes_) {
    history->until = since;
    return;
  }
  std::int32_t state = -1;
  if (const sim::Process* process = running ? world_->process(node) : nullptr) {
    sim::Fields fields;
    process->describe(fields);
    state = add_state(fields);
  }
  if (history->states.empty() || history->states.back().second != state) {
    history->states.emplace_back(since, state);
  }
}

std::int32_t StateRecorder::add_state(const sim::Fields& fields) {
  using Table = std::pair<std::string_view, std::vector<std::int32_t>>;
  std::vector<Table> tables{{"", {add_row(fields)}}};
  for (const auto& [name, row] : fields.rows()) {
    auto table = std::ranges::find(tables, name, &Table::first);
    if (table == tables.end()) table = tables.insert(table, {name, {}});
    table->second.push_back(add_row(row));
  }
  std::vector<std::int32_t> numbers;
  numbers.reserve(tables.size());
  for (const auto& [name, rows] : tables) {
    numbers.push_back(log_->tables.add(fmt::format("[{},[{}]]", json_text(name), fmt::join(rows, ","))));
  }
  return log_->states.add(fmt::format("[{}]", fmt::join(numbers, ",")));
}

std::int32_t StateRecorder::add_row(const sim::Fields& fields) {
  const auto [known, added] = rows_by_hash_.try_emplace(hash_of_row(fields));
  if (!added) return known->second;
  std::vector<std::string> items;
  for (const auto& [name, value] : fields.items()) {
    // A clock's reading stays a number: the page shows the time that is left at its cursor.
    std::string shown;
    if (const auto* wall = std::get_if<WallTime>(&value)) {
      shown = fmt::format(R"({{"wall":{}}})", seconds(wall->time_since_epoch()));
    } else if (const auto* monotonic = std::get_if<MonotonicTime>(&value)) {
      shown = fmt::format(R"({{"monotonic":{}}})", seconds(monotonic->time_since_epoch()));
    } else {
      shown = json_text(field_text(*plan_, value));
    }
    items.push_back(fmt::format("[{},{}]", json_text(name), shown));
  }
  known->second = log_->rows.add(fmt::format("[{}]", fmt::join(items, ",")));
  return known->second;
}

}  // namespace locksim::page
