#include "protocols/zookeeper/znode.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace locksim::zookeeper {

std::string Path::name() const {
  if (lock == LockId::none) return "data";
  if (sequence == parent) return "(parent)";
  if (sequence == fixed) return "holder";
  const std::string prefix = guid == 0 ? "" : fmt::format("_c_{:08x}-", guid >> 32U);
  const std::string suffix = sequence == sequential ? "" : fmt::format("{:010}", sequence);
  return fmt::format("{}{}-{}", prefix, mode == Mode::write ? "lock" : "read", suffix);
}

void Path::describe(Fields& out) const {
  if (lock != LockId::none) out.add("lock", lock);
  out.add("znode", name());
}

Children::const_iterator lower_bound(const Children& children, const Path& path) {
  return std::partition_point(children.begin(), children.end(),
                              [&path](const Znode& child) { return child.path < path; });
}

const Znode* find(const Children& children, const Path& path) {
  const auto found = lower_bound(children, path);
  return found != children.end() && found->path == path ? &*found : nullptr;
}

const Znode* find_guid(const Children& children, std::uint64_t guid) {
  const auto found = std::find_if(children.begin(), children.end(),
                                  [guid](const Znode& child) { return child.path.guid == guid; });
  return found != children.end() ? &*found : nullptr;
}

}  // namespace locksim::zookeeper
