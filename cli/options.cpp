#include "cli/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "analysis/challenge/library.hpp"
#include "analysis/report/text.hpp"
#include "cli/files.hpp"
#include "scenarios/format/keys.hpp"
#include "scenarios/format/reader.hpp"
#include "scenarios/library.hpp"
#include "values/words.hpp"

namespace locksim::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t highest_seed = (std::uint64_t{1} << 53U) - 1;
constexpr std::uint64_t most_jobs = 1024;

// A path that cannot be examined counts too, so that reading it names the cause.
bool may_exist(const fs::path& path) {
  std::error_code ignored;
  return fs::status(path, ignored).type() != fs::file_type::not_found;
}

const EmbeddedFile* find_built_in(std::string_view name) {
  for (const auto files : {built_in_scenarios(), built_in_challenges()}) {
    for (const EmbeddedFile& file : files) {
      if (file.name == lower_case(name)) return &file;
    }
  }
  return nullptr;
}

bool names_a_file(const std::string& name) {
  std::error_code ignored;
  if (find_built_in(name) != nullptr) return fs::is_regular_file(name, ignored);
  return may_exist(name) || name.find('/') != std::string::npos;
}

std::string advice_on_name(std::string_view name) {
  std::vector<std::string_view> names;
  for (const EmbeddedFile& file : built_in_scenarios()) names.push_back(file.name);
  const std::string_view near = nearest(fs::path(name).stem().string(), names);
  return near.empty() ? "`locksim list` shows them" : fmt::format("did you mean {}?", near);
}

// Measurements may be the only copy, so no output may replace them.
std::string read_samples_file(const std::string& path, const Arguments::InOrder& typed) {
  const std::string identity = file_identity(path);
  for (const auto& [flag, output] : typed) {
    if (flag.output && !identity.empty() && identity == file_identity(output))
      throw InputError(
          fmt::format("samples(...) and {0} both use {1}; give {0} a file of its own", flag.name, output));
  }
  return read_file(path);
}

void apply(const std::string& change, Source& source, const protocols::Registry& registry) {
  const std::size_t equals = change.find('=');
  if (equals == std::string::npos) {
    throw InputError(fmt::format("--set {}: write KEY=VALUE, as in lock.ttl=5s", in_quotes(change)));
  }
  try {
    set_key(source.scenario, change.substr(0, equals), change.substr(equals + 1), registry, source.files);
  } catch (const InputError& error) {
    throw InputError(fmt::format("--set: {}", error.what()));
  }
}

}  // namespace

std::string_view built_in_text(std::string_view name) {
  if (const EmbeddedFile* file = find_built_in(name)) return file->content;
  throw InputError(
      fmt::format("no built-in scenario is named {}; {}", in_quotes(name), advice_on_name(name)));
}

Source load_scenario(const Arguments& arguments) {
  return load_scenario(arguments, arguments.text(flags::scenario));
}

Source load_scenario(const Arguments& arguments, const std::string& name) {
  Source source{.name = name, .overrides = arguments.texts(flags::set)};
  const fs::path folder = fs::path(name).parent_path();
  if (names_a_file(name)) {
    const FileReader beside = [&](std::string_view path) {
      return read_samples_file((folder / path).string(), arguments.in_order());
    };
    source.scenario = read_scenario(read_file(name), name, arguments.registry(), beside);
  } else if (const EmbeddedFile* file = find_built_in(name)) {
    source.scenario = read_scenario(file->content, name, arguments.registry());
    source.built_in = true;
  } else {
    throw InputError(fmt::format("{} is neither a file nor a built-in scenario; {}", in_quotes(name),
                                 advice_on_name(name)));
  }
  // A path on the command line was most likely completed by the shell, from the current folder.
  source.files = [folder, typed = arguments.in_order()](std::string_view path) {
    return read_samples_file(may_exist(folder / path) ? (folder / path).string() : std::string(path), typed);
  };
  for (const std::string& change : source.overrides) apply(change, source, arguments.registry());
  return source;
}

const protocols::Protocol& chosen_protocol(const Arguments& arguments, const Scenario& scenario) {
  const std::string name = arguments.has(flags::protocol) ? arguments.text(flags::protocol)
                                                          : scenario.settings.text(keys::protocol);
  if (split_list(name).size() > 1) {
    throw InputError("--protocol: this command takes one protocol; `locksim compare` takes several");
  }
  return protocols::find_protocol(arguments.registry(), unquoted(name));
}

std::vector<const protocols::Protocol*> chosen_protocols(const Arguments& arguments) {
  std::vector<const protocols::Protocol*> chosen;
  for (const std::string& list : arguments.has(flags::protocols)
                                     ? arguments.texts(flags::protocols)
                                     : std::vector<std::string>(protocols::default_protocols.begin(),
                                                                protocols::default_protocols.end())) {
    for (const std::string_view name : split(list, ',')) {
      const protocols::Protocol* protocol = &protocols::find_protocol(arguments.registry(), unquoted(name));
      if (std::find(chosen.begin(), chosen.end(), protocol) == chosen.end()) chosen.push_back(protocol);
    }
  }
  return chosen;
}

std::uint64_t chosen_seed(const Arguments& arguments, const Scenario& scenario) {
  return arguments.integer(flags::seed, 0, highest_seed).value_or(scenario.settings.integer(keys::seed));
}

ChosenSeeds chosen_seeds(const Arguments& arguments, std::uint64_t default_count) {
  const ChosenSeeds seeds{arguments.integer(flags::first_seed, 0, highest_seed).value_or(1),
                          arguments.integer(flags::seeds, 1, highest_seed).value_or(default_count)};
  if (seeds.first + seeds.count - 1 > highest_seed) {
    throw InputError(fmt::format("--first-seed and --seeds go past the highest seed, {}", highest_seed));
  }
  return seeds;
}

unsigned chosen_jobs(const Arguments& arguments) {
  const unsigned cores = std::max(1U, std::thread::hardware_concurrency());
  return static_cast<unsigned>(arguments.integer(flags::jobs, 1, most_jobs).value_or(cores));
}

std::optional<double> chosen_share(const Arguments& arguments, const Flag& flag, std::string_view range) {
  if (!arguments.has(flag)) return std::nullopt;
  try {
    return std::get<double>(parse_value({flag.name, Setting::Type::chance, "", range}, arguments.text(flag)));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", flag.name, error.what()));
  }
}

sim::Limits chosen_limits(const Arguments& arguments) {
  sim::Limits limits;
  limits.events_per_run = arguments.integer(flags::max_events, 1, UINT64_MAX).value_or(limits.events_per_run);
  return limits;
}

bool takes_standard_output(const Arguments& arguments, std::span<const Flag> among) {
  return std::any_of(among.begin(), among.end(), [&arguments](const Flag& flag) {
    return flag.output && is_standard_output(arguments.text(flag));
  });
}

std::string reproduce_command(const Arguments& arguments, const Source& source, std::string_view protocol,
                              std::uint64_t seed, std::span<const std::string> more,
                              std::string_view command) {
  const std::string name = source.name.starts_with('-') ? "./" + source.name : source.name;
  std::string line = fmt::format("{} {} {}", shell_quote(arguments.program()), command, shell_quote(name));
  for (const std::string& change : source.overrides) line += " --set " + shell_quote(change);
  for (const std::string& change : more) line += " --set " + shell_quote(change);
  line += fmt::format(" --protocol {} --seed {}", shell_quote(protocol), seed);
  if (arguments.has(flags::max_events)) {
    line += fmt::format(" --max-events {}", chosen_limits(arguments).events_per_run);
  }
  return line;
}

}  // namespace locksim::cli
