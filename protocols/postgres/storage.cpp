#include "protocols/postgres/storage.hpp"

#include <algorithm>

#include "protocols/shown_rows.hpp"

namespace locksim::postgres {
namespace {

// After this many committed transactions, the rows take the place of the log.
constexpr std::int64_t checkpoint_distance = 32;

// Follows an image until its fsync has ended. Such an image is still in the WAL buffers, which a crash loses.
struct Unflushed {
  static constexpr std::string_view kind = "XLogFlush";
};

facts::ClaimAdded claim_of(LockId lock, const Row& row, bool recovered) {
  return {.lock = lock, .client = row.owner, .lease = row.lease, .recovered = recovered};
}

}  // namespace

void Storage::recover(Context& context) {
  const auto records = context.stored();
  for (std::size_t i = 0; i < records.size(); ++i) {
    const auto* wal = records[i].view().get_if<Wal>();
    if (wal != nullptr && (i + 1 == records.size() || !records[i + 1].view().is<Unflushed>()))
      flushed_ = wal->image;
  }
  latest_ = *flushed_;
  // Recovery does not ask whether a standby has what it replays.
  load(context, latest_.end());
}

void Storage::load(Context& context, std::int64_t position) {
  rows_ = *flushed_->base;
  for (applied_ = flushed_->base_position; applied_ < position;) {
    for (const Change& change : flushed_->at(++applied_).changes) rows_[change.lock] = change.row;
  }
  for (const auto& [lock, row] : rows_) {
    if (row.owner != NodeId::none) context.emit(claim_of(lock, row, true));
  }
}

void Storage::begin_timeline(Context& context, std::int64_t timeline, bool synchronous) {
  // A new timeline takes the whole log as committed, so an old primary that follows it decides nothing again.
  if (timeline != latest_.timeline) latest_.applied = latest_.end();
  latest_.timeline = timeline;
  latest_.synchronous = synchronous;
  flush(context);
}

std::int64_t Storage::append(Context& context, Transaction transaction) {
  // What a restart has applied may not have reached the standby, which must still find it in the log.
  if (latest_.applied == applied_ && applied_ - latest_.base_position >= checkpoint_distance) {
    latest_.log.erase(latest_.log.begin(), latest_.log.begin() + (applied_ - latest_.base_position));
    latest_.base = std::make_shared<const Rows>(rows_);
    latest_.base_position = applied_;
  }
  latest_.log.push_back(std::make_shared<const Transaction>(std::move(transaction)));
  flush(context);
  return latest_.end();
}

void Storage::follow(Context& context, const Image& image) {
  latest_diverges_ |= image.timeline != latest_.timeline || image.end() < latest_.end();
  latest_ = image;
  flush(context);
}

// One fsync covers all that has gathered during the one before.
void Storage::flush(Context& context) {
  dirty_ = flushing();
  if (dirty_) return;
  flushing_ = std::make_shared<const Image>(latest_);
  flushing_diverges_ = std::exchange(latest_diverges_, false);
  context.append(Wal{flushing_});
  context.sync(Unflushed{});
  context.append(Unflushed{});
}

void Storage::on_synced(Context& context) {
  flushed_ = std::exchange(flushing_, nullptr);
  context.append_checkpoint(Wal{flushed_});
  if (flushing_diverges_ || applied_ < flushed_->base_position) {
    context.emit(facts::ClaimsCleared{});
    load(context, flushed_->applied);
  }
  if (dirty_) flush(context);
}

void Storage::apply(Context& context, std::int64_t confirmed) {
  while (applied_ < flushed_->end()) {
    const Transaction& next = flushed_->at(applied_ + 1);
    const bool decides = next.decider == context.self();
    if (!decides && applied_ >= confirmed) return;
    ++applied_;
    for (const Change& change : next.changes) apply(context, change, decides);
    if (!latest_diverges_ && !(flushing() && flushing_diverges_))
      latest_.applied = std::max(latest_.applied, applied_);
  }
}

void Storage::apply(Context& context, const Change& change, bool decides) {
  Row& row = rows_[change.lock];
  if (row.lease != change.row.lease) {
    if (row.owner != NodeId::none) {
      context.emit(facts::ClaimRemoved{
          .lock = change.lock, .client = row.owner, .lease = row.lease, .why = change.why});
    }
    if (change.row.owner != NodeId::none) context.emit(claim_of(change.lock, change.row, false));
  }
  row = change.row;
  if (!decides) return;
  SharedStore counter = change.counter_before;
  for (const auto& request : change.requests)
    serve(context.speaking_for(resource_), counter, change.client, *request);
}

Row Storage::row(LockId lock) const {
  const auto found = rows_.find(lock);
  return found == rows_.end() ? Row{} : found->second;
}

bool Storage::busy(LockId lock) const {
  for (std::int64_t position = applied_ + 1; position <= latest_.end(); ++position) {
    if (std::ranges::count(latest_.at(position).changes, lock, &Change::lock) > 0) return true;
  }
  return false;
}

sim::Payload Storage::serve(Context context, SharedStore& counter, NodeId client,
                            const sim::Payload& request) const {
  LOCKSIM_ASSERT(empty_ != nullptr);
  const std::shared_ptr<sim::Process> copy = (counter ? counter : empty_)->clone();
  const auto next = std::static_pointer_cast<protocols::Store>(copy);
  counter = next;
  return next->answer(context, client, request.view());
}

sim::Payload Storage::read(Context& context, const Access& statement) {
  return serve(context.speaking_for(resource_), rows_[statement.lock].counter, statement.client,
               *statement.request);
}

sim::Payload Storage::draft(Context& context, Change& change, const Access& statement) const {
  if (change.requests.empty()) change.counter_before = change.row.counter;
  change.client = statement.client;
  change.requests.push_back(statement.request);
  return serve(context.speaking_for(NodeId::none), change.row.counter, statement.client, *statement.request);
}

void Storage::describe(Fields& out) const {
  out.add("timeline", flushed_->timeline).add("flushed", flushed_->end()).add("applied", applied_);
  std::size_t leases = 0;
  for (const auto& [lock, row] : rows_) {
    if (row.owner == NodeId::none || ++leases > shown_rows) continue;
    out.row("leases")
        .add("lock", lock)
        .add("owner", row.owner)
        .add("expires", row.expires)
        .add("token", row.token);
  }
  count_the_rest(out, "leases", leases);
}

}  // namespace locksim::postgres
