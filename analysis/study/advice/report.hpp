#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analysis/report/text.hpp"
#include "analysis/study/advice/advice.hpp"

namespace locksim::advice {

std::string advice_text(const Advice& advice, const sweep::Replay& replay, const Screen& screen);
nlohmann::ordered_json advice_json(const Advice& advice, const sweep::Replay& replay);

}  // namespace locksim::advice
