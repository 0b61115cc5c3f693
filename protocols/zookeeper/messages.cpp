#include "protocols/zookeeper/messages.hpp"

#include "sim/error.hpp"

namespace locksim::zookeeper {
namespace {

template <Op... ops>
struct Wire {
  static sim::Payload wrap(const Request& request) {
    sim::Payload message;
    const bool known = ((request.op == ops && (message = Call<ops>{request}, true)) || ...);
    LOCKSIM_ASSERT(known);
    return message;
  }
  static const Request* unwrap(sim::View message) {
    const Request* found = nullptr;
    message.visit<Call<ops>...>([&found](const Request& request) { found = &request; });
    return found;
  }
};

using ClientCalls = Wire<Op::ping, Op::create, Op::get_children, Op::remove, Op::get_data, Op::set_data,
                         Op::exists, Op::sync, Op::create_container, Op::close_session>;

}  // namespace

sim::Payload to_wire(const Request& request) { return ClientCalls::wrap(request); }

const Request* from_wire(sim::View message) { return ClientCalls::unwrap(message); }

std::uint64_t Request::digest() const {
  std::uint64_t hash = session;
  for (const std::uint64_t part :
       {static_cast<std::uint64_t>(op), static_cast<std::uint64_t>(error), std::uint64_t{xid},
        static_cast<std::uint64_t>(path.lock), static_cast<std::uint64_t>(path.sequence), path.guid,
        static_cast<std::uint64_t>(value)}) {
    hash = sim::fold(hash, part);
  }
  return hash;
}

void Request::describe(Fields& out) const {
  out.add("op", name(op));
  if (client != NodeId::none) out.add("client", client);
  if (op == Op::create_session || op == Op::close_session) {
    out.add("session", zab::hex(session));
  } else {
    path.describe(out);
  }
  if (error != Error::ok) out.add("error", name(error));
}

void ConnectRequest::describe(Fields& out) const {
  out.add("session", session == 0 ? "new" : zab::hex(session)).add("timeout", timeout);
  out.add("last_zxid_seen", zab::hex(last_zxid_seen));
}

void ConnectResponse::describe(Fields& out) const {
  out.add("session", session == 0 ? "expired" : zab::hex(session));
}

const Children& Reply::listing() const {
  static const Children none;
  return children ? *children : none;
}

void Reply::describe(Fields& out) const {
  out.add("to", name(op)).add("xid", xid).add("result", name(error));
  path.describe(out);
  if (op == Op::get_children) out.add("children", listing().size());
  if (stat.czxid != 0) out.add("czxid", zab::hex(stat.czxid));
}

void SetWatches::describe(Fields& out) const {
  out.add("watches", paths.size()).add("relative_zxid", zab::hex(relative_zxid));
}

void WatchEvent::describe(Fields& out) const {
  out.add("type", deleted ? "NodeDeleted" : "NodeDataChanged");
  path.describe(out);
}

void Synced::describe(Fields& out) const { out.add("session", zab::hex(session)).add("xid", xid); }

void Revalidate::describe(Fields& out) const {
  out.add("session", zab::hex(session));
  if (valid) out.add("valid", *valid);
}

}  // namespace locksim::zookeeper
