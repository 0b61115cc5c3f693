// raftNode.start: takes one Ready at a time, and does what it asks in the order that keeps Raft's promises.

#include "protocols/etcd/facts.hpp"
#include "protocols/etcd/server.hpp"

namespace locksim::etcd {
namespace {

struct WalSync {
  static constexpr std::string_view kind = "WalSync";
};

}  // namespace

void Server::run(sim::Context& context) {
  while (true) {
    if (!member_.reads.finished().empty()) serve_finished_reads(context);
    if (syncing_ || !member_.raft.has_ready()) return;
    begin_ready(context);
  }
}

void Server::begin_ready(sim::Context& context) {
  member_.raft.take_ready(ready_);
  if (ready_.must_sync) {
    wal_.save(context, ready_, member_.raft.log(), member_.store, snapshot_index_);
    context.sync(WalSync{});
    syncing_ = true;
  }
  const bool leads = ready_.leader == member_.self;
  const bool save_first = ready_.commits_unsaved();
  // With a quorum of one, a member has won only when its own vote is on disk.
  if (!ready_.notices.empty() && !(leads && save_first)) announce(context);
  if (ready_.leader != member_.leader) update_leader(context);
  for (const raft::ReadState& state : ready_.reads) member_.reads.on_read_state(context, state);
  if (save_first) return;

  apply_committed(context);
  // A leader's entries travel while it syncs them. Anyone else's messages vouch for what is being synced.
  if (leads || !syncing_) send_messages(context);
}

void Server::finish_ready(sim::Context& context) {
  syncing_ = false;
  if (!ready_.notices.empty()) announce(context);
  if (ready_.snapshot) {
    snapshot_index_ = ready_.snapshot->last.index;
    context.emit(SnapshotInstalled{snapshot_index_});
    context.emit(facts::ClaimsCleared{});
    load(context, *static_cast<const Store*>(ready_.snapshot->data.get()));
    watches_.unsync_all(context);
  }
  apply_committed(context);
  send_messages(context);
}

void Server::announce(sim::Context& context) {
  for (const raft::Notice& notice : ready_.notices) {
    switch (notice.kind) {
      case raft::Notice::Kind::campaigning:
        context.emit(facts::ElectionStarted{notice.why});
        break;
      case raft::Notice::Kind::elected:
        context.emit(facts::LeaderElected{"term", notice.term, notice.last.index, notice.last.term});
        break;
      case raft::Notice::Kind::stepped_down:
        context.emit(facts::LeaderSteppedDown{notice.why});
        break;
      case raft::Notice::Kind::truncated:
        context.emit(EntriesDropped{notice.last.index - notice.dropped + 1, notice.last.index});
        break;
    }
  }
  ready_.notices.clear();
}

void Server::update_leader(sim::Context& context) {
  member_.leader = ready_.leader;
  if (!member_.leads()) member_.lessor.demote();
  renewals_.on_leader_changed(context, member_);
  if (member_.leader != NodeId::none) member_.reads.on_leader_changed(context, member_.raft);
}

void Server::send_messages(sim::Context& context) {
  // Of several answers to appends, only the last is sent.
  auto last_answer = ready_.messages.rbegin();
  while (last_answer != ready_.messages.rend() && !last_answer->message.view().is<raft::MsgAppResp>()) {
    ++last_answer;
  }
  for (raft::Envelope& envelope : ready_.messages) {
    const sim::View message = envelope.message.view();
    if (const auto* snap = message.get_if<raft::MsgSnap>()) {
      const raft::Snapshot snapshot{member_.store.applied(), std::make_shared<const Store>(member_.store)};
      transport_.send_snapshot(context, envelope.to, {snap->term, snapshot});
    } else if (!message.is<raft::MsgAppResp>() || &envelope == &*last_answer) {
      transport_.send(context, envelope.to, std::move(envelope.message));
    }
  }
  ready_.messages.clear();
}

}  // namespace locksim::etcd
