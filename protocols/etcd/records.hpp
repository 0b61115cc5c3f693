#pragma once

// Locks that are one key each, with no etcd lease: the key names the holder, and is compared and swapped.
// Kubernetes stores its Leases so.

#include "protocols/etcd/messages.hpp"

namespace locksim::etcd {

// A holder's identity is its node and a number that it draws.
inline constexpr unsigned identity_node_bits = 20;
constexpr LeaseId identity_of(NodeId node, std::uint32_t drawn) {
  return ((LeaseId{drawn} + 1) << identity_node_bits) | sim::index(node);
}
constexpr NodeId node_of(LeaseId identity) {
  return identity == 0 ? NodeId::none : sim::node_id(identity % (1U << identity_node_bits));
}

struct Record {
  LeaseId holder = 0;     // 0 if nobody holds it.
  Revision since = 0;     // At which the holder last changed.
  Revision modified = 0;  // 0 if there is no such key.
  std::uint32_t duration_s = 0;
  std::uint16_t renewed_s = 0;  // The writer's wall clock, wrapped: it is only ever compared for equality.
  void describe(Fields& out) const {
    out.add("holder", holder == 0 ? std::nullopt : std::optional(node_of(holder)));
    out.add("duration", Duration(std::chrono::seconds(duration_s))).add("version", modified);
  }
};

// Writes the record if its `modified` still stands. A Response says whether it `succeeded`.
struct SwapTxn {
  static constexpr std::string_view kind = "Txn";
  static constexpr Traffic traffic = Traffic::request;
  CallId call{};
  LockId lock{};
  LeaseId writer = 0;
  Record record;  // Its holder is the writer, or nobody.
  void describe(Fields& out) const { record.describe(out.add("does", "put if unchanged").add("lock", lock)); }
};

// The same, on behalf of a holder that renews.
struct RenewTxn : SwapTxn {
  static constexpr Traffic traffic = Traffic::renewal;
  static constexpr bool served = true;
};

// Answers a Range for a record, unless a Response brings an error.
struct RecordResponse {
  static constexpr std::string_view kind = "Response";
  CallId call{};
  Record record;
  void describe(Fields& out) const { record.describe(out); }
};

}  // namespace locksim::etcd
