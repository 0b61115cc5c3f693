#include <fmt/core.h>

#include <filesystem>

#include "analysis/study/sweep/pieces.hpp"
#include "analysis/study/sweep/precision.hpp"
#include "analysis/study/sweep/saved.hpp"
#include "cli/checkpoint.hpp"
#include "cli/files.hpp"
#include "cli/shards.hpp"
#include "cli/sweeping.hpp"
#include "cli/terminal.hpp"
#include "sim/hash.hpp"

namespace locksim::cli {
namespace {

namespace fs = std::filesystem;

constexpr Flag precision{.name = "--precision",
                         .value = "P",
                         .help =
                             "Stop a row once each chance is known to within plus or minus P, such as 1%. "
                             "--seeds is then the most, and by default enough."};
constexpr Flag resume{.name = "--resume", .help = "Go on from the checkpoint of a sweep that was stopped."};
constexpr Flag checkpoint{
    .name = "--checkpoint",
    .value = "F",
    .help = "Where to keep it. The default is beside the output file, or else in this folder.",
    .output = true};
constexpr Flag no_checkpoint{.name = "--no-checkpoint", .help = "Keep none."};

bool is_plain_file(const std::string& path) {
  std::error_code ignored;
  return !is_standard_output(path) && !path.starts_with("/dev/fd/") && !fs::is_other(path, ignored);
}

// Empty if none is kept. The sweep has not begun.
std::string checkpoint_path(const Arguments& arguments, const sweep::Sweep& sweep) {
  if (arguments.has(no_checkpoint)) {
    if (!arguments.has(resume) && !arguments.has(checkpoint)) return "";
    throw InputError("--no-checkpoint does not go with --resume or --checkpoint");
  }
  if (arguments.has(checkpoint)) {
    if (is_plain_file(arguments.text(checkpoint))) return arguments.text(checkpoint);
    throw InputError("--checkpoint takes an ordinary file; --no-checkpoint keeps none");
  }
  for (const Flag& flag : {flags::shard_file, flags::csv, flags::sweep_page}) {
    if (arguments.has(flag) && is_plain_file(arguments.text(flag)))
      return arguments.text(flag) + ".checkpoint";
  }
  return fmt::format("locksim-{:08x}.checkpoint", sim::hash_text(sweep::save(sweep)) >> 32U);
}

void take_up(const Arguments& arguments, const std::string& path, sweep::Sweep& sweep) {
  std::error_code error;
  if (!fs::exists(path, error)) {
    if (arguments.has(resume))
      warn(fmt::format("there is no checkpoint {}, so the sweep starts from the beginning", path));
  } else if (arguments.has(resume)) {
    sweep::resume(sweep, {path, sweep::load(read_file(path, largest_piece), path)}, arguments.registry());
    warn(fmt::format("going on from the {} in {}", counted(runs_done(sweep), "run"), path));
  } else {
    // A forgotten --resume must not cost the earlier work.
    std::string aside = path + ".old";
    for (int number = 2; fs::exists(aside, error); ++number) aside = fmt::format("{}.old{}", path, number);
    fs::rename(path, aside, error);
    if (error) throw InputError(fmt::format("cannot move {} aside: {}", path, error.message()));
    warn(fmt::format("starting afresh, since there is no --resume; the earlier checkpoint is now {}", aside));
  }
}

Exit sweep_all(const Arguments& arguments) {
  const Source source = load_scenario(arguments);
  const std::optional<double> wanted = chosen_share(arguments, precision, "0.0001..0.5");
  sweep::Design design = chosen_design(arguments, source, wanted ? sweep::seeds_for(*wanted) : 100);
  design.precision = wanted;
  sweep::Sweep sweep = plan_sweep(arguments, source, std::move(design));
  sweep.shard = chosen_shard(arguments);
  require_a_row(sweep);

  std::optional<Checkpoint> kept;
  if (const std::string path = checkpoint_path(arguments, sweep); !path.empty()) {
    take_up(arguments, path, sweep);
    kept.emplace(path, sweep);
  }
  const auto work = [&](sweep::Execution execution) {
    execution.guard = kept ? &kept->guard() : nullptr;
    run_sweep(sweep, execution);
  };
  execute(arguments, replay_of(arguments, sweep), work, runs_done(sweep));

  if (arguments.has(flags::shard)) {
    write_shard(arguments, sweep::save(sweep));
  } else {
    write_sweep(arguments, sweep);
  }
  if (kept) kept->discard();
  if (!arguments.has(flags::shard)) require_a_row(sweep);
  return Exit::done;
}

}  // namespace

Command sweep_command() {
  return {
      .name = "sweep",
      .summary = "Every combination of some settings, on many seeds each.",
      .details =
          "All rows use the same seeds. Chances and rates come with 95% intervals. A row that cannot run "
          "says why, and the others still do. The figures do not depend on --jobs, --shard or --resume.",
      .example =
          "locksim sweep chaos --vary lock.ttl=2s..20s:2s --csv ttl.csv\n"
          "locksim sweep chaos --vary cluster.servers=3,5,7 --precision 2%",
      .flags = {flags::scenario, flags::vary, flags::protocols, flags::set, flags::seeds, flags::first_seed,
                precision, flags::csv, flags::sweep_page, flags::json, resume, checkpoint, no_checkpoint,
                flags::shard, flags::shard_file, flags::jobs, flags::max_events, flags::max_rows},
      .run = sweep_all};
}

}  // namespace locksim::cli
