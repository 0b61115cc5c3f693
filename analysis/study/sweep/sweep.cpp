#include "analysis/study/sweep/sweep.hpp"

#include <fmt/core.h>

#include "analysis/report/text.hpp"
#include "scenarios/format/keys.hpp"
#include "scenarios/format/reader.hpp"
#include "sim/error.hpp"

namespace locksim::sweep {
namespace {

// These keep the sums of a row, and of all rows, within 64 bits.
constexpr std::uint64_t most_seeds = 1'000'000'000;
constexpr double most_years = 100'000;

}  // namespace

bool Sweep::has_jobs() const {
  return std::ranges::any_of(
      rows, [](const Row& row) { return (row.plan && row.plan->jobs) || row.summary.metrics.due_jobs > 0; });
}

std::string label_of(const Row& row) {
  std::string label = row.protocol;
  for (const std::string& setting : row.settings) {
    label += (label.size() == row.protocol.size() ? " with " : ", ") + setting;
    if (setting.ends_with('=')) label += unset;
  }
  return label;
}

Scenario scenario_of(const Base& base, const Row& row) {
  Scenario scenario = base.scenario;
  for (const std::string_view setting : row.settings) {
    const std::size_t equals = setting.find('=');
    set_key(scenario, setting.substr(0, equals), setting.substr(equals + 1), base.registry, base.files);
  }
  return scenario;
}

Row make_row(const Base& base, const Design& design, std::string_view protocol, std::vector<Value> values) {
  Row row{std::string(protocol), std::move(values)};
  for (std::size_t i = 0; i < design.axes.size(); ++i) {
    if (!row.values[i].text.empty())
      row.settings.push_back(design.axes[i].key + "=" + row.values[i].as_set());
  }
  try {
    Plan plan = make_plan(scenario_of(base, row), protocols::find_protocol(base.registry, protocol));
    if (seconds(plan.duration) / seconds(365 * 24h) * static_cast<double>(design.seeds.count) > most_years) {
      throw LimitExceeded(
          fmt::format("the seeds add up to more than the limit of {} simulated years", most_years));
    }
    row.ttl_s = seconds(plan.ttl);
    if (!plan.semantics.servers || plan.semantics.has_ttl())
      row.effective_ttl_s = seconds(plan.effective_ttl);
    row.fault_labels = fault_labels(plan);
    row.plan = std::make_shared<const Plan>(std::move(plan));
  } catch (const InputError& error) {
    row.problem = error.what();
  }
  return row;
}

Sweep make_sweep(const Base& base, Design design) {
  if (design.seeds.count > most_seeds) {
    throw LimitExceeded(fmt::format("--seeds is above the limit of {}", with_commas(most_seeds)));
  }
  std::size_t combinations = 1;
  for (const Axis& axis : design.axes) {
    if (axis.values.size() > base.most_rows / combinations) refuse_rows(base.most_rows);
    combinations *= axis.values.size();
  }
  if (design.protocols.size() > base.most_rows / combinations) refuse_rows(base.most_rows);

  design.scenario = write_scenario(base.scenario, base.registry);
  Sweep sweep{std::move(design)};
  sweep.origin.title = base.scenario.settings.text(keys::title);
  sweep.origin.lesson = base.scenario.settings.text(keys::lesson);
  for (const std::string& protocol : sweep.design.protocols) {
    for (std::size_t combination = 0; combination < combinations; ++combination) {
      std::vector<Value> values;
      std::size_t stride = combinations;
      for (const Axis& axis : sweep.design.axes) {
        stride /= axis.values.size();
        values.push_back(axis.values[combination / stride % axis.values.size()]);
      }
      sweep.rows.push_back(make_row(base, sweep.design, protocol, std::move(values)));
    }
  }
  return sweep;
}

}  // namespace locksim::sweep
