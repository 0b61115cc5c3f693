#include "protocols/queue/replica.hpp"

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

#include "protocols/facts.hpp"

namespace locksim::queue {
namespace {

// A connection to a broker that has been silent this long is opened anew.
constexpr Duration peer_timeout = 5s;

// All that a broker keeps. Each save replaces the one before.
struct Saved {
  static constexpr std::string_view kind = "Saved";
  struct Contents {
    raft::HardState hard;
    raft::Log log;
    Group group;
  };
  std::shared_ptr<const Contents> contents;
};

struct LogSync {
  static constexpr std::string_view kind = "LogSync";
};

const Group& group_in(const raft::Snapshot& snapshot) {
  return *static_cast<const Group*>(snapshot.data.get());
}

}  // namespace

Replica::Replica(NodeId self, int brokers, int quorum)
    : config_{.self = self,
              .members = static_cast<std::size_t>(brokers),
              .quorum = static_cast<std::size_t>(quorum),
              .election_ticks = election_ticks},
      raft_(config_, {}),
      peers_(config_.members) {}

// After a crash, what was saved may be in the page cache only.
void Replica::start(sim::Context& context) { context.sync(LogSync{}); }

void Replica::recover(sim::Context& context) {
  Saved::Contents disk;
  if (!context.stored().empty()) disk = *context.stored().back().view().get_if<Saved>()->contents;
  raft_ = raft::Raft(config_, context.stream("elections"), disk.hard, std::move(disk.log));
  ready_.hard = disk.hard;
  load(context, disk.group);
  started_ = true;
  context.listen(broker_port);
  context.listen(consumer_port);
  context.set_ticker(tick, tick, Tick{});
  context.emit(facts::Serving{});
}

void Replica::load(sim::Context& context, const Group& group) {
  group_ = group;
  const raft::Position applied = group_.applied();
  if (applied.index > 0)
    context.emit(facts::Committed{applied.index, applied.term, ready_.hard.term, group_.history()});
  group_.emit_claims(context);
}

void Replica::on_message(sim::Context& context, NodeId from, sim::View message) {
  peers_[sim::index(from)].silent_since.reset();
  raft_.step(from, message);
  if (const char* broken = raft_.panic()) {
    context.emit(facts::InvariantBroken{broken});
    started_ = false;
    context.exit();
  }
}

void Replica::on_synced(sim::Context& context) {
  if (!started_) recover(context);
  syncing_ = false;
  finish_ready(context);
}

void Replica::on_closed(sim::ConnectionId connection) {
  const auto peer = std::ranges::find(peers_, connection, &Peer::connection);
  if (peer == peers_.end()) return;
  *peer = {};
  raft_.report_unreachable(sim::node_id(static_cast<std::size_t>(peer - peers_.begin())));
}

std::vector<Replica::Applied> Replica::advance(sim::Context& context) {
  while (can_advance()) {
    raft_.take_ready(ready_);
    if (!ready_.must_sync) {
      finish_ready(context);
      continue;
    }
    context.append_checkpoint(Saved{std::make_shared<const Saved::Contents>(
        Saved::Contents{ready_.hard, raft_.log(), ready_.snapshot ? group_in(*ready_.snapshot) : group_})});
    context.sync(LogSync{});
    syncing_ = true;
  }
  return std::exchange(applied_, {});
}

// Nothing is applied, announced or sent before what it rests on is on disk.
void Replica::finish_ready(sim::Context& context) {
  announce(context);
  if (ready_.snapshot) {
    context.emit(facts::ClaimsCleared{});
    load(context, group_in(*ready_.snapshot));
  }
  // A snapshot that came during the sync has replaced these entries. The next Ready brings it.
  const raft::Log& log = raft_.log();
  for (raft::Index index = group_.applied().index + 1;
       index <= ready_.hard.commit && index > log.compacted().index; ++index) {
    const raft::Entry entry = log.at(index);
    const auto change = std::bit_cast<Change>(entry.command);
    const bool accepted = group_.apply(context, entry.term, change);
    context.emit(facts::Committed{index, entry.term, ready_.hard.term, group_.history()});
    if (entry.term == raft_.hard_state().term) applied_.push_back({change, accepted});
  }
  for (raft::Envelope& envelope : ready_.messages) send(context, envelope);
  raft_.compact(std::min(group_.applied().index, raft_.everywhere()));
}

void Replica::announce(sim::Context& context) const {
  using Kind = raft::Notice::Kind;
  for (const raft::Notice& notice : ready_.notices) {
    if (notice.kind == Kind::campaigning) context.emit(facts::ElectionStarted{notice.why});
    if (notice.kind == Kind::elected)
      context.emit(facts::LeaderElected{"term", notice.term, notice.last.index, notice.last.term});
    if (notice.kind == Kind::stepped_down) context.emit(facts::LeaderSteppedDown{notice.why});
  }
}

void Replica::send(sim::Context& context, raft::Envelope& envelope) {
  Peer& peer = peers_[sim::index(envelope.to)];
  if (peer.silent_since && context.monotonic() - *peer.silent_since > peer_timeout) {
    context.close(peer.connection);
    peer.silent_since.reset();
    raft_.report_unreachable(envelope.to);
  }
  if (peer.connection == sim::ConnectionId::none) peer.connection = context.connect(envelope.to, broker_port);
  if (!peer.silent_since) peer.silent_since = context.monotonic();
  if (const auto* snap = envelope.message.view().get_if<raft::MsgSnap>()) {
    context.send(peer.connection,
                 raft::MsgSnap{snap->term, {group_.applied(), std::make_shared<const Group>(group_)}});
    raft_.report_snapshot(envelope.to, true);
  } else {
    context.send(peer.connection, std::move(envelope.message));
  }
}

bool Replica::coordinates() const {
  return raft_.role() == raft::Role::leader && group_.applied().term == raft_.hard_state().term;
}

void Replica::propose(const Change& change) { raft_.propose(std::bit_cast<raft::Command>(change)); }

void Replica::describe(Fields& out) const {
  out.add("role", name(raft_.role())).add("term", raft_.hard_state().term);
  out.add("applied", group_.applied().index);
  group_.describe(out);
}

}  // namespace locksim::queue
