#include "analysis/study/advice/advice.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "scenarios/format/keys.hpp"

namespace locksim::advice {
namespace {

using sweep::Axis;
using sweep::Base;
using sweep::Row;
using sweep::Value;

Axis axis_of(const Base& base, const Setting& setting, const std::string& values) {
  const std::string text = std::string(setting.key) + "=" + values;
  return sweep::parse_axes({&text, 1}, base).front();
}

// A guard may mend the conditions on the data, so this is the best row of those that fail the fewest others.
const Row* closest(const Advice& advice, std::string_view protocol) {
  const Row* best = nullptr;
  std::pair<int, std::size_t> best_distance;
  for (std::size_t place = 0; place < advice.search.candidates.size(); ++place) {
    const Row& row = advice.search.sweep.rows[place];
    const Candidate& candidate = advice.search.candidates[place];
    if (row.protocol != protocol || !row.ok()) continue;
    std::pair distance(row.summary.without_grant.runs > 0 ? 1 : 0, candidate.rank);
    for (std::size_t i = 0; i < advice.conditions.size(); ++i) {
      const bool fails = candidate.judgements[i].standing >= Judgement::Standing::fails;
      distance.first += fails && !advice.conditions[i].concerns_data() ? 1 : 0;
    }
    if (best == nullptr || distance < best_distance)
      std::tie(best, best_distance) = std::pair(&row, distance);
  }
  return best;
}

// A sweep of chosen rows, with the guard as one of its axes.
class GuardedRows {
 public:
  GuardedRows(const Base& base, const sweep::Sweep& search)
      : base_(base),
        guards_(axis_of(base, keys::guard,
                        base.scenario.settings.has(keys::job_period) ? "fence,owner,version,unique"
                                                                     : "fence,owner,version")),
        sweep_{search.design, search.origin} {
    std::vector<Axis>& axes = sweep_.design.axes;
    place_ = std::find_if(axes.begin(), axes.end(), [](const Axis& a) { return a.key == keys::guard.key; }) -
             axes.begin();
    axes.resize(std::max(axes.size(), place_ + 1));
    axes[place_] = guards_;
  }

  void add(std::string_view protocol, std::vector<Value> values) {
    values.resize(sweep_.design.axes.size());
    for (const Value& guard : guards_.values) {
      values[place_] = guard;
      Row row = sweep::make_row(base_, sweep_.design, protocol, values);
      const bool idle_fence =
          row.ok() && row.plan->guard == Guard::fence && !row.plan->service->features().tokens;
      if (!idle_fence) sweep_.rows.push_back(std::move(row));
    }
  }

  sweep::Sweep take() { return std::move(sweep_); }

 private:
  const Base& base_;
  Axis guards_;
  sweep::Sweep sweep_;
  std::size_t place_ = 0;
};

// A lock without a TTL is one choice, not one for each TTL that is tried.
void merge_idle_ttls(const Base& base, sweep::Sweep& sweep) {
  const std::vector<Axis>& axes = sweep.design.axes;
  const auto ttls = std::ranges::find(axes, keys::ttl.key, &Axis::key);
  if (ttls == axes.end()) return;
  std::set<std::string> merged;
  for (Row& row : std::exchange(sweep.rows, {})) {
    if (row.ok() && !row.effective_ttl_s) {
      row.values[ttls - axes.begin()] = {};
      row = sweep::make_row(base, sweep.design, row.protocol, row.values);
      if (!merged.insert(label_of(row)).second) continue;
    }
    sweep.rows.push_back(std::move(row));
  }
}

// Those of a row that still mean something without a lock service.
std::vector<Value> workload_values(const Base& base, const Row& row, const std::vector<Axis>& axes) {
  std::vector<Value> values = row.values;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::string table = axes[i].key.substr(0, axes[i].key.find('.'));
    const auto owns = [&](const protocols::Protocol* protocol) { return protocol->name == table; };
    if (axes[i].key == keys::ttl.key || table == "cluster" ||
        std::any_of(base.registry.begin(), base.registry.end(), owns)) {
      values[i] = {};
    }
  }
  return values;
}

}  // namespace

Axis usual_ttls(const Base& base, bool within_run) {
  constexpr std::array<Duration, 18> ladder{10ms, 20ms, 50ms, 100ms, 200ms, 500ms, 1s,    2s,    5s,
                                            10s,  20s,  30s,  1min,  2min,  5min,  10min, 30min, 1h};
  const Duration own = base.scenario.settings.duration(keys::ttl);
  std::set<Duration> ttls{own};
  for (const Duration ttl : ladder) {
    if (ttl >= own / 10 && ttl <= own * 10 &&
        (!within_run || ttl < base.scenario.settings.duration(keys::duration)))
      ttls.insert(ttl);
  }
  std::string values;
  for (const Duration ttl : ttls) values += (values.empty() ? "" : ",") + exact_text(ttl);
  return axis_of(base, keys::ttl, values);
}

Advice advise(const Base& base, sweep::Sweep sweep, std::vector<Condition> conditions,
              const sweep::Execution& each_batch) {
  // The search runs in many batches, and the count goes on from one to the next.
  sweep::Execution execution = each_batch;
  std::uint64_t before = 0;
  execution.progress = [&](std::uint64_t done, std::uint64_t total) {
    if (each_batch.progress) each_batch.progress(before + done, before + total);
    if (done == total) before += total;
  };
  Advice advice{std::move(conditions)};
  const Rules usual{.conditions = advice.conditions,
                    .scenario_of = [&base](const Row& row) { return scenario_of(base, row); }};
  merge_idle_ttls(base, sweep);
  advice.search = hold_contest(std::move(sweep), usual, execution);
  if (advice.search.pick) return advice;

  const sweep::Design& design = advice.search.sweep.design;
  GuardedRows with_lock(base, advice.search.sweep), without_lock(base, advice.search.sweep);
  const Row* any = nullptr;
  for (const std::string& protocol : design.protocols) {
    const Row* row = closest(advice, protocol);
    if (row == nullptr) continue;
    any = row;
    if (row->plan->semantics.servers) with_lock.add(protocol, row->values);
  }
  if (any == nullptr) return advice;
  without_lock.add("none", workload_values(base, *any, design.axes));
  const auto try_rows = [&](sweep::Sweep rows, const Rules& rules) {
    if (!rows.rows.empty()) advice.alternatives.push_back(hold_contest(std::move(rows), rules, execution));
  };
  try_rows(with_lock.take(), usual);
  // A fault that fires with a lock and not without one struck a server or a waiter, and there are none.
  Rules lockless = usual;
  for (std::size_t fault = 0; fault < any->summary.fired.size(); ++fault) {
    if (any->summary.fired[fault] > 0) lockless.excused_faults.push_back(fault);
  }
  try_rows(without_lock.take(), lockless);
  return advice;
}

}  // namespace locksim::advice
