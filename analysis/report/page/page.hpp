#pragma once

// Self-contained HTML pages, which fetch nothing. Each function returns the whole file.

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "scenarios/planning/plan.hpp"
#include "sim/limits.hpp"

namespace locksim::page {

struct Picture;

// The scenario, and the command that made the page.
struct Source {
  std::string title, lesson, toml, command;
};

std::string run_page(const Source& source, const Picture& picture);

struct ComparedRun {
  const Plan* plan = nullptr;
  std::uint64_t seed = 1;
  std::string label;
  std::string command;  // It repeats this run.
};

// `summary` is what `compare --json` prints.
std::string comparison_page(const Source& source, const std::vector<ComparedRun>& runs,
                            const nlohmann::ordered_json& summary, const sim::Limits& limits = {});

// `sweep` is what `sweep --json` prints.
std::string sweep_page(const Source& source, const nlohmann::ordered_json& sweep);

}  // namespace locksim::page
