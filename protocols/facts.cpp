#include "protocols/facts.hpp"

#include <fmt/core.h>

namespace locksim::facts {

void ClientRefused::describe(Fields& out) const {
  out.add("client", client).add("seen", fmt::format("0x{:x}", seen)).add("zxid", fmt::format("0x{:x}", zxid));
}

}  // namespace locksim::facts
