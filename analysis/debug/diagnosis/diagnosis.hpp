#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analysis/debug/diagnosis/necessity.hpp"
#include "analysis/debug/diagnosis/remedies.hpp"
#include "analysis/debug/explain/explanation.hpp"
#include "analysis/report/text.hpp"

namespace locksim {

// An explanation, with what other runs add to it.
struct Diagnosis {
  Explanation explanation;
  std::optional<Necessity> necessity;
  std::optional<Remedies> remedies;
};

std::string diagnosis_text(const Plan& plan, const Diagnosis& diagnosis, const Screen& screen = {});
nlohmann::ordered_json diagnosis_json(const Plan& plan, const Diagnosis& diagnosis);

}  // namespace locksim
