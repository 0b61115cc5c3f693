#pragma once

// The tables and their write-ahead log. Each lock has a row, with its lease and, if the resource lives in the
// database, its counter. A transaction shows in the rows only once it has committed.

#include <map>
#include <memory>
#include <vector>

#include "protocols/postgres/messages.hpp"
#include "protocols/store.hpp"

namespace locksim::postgres {

using SharedStore = std::shared_ptr<const protocols::Store>;

struct Row {
  NodeId owner = NodeId::none;
  LeaseId lease = 0;
  WallTime expires;
  Token token = 0;
  SharedStore counter;  // Null until it is first used.
};
using Rows = std::map<LockId, Row>;

// A new version of a row.
struct Change {
  LockId lock{};
  Row row;
  facts::ClaimRemoved::Why why = facts::ClaimRemoved::Why::released;  // If it ends a lease.
  // The requests that led to the new counter. Watchers hear of them when they commit.
  NodeId client = NodeId::none;
  SharedStore counter_before;
  std::vector<std::shared_ptr<const sim::Payload>> requests;
};

struct Transaction {
  // The server on whose disk it counts as committed: the primary, or its synchronous standby.
  NodeId decider = NodeId::none;
  std::vector<Change> changes;
};

// All that a server has logged. Its parts are shared, so a whole one is cheap to store and to send.
struct Image {
  std::int64_t timeline = 0;  // 0 until the server has a database.
  bool synchronous = false;   // Commits wait for the standby.
  std::int64_t applied = 0;   // What had committed on the primary.
  // The rows after `base_position` transactions, and the transactions since.
  std::int64_t base_position = 0;
  std::shared_ptr<const Rows> base = std::make_shared<const Rows>();
  std::vector<std::shared_ptr<const Transaction>> log;

  std::int64_t end() const { return base_position + std::ssize(log); }
  const Transaction& at(std::int64_t position) const {
    return *log.at(static_cast<std::size_t>(position - base_position - 1));
  }
};

// On a disk, and from a primary to its standbys.
struct Wal {
  static constexpr std::string_view kind = "WAL";
  std::shared_ptr<const Image> image;
  void describe(Fields& out) const { out.add("timeline", image->timeline).add("position", image->end()); }
};

class Storage {
 public:
  // `empty` is null if the resource lives elsewhere.
  Storage(SharedStore empty, NodeId resource) : empty_(std::move(empty)), resource_(resource) {}

  void recover(Context& context);

  // ---- For a primary ----
  void begin_timeline(Context& context, std::int64_t timeline, bool synchronous);
  // Returns its position in the log.
  std::int64_t append(Context& context, Transaction transaction);
  const Rows& rows() const { return rows_; }
  Row row(LockId lock) const;
  // A transaction that has yet to commit has changed the row, so others wait.
  bool busy(LockId lock) const;
  // Serves a read of the resource, and returns the reply.
  sim::Payload read(Context& context, const Access& statement);
  // Adds a request to a change that nobody else sees yet, and returns the reply.
  sim::Payload draft(Context& context, Change& change, const Access& statement) const;

  // ---- For a standby ----
  void follow(Context& context, const Image& image);

  // The fsync has ended, and the next begins if more is waiting.
  void on_synced(Context& context);
  // Applies what is on the disk. Beyond `confirmed`, it stops at a transaction that a standby decides.
  void apply(Context& context, std::int64_t confirmed);

  const Image& latest() const { return latest_; }
  const std::shared_ptr<const Image>& flushed() const { return flushed_; }
  bool flushing() const { return flushing_ != nullptr; }
  std::int64_t applied() const { return applied_; }
  void describe(Fields& out) const;

 private:
  void flush(Context& context);
  void load(Context& context, std::int64_t position);
  void apply(Context& context, const Change& change, bool decides);
  sim::Payload serve(Context context, SharedStore& counter, NodeId client, const sim::Payload& request) const;

  SharedStore empty_;
  NodeId resource_;
  Image latest_;
  std::shared_ptr<const Image> flushing_, flushed_ = std::make_shared<const Image>();
  bool dirty_ = false;
  // The latest image, or the one being flushed, does not carry on from the rows.
  bool latest_diverges_ = false, flushing_diverges_ = false;
  Rows rows_;
  std::int64_t applied_ = 0;
};

}  // namespace locksim::postgres
