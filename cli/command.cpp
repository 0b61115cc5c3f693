#include "cli/command.hpp"

#include <fmt/core.h>

#include "values/settings.hpp"

namespace locksim::cli {

std::vector<std::string> Arguments::texts(const Flag& flag) const {
  const auto found = values_.find(flag.name);
  return found == values_.end() ? std::vector<std::string>() : found->second;
}

std::optional<std::uint64_t> Arguments::integer(const Flag& flag, std::uint64_t low,
                                                std::uint64_t high) const {
  if (!has(flag)) return std::nullopt;
  const std::string range = fmt::format("{}..{}", low, std::min<std::uint64_t>(high, INT64_MAX));
  try {
    return std::get<std::int64_t>(parse_value({flag.name, Setting::Type::integer, "", range}, text(flag)));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", flag.name, error.what()));
  }
}

}  // namespace locksim::cli
