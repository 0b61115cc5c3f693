#include "cli/shards.hpp"

#include <fmt/core.h>

#include "cli/files.hpp"
#include "cli/sweeping.hpp"
#include "values/words.hpp"

namespace locksim::cli {

sweep::Shard chosen_shard(const Arguments& arguments) {
  if (!arguments.has(flags::shard)) {
    if (arguments.has(flags::shard_file))
      throw InputError("--save is for a --shard; the whole goes to --csv, --html or --json");
    return {};
  }
  for (const Flag& flag : {flags::csv, flags::sweep_page}) {
    if (!arguments.has(flag)) continue;
    throw InputError(
        fmt::format("a shard has only part of the figures: write it with --save F, and give {} to "
                    "`locksim merge`",
                    flag.name));
  }
  const std::string text = arguments.text(flags::shard);
  const auto parts = split(text, '/');
  const auto number = [&](std::size_t i) -> std::uint64_t {
    const bool valid = parts.size() == 2 && !parts[i].empty() && parts[i].size() <= 6 &&
                       parts[i].find_first_not_of("0123456789") == std::string_view::npos;
    return valid ? std::stoull(std::string(parts[i])) : 0;
  };
  if (number(0) < 1 || number(0) > number(1)) {
    throw InputError(fmt::format("--shard {}: write I/N, with I from 1 to N and N below a million, as in 3/8",
                                 in_quotes(text)));
  }
  return {number(0), number(1)};
}

void write_shard(const Arguments& arguments, std::string_view text) {
  write_file(arguments.has(flags::shard_file) ? arguments.text(flags::shard_file) : "-", text);
}

}  // namespace locksim::cli
