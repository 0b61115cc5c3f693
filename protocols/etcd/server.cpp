#include "protocols/etcd/server.hpp"

#include <algorithm>

#include "protocols/etcd/facts.hpp"
#include "sim/error.hpp"

namespace locksim::etcd {
namespace {

using Op = Command::Op;

struct Tick {
  static constexpr std::string_view kind = "Tick";
};
struct AdjustTicks {
  static constexpr std::string_view kind = "AdjustTicks";
  Duration waited{};
};
struct Recovery {
  static constexpr std::string_view kind = "Recovery";
};

raft::Config raft_config(const Config& config, NodeId self) {
  return {.self = self,
          .members = config.servers,
          .quorum = config.quorum,
          .election_ticks = config.election_ticks,
          .pre_vote = config.pre_vote,
          .skip_terms = config.version != Version::v3_4,
          .max_batch = config.append_entries};
}

Command on_key(Op op, KeyName key) {
  return {.op = op, .subject = static_cast<std::uint32_t>(key.lock), .lease = key.lease};
}

// Wide enough never to repeat in a run, and narrow enough for JSON's numbers.
LeaseId draw_lease_id(sim::Context& context) { return (context.random()() >> 12U) + 1; }

}  // namespace

Server::Server(const Config& config, NodeId self)
    : member_{.config = config,
              .self = self,
              .raft = raft::Raft(raft_config(config, self), {}),
              .proposals = Proposals(config.request_timeout()),
              .reads = ReadLoop(config.request_timeout()),
              .lessor = Lessor(config)},
      transport_(config) {}

void Server::on_start(sim::Context& context) {
  // After a crash the log may be in the page cache only.
  if (context.stored().empty()) {
    boot(context);
  } else {
    context.sync(Recovery{});
  }
}

void Server::boot(sim::Context& context) {
  const Config& config = member_.config;
  booted_ = true;
  Wal::Contents disk = wal_.recover(context);
  snapshot_index_ = disk.snapshot_index;
  disk.log.compact(snapshot_index_);  // The entries kept for laggards were in memory only.
  member_.raft = raft::Raft(raft_config(config, member_.self), context.stream("elections"), disk.hard,
                            std::move(disk.log));
  ready_.hard = disk.hard;
  if (disk.store.applied().index > 0) load(context, std::move(disk.store));

  member_.proposals.start(context);
  member_.reads.start(context);
  transport_.start(context);
  watches_.start(context);
  renewals_.start(context, config);
  Revoker::start(context);
  context.listen(client_port);
  context.set_ticker(config.heartbeat, config.heartbeat, Tick{});
  adjust_ticks(context, 0s);
  member_.proposals.propose(context, member_.raft, {.op = Op::publish}, {});
  run(context);
}

// A starting member moves its election timer ahead, as soon as it would hear from a leader if there were one.
void Server::adjust_ticks(sim::Context& context, Duration waited) {
  const bool alone = member_.config.servers == 1;
  if (alone || transport_.active_peers() > 1) {
    for (int count = member_.config.election_ticks - (alone ? 1 : 2); count > 0; --count) tick(context);
  } else if (waited < conn_read_timeout) {
    context.set_timer(adjust_ticks_interval, AdjustTicks{waited + adjust_ticks_interval});
  }
}

void Server::tick(sim::Context& context) {
  member_.raft.tick();
  member_.latest_tick = context.monotonic();
}

void Server::on_message(sim::Context& context, sim::ConnectionId connection, NodeId from, sim::View message) {
  if (needs_backend(message)) {
    blocked_.push_back({connection, from, sim::Payload(message)});
  } else if (sim::index(from) >= member_.config.servers) {
    serve(context, connection, from, message);
  } else if (!transport_.on_message(context, member_.raft, connection, from, message)) {
    renewals_.on_message(context, member_, connection, from, message);
  } else if (const char* broken = member_.raft.panic()) {
    context.emit(facts::InvariantBroken{broken});
    context.exit();
    return;
  }
  run(context);
}

void Server::on_timer(sim::Context& context, sim::View tag) {
  if (tag.is<Tick>()) {
    // Go's ticker keeps one tick for a busy reader, and drops the rest.
    tick_waiting_ = syncing_;
    if (!syncing_) tick(context);
  } else if (const auto* adjust = tag.get_if<AdjustTicks>()) {
    adjust_ticks(context, adjust->waited);
  } else if (Proposals::is_timer(tag)) {
    for (const Proposals::Pending& late : member_.proposals.time_out(context, member_.raft)) {
      answer(context, late.command, late.caller, {.error = Error::timeout});
    }
  } else {
    const bool known =
        on_operator_timer(context, tag) || revoker_.on_timer(context, member_, tag) ||
        renewals_.on_timer(context, member_, tag) || transport_.on_timer(context, member_.raft, tag) ||
        member_.reads.on_timer(context, member_.raft, tag) || watches_.on_timer(context, member_.store, tag);
    LOCKSIM_ASSERT(known);
  }
  run(context);
}

void Server::on_connected(sim::Context& context, sim::ConnectionId connection) {
  transport_.on_connected(context, connection);
  renewals_.on_connected(context, connection);
}

void Server::on_accepted(sim::Context& context, sim::ConnectionId connection, NodeId from, sim::Port port) {
  if (port == client_port && stopping_) return context.close(connection);
  if (port == client_port) clients_.push_back(connection);
  if (port == stream_port) {
    transport_.on_stream_accepted(context, connection, from);
  } else if (port == client_port && serving_) {
    context.send(connection, Preface{});
  } else if (port == client_port) {
    ungreeted_.push_back(connection);
  }
}

void Server::on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason /*reason*/) {
  std::erase(ungreeted_, connection);
  std::erase(clients_, connection);
  std::erase_if(blocked_, [connection](const Blocked& call) { return call.connection == connection; });
  transport_.on_closed(context, member_.raft, connection);
  renewals_.on_closed(context, member_, connection);
}

