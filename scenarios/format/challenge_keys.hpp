#pragma once

// The table that makes a scenario an exercise. No run reads it.

#include <array>

#include "values/settings.hpp"

namespace locksim::keys::challenge {

using Type = Setting::Type;

inline constexpr Setting task{
    "challenge.task", Type::text, "", "",
    "What the student is to do. It makes the file a challenge, whose goal is its `[expect]` tables."};
inline constexpr Setting may_change{"challenge.may_change", Type::names, "", "",
                                    "The keys that an answer may change, as `--set` spells them."};
inline constexpr Setting faults{
    "challenge.faults", Type::integer, "0", "0..100",
    "How many faults an answer may add after the challenge's own. Each must strike one node, once."};
inline constexpr Setting kinds{"challenge.kinds", Type::names, "", "",
                               "The kinds of fault that it may add. The default is all."};
inline constexpr Setting targets{"challenge.targets", Type::choice, "any", "any|clients|servers",
                                 "What those faults may strike."};
inline constexpr Setting seeds{"challenge.seeds", Type::integer, "20", "1..10000",
                               "An answer is graded on the seeds from 1 to this."};
inline constexpr Setting hints{"challenge.hints", Type::names, "", "",
                               "A list of sentences, which the playground shows one at a time."};

inline constexpr std::array all{&task, &may_change, &faults, &kinds, &targets, &seeds, &hints};

}  // namespace locksim::keys::challenge
