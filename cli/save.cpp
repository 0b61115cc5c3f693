#include "cli/save.hpp"

#include <fmt/core.h>

#include "analysis/report/result_json.hpp"
#include "cli/files.hpp"
#include "scenarios/format/reader.hpp"
#include "scenarios/format/schema.hpp"
#include "scenarios/run/run.hpp"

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

}  // namespace locksim::cli
