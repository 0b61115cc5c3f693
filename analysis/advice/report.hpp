#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analysis/advice/advice.hpp"
#include "analysis/text.hpp"

namespace locksim::advice {

std::string advice_text(const Advice& advice, const sweep::Replay& replay, const Screen& screen);
nlohmann::ordered_json advice_json(const Advice& advice, const sweep::Replay& replay);

}  // namespace locksim::advice
