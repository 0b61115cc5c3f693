#include <fmt/core.h>

#include "analysis/study/sweep/pieces.hpp"
#include "analysis/study/sweep/saved.hpp"
#include "cli/files.hpp"
#include "cli/sweeping.hpp"
#include "cli/terminal.hpp"

namespace locksim::cli {
namespace {

constexpr Flag shards{.name = "SHARD",
                      .help = "The files that `sweep --shard` wrote, in any order.",
                      .repeats = true,
                      .required = true};

Exit merge(const Arguments& arguments) {
  std::vector<sweep::Piece> pieces;
  for (const std::string& path : arguments.texts(shards)) {
    pieces.push_back({path, sweep::load(read_file(path, largest_piece), path)});
  }
  const sweep::Sweep whole = sweep::merge(std::move(pieces));
  if (whole.design.model != model_version) {
    warn(fmt::format(
        "these are runs of model {}; this release has model {}, and may replay a seed differently",
        whole.design.model, model_version));
  }
  write_sweep(arguments, whole);
  require_a_row(whole);
  return Exit::done;
}

}  // namespace

Command merge_command() {
  return {.name = "merge",
          .summary = "Put the shards of a sweep together.",
          .details =
              "The result is that of the unbroken sweep, byte for byte. It refuses shards that are missing, "
              "doubled, unfinished or of different sweeps, and needs no scenario file.",
          .example = "locksim merge shard-*.json --csv ttl.csv",
          .flags = {shards, flags::csv, flags::sweep_page, flags::json},
          .run = merge};
}

}  // namespace locksim::cli
