#include "cli/save.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "analysis/report/result_json.hpp"
#include "cli/files.hpp"
#include "scenarios/format/reader.hpp"
#include "scenarios/format/schema.hpp"
#include "scenarios/run/run.hpp"
#include "values/words.hpp"

namespace locksim::cli {

void save_run(const std::string& path, Scenario scenario, const protocols::Protocol& protocol,
              const Result& result, const protocols::Registry& registry) {
  scenario.settings.set(keys::protocol, std::string(protocol.name));
  scenario.settings.set(keys::seed, static_cast<std::int64_t>(result.seed));
  scenario.saved = SavedRun{saved_format, model_version, digest_text(result.digest)};
  const std::string text = write_scenario(scenario, registry);
  if (text.size() > largest_input) {
    throw LimitExceeded(fmt::format("with its samples, {} would be larger than the limit of {} MiB", path,
                                    largest_input >> 20U));
  }
  write_file(path, text);
}

RunFolder::RunFolder(std::string path, const protocols::Registry& registry)
    : path_(std::move(path)), registry_(registry) {
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  if (error) throw InputError(fmt::format("cannot make the folder {}: {}", path_, error.message()));
}

std::string RunFolder::save(std::string_view words, const Scenario& scenario,
                            const protocols::Protocol& protocol, const Result& result) {
  std::string stem = lower_case(words);
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '-');
  std::string name = stem;
  for (int number = 2; !taken_.insert(name).second; ++number) name = fmt::format("{}-{}", stem, number);
  const std::string file = (std::filesystem::path(path_) / (name + ".toml")).string();
  save_run(file, scenario, protocol, result, registry_);
  return file;
}

}  // namespace locksim::cli