void Server::on_synced(sim::Context& context, sim::View tag) {
  if (tag.is<Recovery>()) {
    boot(context);
    return;
  }
  if (ready_.snapshot && defrags_ > 0) {
    snapshot_waiting_ = true;
    return;
  }
  finish_ready(context);
  if (std::exchange(tick_waiting_, false)) tick(context);
  run(context);
}

void Server::serve(sim::Context& context, sim::ConnectionId connection, NodeId client, sim::View request) {
  const auto propose = [&](CallId call, const Command& command) {
    if (member_.raft.transferring()) return context.send(connection, Response{call, Error::proposal_dropped});
    member_.proposals.propose(context, member_.raft, command, {connection, call, client});
  };
  if (const auto* lock = request.get_if<LockTxn>()) {
    Command command = on_key(Op::lock, lock->key);
    command.mode = lock->mode;
    propose(lock->call, command);
  } else if (const auto* unlock = request.get_if<DeleteRange>()) {
    propose(unlock->call, on_key(Op::unlock, unlock->key));
  } else if (const auto* range = request.get_if<Range>()) {
    member_.reads.add(context, member_.raft, ReadLoop::ClientRead{connection, *range});
  } else if (const auto* watch = request.get_if<WatchCreate>()) {
    watches_.create(context, member_.store, connection, client, *watch);
  } else if (const auto* cancel = request.get_if<WatchCancel>()) {
    watches_.cancel(client, *cancel);
  } else if (const auto* update = request.get_if<OwnerTxn>()) {
    Command command = on_key(update->count ? Op::store_count : Op::downgrade, update->key);
    command.count = static_cast<std::uint16_t>(update->count.value_or(0));
    command.argument = update->created;
    propose(update->call, command);
  } else if (const auto* swap = request.get_if<SwapTxn>()) {
    propose(swap->call, Command::swapping(*swap));
  } else if (const auto* renewal = request.get_if<RenewTxn>()) {
    propose(renewal->call, Command::swapping(*renewal));
  } else if (const auto* guarded = request.get_if<DeleteTxn>()) {
    Command command = on_key(Op::unlock, guarded->key);
    command.argument = guarded->created;
    propose(guarded->call, command);
  } else if (const auto* revoke = request.get_if<LeaseRevoke>()) {
    propose(revoke->call, {.op = Op::revoke, .lease = revoke->lease});
  } else if (const auto* put = request.get_if<Put>()) {
    propose(put->call, {.op = Op::put});
  } else if (const auto* grant = request.get_if<LeaseGrant>()) {
    propose(grant->call, {.op = Op::grant,
                          .subject = static_cast<std::uint32_t>(client),
                          .lease = draw_lease_id(context),
                          .argument = member_.config.granted_ttl(grant->ttl).count()});
  } else if (const auto* ping = request.get_if<Ping>()) {
    if (ping->wants_answer) context.send(connection, PingAck{});
  } else {
    renewals_.on_message(context, member_, connection, client, request);
  }
}

