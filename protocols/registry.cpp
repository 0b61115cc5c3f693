#include "protocols/registry.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>

#include "protocols/etcd/etcd.hpp"
#include "protocols/kubernetes/kubernetes.hpp"
#include "protocols/none/none.hpp"
#include "protocols/postgres/postgres.hpp"
#include "protocols/queue/queue.hpp"
#include "protocols/redis/redis.hpp"
#include "protocols/redlock/redlock.hpp"
#include "protocols/zookeeper/zookeeper.hpp"

namespace locksim::protocols {

Registry built_in_protocols() {
  return {
      &redlock::protocol(),    &zookeeper::protocol(), &etcd::protocol(),  &redis::protocol(),
      &kubernetes::protocol(), &postgres::protocol(),  &queue::protocol(), &none::protocol(),
  };
}

const Protocol& find_protocol(const Registry& registry, std::string_view name) {
  std::string known;
  for (const Protocol* protocol : registry) {
    if (boost::iequals(protocol->name, name)) return *protocol;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", protocol->name);
  }
  throw InputError(fmt::format("unknown protocol \"{}\"; the protocols are {}", name, known));
}

}  // namespace locksim::protocols
