#pragma once

// All that the playground's page asks of the simulator. page/src/playground/engine.ts declares the JSON.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace locksim::playground {

using Progress = std::function<void(std::uint64_t done, std::uint64_t total)>;

// Keeps nothing from one request to the next. Bad input, and a bug too, is answered with an `error`.
std::string answer(std::string_view request, const Progress& progress);

}  // namespace locksim::playground
