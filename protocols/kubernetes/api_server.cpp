#include "protocols/kubernetes/api_server.hpp"

#include <algorithm>
#include <utility>

#include "protocols/facts.hpp"
#include "protocols/kubernetes/config.hpp"
#include "protocols/shown_rows.hpp"

namespace locksim::kubernetes {
namespace {

// The client has given the request up by now.
struct RequestEnded {
  static constexpr std::string_view kind = "RequestEnded";
  CallId call{};
};

}  // namespace

ApiServer::ApiServer(const etcd::Config& etcd, NodeId member)
    : channel_(etcd, member), members_(etcd.servers) {}

void ApiServer::on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                           sim::View message) {
  if (channel_.on_message(context, connection, from, message)) {
    on_etcd(context, message);
  } else {
    serve(context, connection, from, message);
  }
  drain(context);
}

void ApiServer::on_timer(sim::Context& context, sim::View tag) {
  if (const auto* order = tag.get_if<protocols::Order>()) {
    obey(context, *order);
  } else if (const auto* ended = tag.get_if<RequestEnded>()) {
    take(context, ended->call);
  } else {
    for (const CallId call : channel_.on_timer(context, tag).failed) on_failure(context, call);
  }
  drain(context);
}

void ApiServer::on_accepted(sim::Context& context, sim::ConnectionId connection, NodeId /*from*/,
                            sim::Port /*port*/) {
  if (stopping_) return context.close(connection);
  clients_.push_back(connection);
  context.send(connection, etcd::Preface{});
}

void ApiServer::on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason /*reason*/) {
  std::erase(clients_, connection);
  for (auto entry = pending_.begin(); entry != pending_.end();) {
    const auto& [call, pending] = *entry++;
    if (pending.connection == connection) take(context, call);
  }
  for (const CallId call : channel_.on_closed(context, connection).failed) on_failure(context, call);
  drain(context);
}

void ApiServer::serve(sim::Context& context, sim::ConnectionId connection, NodeId client, sim::View message) {
  const bool on_lease = message.visit<Get, Update, Renew>([&](const Call& request) {
    const Verb verb = message.is<Get>() ? Verb::get : message.is<Renew>() ? Verb::renew : Verb::update;
    forward(context, {verb, request, connection, client, context.monotonic() + request.timeout});
  });
  if (on_lease) return;
  if (message.is<etcd::Ping>()) return context.send(connection, etcd::PingAck{});
  if (message.is<UpdateOther>() && channel_.any_ready()) channel_.send(context, channel_.pick(), etcd::Put{});
}

void ApiServer::forward(sim::Context& context, Pending pending, Duration delay) {
  // The calls for the cluster's other Leases, such as those of its nodes, take their turns in between.
  for (std::size_t others = context.random().below(members_); others > 0; --others) channel_.pick();
  const Call& request = pending.request;
  const etcd::SwapTxn txn{.lock = request.lock, .writer = request.writer, .record = request.record};
  CallId call{};
  if (pending.verb == Verb::get) {
    call = channel_.call(context, etcd::Range{.key = {request.lock}, .of_record = true}, delay);
  } else if (pending.verb == Verb::renew) {
    call = channel_.call(context, etcd::RenewTxn{txn});
  } else {
    call = channel_.call(context, txn);
  }
  pending.timer =
      context.set_timer(std::max<Duration>(pending.deadline - context.monotonic(), 0s), RequestEnded{call});
  pending_.emplace(call, pending);
}

std::optional<ApiServer::Pending> ApiServer::take(sim::Context& context, CallId call) {
  auto entry = pending_.extract(call);
  if (entry.empty()) return std::nullopt;
  channel_.finish(call);
  context.cancel(entry.mapped().timer);
  return entry.mapped();
}

void ApiServer::on_etcd(sim::Context& context, sim::View message) {
  if (const auto* read = message.get_if<etcd::RecordResponse>()) {
    if (const auto pending = take(context, read->call)) answer(context, *pending, Status::ok, read->record);
  } else if (const auto* response = message.get_if<etcd::Response>()) {
    if (response->error != etcd::Error::none) return on_failure(context, response->call);
    const std::optional<Pending> pending = take(context, response->call);
    if (!pending) return;
    Record written = pending->request.record;
    written.modified = response->revision;
    answer(context, *pending, response->succeeded ? Status::ok : Status::conflict, written);
  } else if (message.is<etcd::Preface>() && !std::exchange(serving_, true)) {
    // It does not come up without etcd.
    context.listen(api_port);
    context.emit(facts::Serving{});
  }
}

// etcd's client repeats a read. It does not repeat a write, which may have taken effect.
void ApiServer::on_failure(sim::Context& context, CallId call) {
  const std::optional<Pending> pending = take(context, call);
  if (!pending) return;
  if (pending->verb == Verb::get) return forward(context, *pending, etcd::backoff_wait_between);
  answer(context, *pending, Status::storage_error);
}

void ApiServer::answer(sim::Context& context, const Pending& pending, Status status, const Record& record) {
  const Reply reply{pending.request.call, status, record};
  if (pending.verb == Verb::renew) return context.send(pending.connection, RenewReply{reply});
  context.send(pending.connection, reply);
}

void ApiServer::obey(sim::Context& context, const protocols::Order& order) {
  using protocols::Operation;
  if (order.subject != context.self() || order.ends) return;
  if (order.operation != Operation::stop)
    return context.emit(protocols::OrderRefused{"it is an API server, and no member of etcd"});
  stopping_ = true;
  if (serving_) context.stop_listening(api_port);
}

// A server that is told to stop finishes each connection's requests before it closes that connection.
void ApiServer::drain(sim::Context& context) {
  if (!stopping_) return;
  for (sim::ConnectionId& connection : clients_) {
    const auto on_it = [connection](const auto& entry) { return entry.second.connection == connection; };
    if (std::ranges::none_of(pending_, on_it)) context.close(connection);
  }
  std::erase(clients_, sim::ConnectionId::none);
  if (clients_.empty()) context.exit();
}

void ApiServer::describe(Fields& out) const {
  out.add("role", "API server").add("reaches etcd", channel_.any_ready()).add("connections", clients_.size());
  std::size_t rows = 0;
  for (const auto& [call, pending] : pending_) {
    if (++rows > shown_rows) break;
    Fields& row = out.row("requests").add("client", pending.client);
    row.add("verb", pending.verb == Verb::get ? "get" : "update").add("lock", pending.request.lock);
  }
  count_the_rest(out, "requests", pending_.size());
}

}  // namespace locksim::kubernetes
