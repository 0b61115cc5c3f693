#pragma once

#include <set>
#include <string>

#include "analysis/result.hpp"
#include "protocols/registry.hpp"
#include "scenarios/format/scenario.hpp"

namespace locksim::cli {

// Writes a file that `locksim run` replays with nothing else at hand, and checks against the result's digest.
void save_run(const std::string& path, Scenario scenario, const protocols::Protocol& protocol,
              const Result& result, const protocols::Registry& registry);

// A folder of saved runs.
class RunFolder {
 public:
  // Makes it if need be.
  RunFolder(std::string path, const protocols::Registry& registry);

  // The file is named after `words`, and differs from all that were saved before. Returns its path.
  std::string save(std::string_view words, const Scenario& scenario, const protocols::Protocol& protocol,
                   const Result& result);

 private:
  std::string path_;
  const protocols::Registry& registry_;
  std::set<std::string> taken_;
};

}  // namespace locksim::cli
