#pragma once

// Conditions on a yearly figure, which `risk` judges: "data_integrity<1/100y", "downtime<5m/y".

#include "analysis/study/advice/condition.hpp"

namespace locksim::advice {

// `bound` begins with its sign. Throws InputError.
risk::Goal parse_goal(std::string_view name, std::string_view bound);
std::vector<risk::Goal> goals_of(std::span<const Condition> conditions);
Judgement judge_goal(const risk::Goal& goal, const risk::Risk& risk);

}  // namespace locksim::advice
