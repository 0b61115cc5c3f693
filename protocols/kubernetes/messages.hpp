#pragma once

// What controllers and API servers say to each other. HTTP/2's preface and pings are those of gRPC.

#include "protocols/etcd/records.hpp"

namespace locksim::kubernetes {

using etcd::CallId;
using etcd::Record;
using sim::Fields;
using sim::Traffic;

struct Call {
  CallId call{};
  LockId lock{};
  Duration timeout{};
  LeaseId writer = 0;
  Record record;  // Its `modified` is the resourceVersion that the client last saw.
};

struct Get : Call {
  static constexpr std::string_view kind = "GetLease";
  static constexpr Traffic traffic = Traffic::request;
  void describe(Fields& out) const { out.add("lock", lock); }
};

// Without a resourceVersion it creates the Lease.
struct Update : Call {
  static constexpr std::string_view kind = "UpdateLease";
  static constexpr Traffic traffic = Traffic::request;
  void describe(Fields& out) const { record.describe(out.add("lock", lock)); }
};

// A leader's update.
struct Renew : Update {
  static constexpr Traffic traffic = Traffic::renewal;
  static constexpr bool served = true;
};

// A write to some other object. Nobody waits for the answer.
struct UpdateOther {
  static constexpr std::string_view kind = "UpdateOther";
  static constexpr Traffic traffic = Traffic::request;
};

// How a request or a try ends. Only the first three cross the network.
enum class Status : std::uint8_t { ok, conflict, storage_error, timed_out, refused, connection_lost, held };

constexpr const char* text(Status status) {
  constexpr std::array texts{"",
                             "another has written the Lease meanwhile",
                             "the API server has an error from etcd",
                             "the request timed out",
                             "no API server takes its connection",
                             "its connection has broken",
                             "the Lease is held, and has not run out"};
  return texts[static_cast<std::size_t>(status)];
}

struct Reply {
  static constexpr std::string_view kind = "LeaseReply";
  CallId call{};
  Status status = Status::ok;
  Record record;
  void describe(Fields& out) const {
    if (status == Status::ok) return record.describe(out);
    out.add("error", text(status));
  }
};

struct RenewReply : Reply {
  static constexpr Traffic traffic = Traffic::renewal;
};

}  // namespace locksim::kubernetes
