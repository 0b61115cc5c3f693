#pragma once

#include "protocols/lock_client.hpp"
#include "protocols/zookeeper/cleaner.hpp"
#include "protocols/zookeeper/facts.hpp"

namespace locksim::zookeeper {

// What a recipe works with, during one event.
struct Tools {
  sim::Context& context;
  const Config& config;
  Handle& handle;
  Cleaner& cleaner;

  // A request that counts towards an acquire.
  Xid ask(Op op, const Path& path, NodeId watched = NodeId::none) const {
    using Operation = facts::Asked::Operation;
    Operation operation = is_write(op) ? Operation::write : Operation::read;
    if (op == Op::get_children) operation = Operation::listing;
    if (op == Op::get_data) operation = Operation::watch;
    context.emit(facts::Asked{path.lock, operation, watched});
    return handle.submit(context, op, path);
  }
};

// The node that a client queues or holds with.
struct OwnNode {
  Path path;
  SessionId owner = 0;
  Token token = 0;
};

// After `started_over` the acquire goes on, with a new node.
enum class Progress : std::uint8_t { pending, acquired, busy, started_over };

// Curator and kazoo wake a waiter on any change of the connection's state. The plain recipe waits on, and
// counts on its watch being restored.
inline bool wakes_waiter(const Config& config, bool session_ended) {
  return session_ended || config.library != Library::java;
}

}  // namespace locksim::zookeeper
