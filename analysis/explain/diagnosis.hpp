#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analysis/explain/explanation.hpp"
#include "analysis/explain/necessity.hpp"
#include "analysis/explain/remedies.hpp"
#include "analysis/text.hpp"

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
