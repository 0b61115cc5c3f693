#pragma once

#include <bit>
#include <map>
#include <vector>

#include "protocols/etcd/records.hpp"
#include "protocols/raft/types.hpp"
#include "protocols/shown_rows.hpp"
#include "sim/id_map.hpp"

namespace locksim::etcd {

// What a log entry holds. A remove is an operator's delete, which the store treats as it does an unlock.
struct Command {
  enum class Op : std::uint8_t {
    empty,
    publish,
    grant,
    revoke,
    lock,
    unlock,
    store_count,
    downgrade,
    put,
    remove,
    swap,
    delete_record,
    checkpoint,
    remove_lease  // This and `remove` are an operator's revoke and unlock.
  };

  static Command swapping(const SwapTxn& txn);
  static Command decode(const raft::Command& bytes) { return std::bit_cast<Command>(bytes); }
  raft::Command encode() const { return std::bit_cast<raft::Command>(*this); }
  KeyName key() const { return {static_cast<LockId>(subject), lease}; }

  Op op = Op::empty;
  Mode mode = Mode::write;
  std::uint16_t count = 0;
  std::uint32_t subject = 0;  // The lock; for a grant, the client.
  LeaseId lease = 0;
  // The seconds of a grant or a checkpoint, or the create revision that must still stand (0 for any).
  std::int64_t argument = 0;
  std::uint64_t request = 0;  // By which the server that proposed it knows it again.
};

std::string_view name(Command::Op op);

// The state that Raft replicates: leases, keys, records and the revision. Deadlines are no part of it.
class Store {
 public:
  struct Key {
    KeyName name;
    Revision created = 0;
    NodeId client = NodeId::none;
    Mode mode = Mode::write;
    std::uint16_t count = 1;
    std::int64_t version = 1;
  };
  struct Lease {
    NodeId client = NodeId::none;
    Duration ttl{};
    std::vector<std::pair<LockId, Revision>> keys;
    Duration remaining{};  // As of its last checkpoint; 0 if it has none.
  };
  struct Change {
    enum class Kind : std::uint8_t {
      created,
      deleted,
      revoked,
      counted,
      downgraded,
      removed,
      taken_over,
      cleared
    };
    Kind kind = Kind::created;
    Key key;
    NodeId by = NodeId::none;  // Who wrote over a record.
  };

  // Applies the next entry, and adds what it did to keys to `changes`.
  Response apply(const raft::Entry& entry, std::vector<Change>& changes);
  Response range(const Range& request) const;

  raft::Position applied() const { return applied_; }
  // A hash of all entries so far.
  std::uint64_t history() const { return history_; }
  Revision revision() const { return revision_; }
  const std::map<LeaseId, Lease>& leases() const { return leases_.tree(); }
  // By lock, each in order of creation.
  const std::vector<std::vector<Key>>& queues() const { return queues_; }
  const Key* find(KeyName name) const;
  const std::map<LockId, Record>& records() const { return records_; }
  Record record(LockId lock) const;
  // A record that has a holder, as a key of that holder's.
  static Key claim_of(LockId lock, const Record& record);
  // In proportion to the cost of a copy.
  std::size_t size() const { return leases_.size() + queues_.size() + records_.size(); }

  void describe(Fields& out) const;

 private:
  const Key* blocker(LockId lock, Revision before, Mode mode) const;
  Response lock(const Command& command, std::vector<Change>& changes);
  void unlock(KeyName name, Change::Kind kind, std::vector<Change>& changes);
  bool update(const Command& command, std::vector<Change>& changes);
  void revoke(LeaseId id, Change::Kind kind, std::vector<Change>& changes);
  Key erase(LockId lock, Revision created);
  // records.cpp. Each says whether it wrote.
  bool swap_record(const Command& command, std::vector<Change>& changes);
  bool delete_record(LockId lock, std::vector<Change>& changes);

  raft::Position applied_;
  std::uint64_t history_ = 0;
  Revision revision_ = 1;
  sim::IdMap<LeaseId, Lease> leases_;
  std::vector<std::vector<Key>> queues_;
  std::map<LockId, Record> records_;
};

using locksim::shown_rows;

}  // namespace locksim::etcd
