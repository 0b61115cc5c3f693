#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace locksim::sim {

// SplitMix64's finaliser.
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

// Folds one more value into a running hash. The order matters.
constexpr std::uint64_t fold(std::uint64_t hash, std::uint64_t value) {
  return (std::rotl(hash, 23) ^ value) * 0x9e3779b97f4a7c15U + 1;
}

constexpr std::uint64_t hash_text(std::string_view text) {
  std::uint64_t hash = text.size();
  for (const char c : text) hash = fold(hash, static_cast<unsigned char>(c));
  return scramble(hash);
}

}  // namespace locksim::sim
