#include <cstdlib>
#include <map>
#include <string_view>

#include "tests/fuzz/target.hpp"

namespace {

// FUZZ_TARGET names it.
auto chosen_target() {
  const std::map<std::string_view, void (*)(std::string_view)> targets{
#define TARGET(name) {#name, locksim::fuzz::feed_##name},
#include "tests/fuzz/targets.inc"
#undef TARGET
  };
  const char* name = std::getenv("FUZZ_TARGET");
  LOCKSIM_ASSERT(name != nullptr && targets.contains(name));
  return targets.at(name);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const auto feed = chosen_target();
  try {
    feed({data, size});
  } catch (const locksim::InputError& refusal) {
    LOCKSIM_ASSERT(*refusal.what() != '\0');
  }
  return 0;
}
