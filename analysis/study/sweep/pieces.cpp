#include "analysis/study/sweep/pieces.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "analysis/study/envelope.hpp"
#include "analysis/study/sweep/runner.hpp"
#include "scenarios/format/reader.hpp"

namespace locksim::sweep {
namespace {

bool same_axis(const Axis& a, const Axis& b) {
  return a.key == b.key && std::equal(a.values.begin(), a.values.end(), b.values.begin(), b.values.end(),
                                      [](const Value& x, const Value& y) { return x.hash == y.hash; });
}

// Empty if they are the same sweep.
std::string difference(const Sweep& one, const Sweep& other) {
  const Design &a = one.design, &b = other.design;
  if (a.model != b.model) return fmt::format("the simulator's model ({} and {})", a.model, b.model);
  if (a.scenario != b.scenario) return "the scenario or --set";
  if (a.protocols != b.protocols) return "--protocol";
  if (!std::equal(a.axes.begin(), a.axes.end(), b.axes.begin(), b.axes.end(), same_axis)) return "--vary";
  if (a.precision != b.precision) return "--precision";
  if (a.seeds.first != b.seeds.first) return "--first-seed";
  if (a.seeds.count != b.seeds.count) return fmt::format("--seeds ({} and {})", a.seeds.count, b.seeds.count);
  if (a.limits.events_per_run != b.limits.events_per_run) return "--max-events";
  if (one.shard.count != other.shard.count) {
    return fmt::format("the number of shards ({} and {})", one.shard.count, other.shard.count);
  }
  return one.rows.size() == other.rows.size() ? "" : "the number of rows";
}

void require_complete(const std::vector<Piece>& shards) {
  std::vector<std::pair<std::uint64_t, std::string>> numbers;
  for (const auto& [source, sweep] : shards) {
    numbers.emplace_back(sweep.shard.number, source);
    for (std::size_t row = 0; row < sweep.rows.size(); ++row) {
      if (next_seeds(sweep, row).count == 0) continue;
      throw InputError(fmt::format("{} is unfinished; run its sweep again with --resume", source));
    }
  }
  require_each_shard(std::move(numbers), shards.front().sweep.shard.count);
}

Row merge_row(const std::vector<Piece>& shards, std::size_t place) {
  std::vector<std::pair<std::uint64_t, const Row*>> parts;
  parts.reserve(shards.size());
  for (const Piece& shard : shards)
    parts.emplace_back(seeds_of(shard.sweep, place).first, &shard.sweep.rows[place]);
  std::sort(parts.begin(), parts.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  Row row = shards.front().sweep.rows[place];
  row.summary = {};
  for (const auto& [first_seed, part] : parts) {
    if (!part->ok()) return *part;
    row.summary.merge(part->summary);
  }
  return row;
}

}  // namespace

void resume(Sweep& sweep, Piece checkpoint, const protocols::Registry& registry) {
  if (checkpoint.sweep.design.model != sweep.design.model) {
    throw InputError(
        fmt::format("{} holds runs of model {}, which cannot be mixed with those of model {}. Finish it "
                    "with the release that began it, or leave out --resume to start afresh",
                    checkpoint.source, checkpoint.sweep.design.model, sweep.design.model));
  }
  // Another release may lay the same scenario out in another way.
  std::string& scenario = checkpoint.sweep.design.scenario;
  scenario = write_scenario(read_scenario(scenario, checkpoint.source, registry), registry);
  std::string differs = difference(checkpoint.sweep, sweep);
  if (differs.empty() && checkpoint.sweep.shard.number != sweep.shard.number) differs = "--shard";
  if (!differs.empty()) {
    throw InputError(
        fmt::format("{} is the checkpoint of another sweep: they differ in {}. Repeat that sweep's "
                    "command, or leave out --resume to start afresh",
                    checkpoint.source, differs));
  }
  for (std::size_t i = 0; i < sweep.rows.size(); ++i) {
    Row& saved = checkpoint.sweep.rows[i];
    if (!sweep.rows[i].ok()) continue;
    sweep.rows[i].summary = std::move(saved.summary);
    sweep.rows[i].problem = std::move(saved.problem);
    sweep.rows[i].problem_seed = saved.problem_seed;
  }
}

Sweep merge(std::vector<Piece> shards) {
  LOCKSIM_ASSERT(!shards.empty());
  for (const Piece& shard : shards) {
    const std::string differs = difference(shards.front().sweep, shard.sweep);
    if (differs.empty()) continue;
    throw InputError(fmt::format("{} and {} are not shards of one sweep: they differ in {}",
                                 shards.front().source, shard.source, differs));
  }
  std::sort(shards.begin(), shards.end(), [](const Piece& a, const Piece& b) {
    return std::tie(a.sweep.shard.number, a.source) < std::tie(b.sweep.shard.number, b.source);
  });
  require_complete(shards);
  Sweep whole{shards.front().sweep.design, shards.front().sweep.origin};
  for (std::size_t row = 0; row < shards.front().sweep.rows.size(); ++row)
    whole.rows.push_back(merge_row(shards, row));
  return whole;
}

}  // namespace locksim::sweep
