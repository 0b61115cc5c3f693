#include "protocols/zab/types.hpp"

#include <fmt/core.h>

namespace locksim::zab {

std::string hex(std::uint64_t number) { return fmt::format("{:#x}", number); }

void Entry::describe(Fields& out) const {
  out.add("zxid", hex(zxid));
  const sim::View view = txn.view();
  if (view && view.type().describe != nullptr) view.type().describe(view.data(), out);
}

}  // namespace locksim::zab