void Server::serve_finished_reads(sim::Context& context) {
  // Serving one may begin another read, but never finishes one.
  for (const auto& [read, error] : member_.reads.finished()) {
    const bool leads = error == Error::none && member_.raft.leader() == member_.self;
    if (const auto* client = std::get_if<ReadLoop::ClientRead>(&read)) {
      const Range& range = client->range;
      if (error != Error::none) {
        context.send(client->connection, Response{range.call, error});
      } else if (range.of_record) {
        context.send(client->connection, RecordResponse{range.call, member_.store.record(range.key.lock)});
      } else {
        context.send(client->connection, member_.store.range(range));
      }
    } else if (const auto* renewal = std::get_if<ReadLoop::RenewalCheck>(&read)) {
      renewals_.on_checked(context, member_, *renewal, leads);
    } else {
      revoker_.on_checked(context, member_, std::get<ReadLoop::RevokeCheck>(read).leases, leads);
    }
  }
  member_.reads.finished().clear();
}

void Server::answer(sim::Context& context, const Command& command, const Proposals::Caller& caller,
                    Response response) {
  if (command.op == Op::remove || command.op == Op::remove_lease || command.op == Op::delete_record) return;
  if (command.op == Op::checkpoint) {
    renewals_.on_lease_changed(context, member_, command.lease);
  } else if (command.op == Op::revoke && caller.client == NodeId::none) {
    revoker_.on_finished(context, member_);
  } else if (command.op != Op::publish) {
    if (response.error == Error::timeout) context.emit(RequestTimedOut{caller.client});
    response.call = caller.call;
    context.send(caller.connection, response);
  } else if (response.error == Error::timeout) {
    member_.proposals.propose(context, member_.raft, command, {});
  } else {
    serving_ = true;
    context.emit(facts::Serving{});
    for (const sim::ConnectionId connection : std::exchange(ungreeted_, {}))
      context.send(connection, Preface{});
  }
}

void Server::describe(Fields& out) const {
  constexpr raft::Index shown_entries = 8;
  const raft::Raft& raft = member_.raft;
  const raft::Log& log = raft.log();
  const auto known = [](NodeId node) { return node == NodeId::none ? std::nullopt : std::optional(node); };
  out.add("role", name(raft.role())).add("term", raft.hard_state().term);
  out.add("leader", known(raft.leader())).add("vote", known(raft.hard_state().vote));
  out.add("last_index", log.last().index).add("commit", raft.hard_state().commit).add("syncing", syncing_);
  member_.store.describe(out);
  member_.lessor.describe(out);
  watches_.describe(out);
  for (raft::Index index = std::max(log.compacted().index, log.last().index - shown_entries) + 1;
       index <= log.last().index; ++index) {
    const raft::Entry& entry = log.at(index);
    Fields& row = out.row("log").add("index", index).add("term", entry.term);
    row.add("entry", name(Command::decode(entry.command).op))
        .add("committed", index <= raft.hard_state().commit);
  }
}

}  // namespace locksim::etcd
