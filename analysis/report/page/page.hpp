#pragma once

// Self-contained HTML pages, which fetch nothing. Each function returns the whole file.

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/planning/plan.hpp"
#include "sim/limits.hpp"

namespace locksim::page {

struct Picture;

// The scenario, and the command that made the page.
struct Source {
  std::string title, lesson, toml, command;
};

// Any kind of page: `page` is the rest of its entry in `Page` of page/src/data.ts, and main.ts shows it.
std::string html(std::string_view kind, const Source& source, nlohmann::ordered_json page);

// The `Run` of page/src/data.ts. `command` repeats the run.
nlohmann::ordered_json run_json(const Picture& picture, std::string_view label, std::string_view command);

std::string run_page(const Source& source, const Picture& picture);

struct ComparedRun {
  const Plan* plan = nullptr;
  std::uint64_t seed = 1;
  std::string label;
  std::string command;  // It repeats this run.
  std::string toml{};   // So does this scenario.
};

// `summary` is what `compare --json` prints.
std::string comparison_page(const Source& source, const std::vector<ComparedRun>& runs,
                            const nlohmann::ordered_json& summary, const sim::Limits& limits = {});

// `sweep` is what `sweep --json` prints.
std::string sweep_page(const Source& source, const nlohmann::ordered_json& sweep);

}  // namespace locksim::page
