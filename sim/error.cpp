#include "sim/error.hpp"

#include <fmt/core.h>

namespace locksim {

void fail_assertion(const char* condition, const char* file, int line) {
  throw Bug(fmt::format("assertion failed at {}:{}: {}", file, line, condition));
}

}  // namespace locksim
