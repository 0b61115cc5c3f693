#include "tests/fuzz/target.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    locksim::fuzz::feed({data, size});
  } catch (const locksim::InputError& refusal) {
    LOCKSIM_ASSERT(*refusal.what() != '\0');
  }
  return 0;
}
