#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/study/risk/report/shards.hpp"
#include "analysis/study/sweep/pieces.hpp"
#include "analysis/study/sweep/saved.hpp"
#include "cli/commands/risk.hpp"
#include "cli/files.hpp"
#include "cli/sweeping.hpp"
#include "cli/terminal.hpp"

namespace locksim::cli {
namespace {

constexpr Flag shards{.name = "SHARD",
                      .help = "The files that `sweep --shard` or `risk --shard` wrote, in any order.",
                      .repeats = true,
                      .required = true};

Exit merge(const Arguments& arguments) {
  std::vector<sweep::Piece> pieces;
  std::vector<risk::ShardFile> of_risk;
  for (const std::string& path : arguments.texts(shards)) {
    std::string text = read_file(path, largest_piece);
    if (!of_risk.empty() || (pieces.empty() && risk::is_shard(text))) {
      of_risk.push_back({path, std::move(text)});
    } else {
      pieces.push_back({path, sweep::load(text, path)});
    }
  }
  if (!of_risk.empty()) {
    write_risk(arguments, risk::merge_shards(of_risk));
    return Exit::done;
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
          .summary = "Put the shards of a sweep, or of `risk`, together.",
          .details =
              "The result is that of the unbroken sweep, byte for byte. It refuses shards that are missing, "
              "doubled, unfinished or of different sweeps, and needs no scenario file.",
          .example = "locksim merge shard-*.json --csv ttl.csv",
          .flags = {shards, flags::csv, flags::sweep_page, flags::json},
          .run = merge};
}

}  // namespace locksim::cli
