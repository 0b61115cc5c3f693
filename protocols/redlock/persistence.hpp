#pragma once

#include <optional>
#include <vector>

#include "protocols/redlock/keyspace.hpp"

namespace locksim::redlock {

enum class PersistenceMode : std::uint8_t { none, rdb, aof_everysec, aof_always };
inline constexpr std::string_view persistence_choices = "none|rdb|aof-everysec|aof-always";

const char* name(PersistenceMode mode);

// What a Redis server keeps on disk, and when: rdb.c and aof.c. Both schedules follow the wall clock.
class Persistence {
 public:
  explicit Persistence(PersistenceMode mode) : mode_(mode) {}

  // What the disk kept.
  std::vector<Key> recover(sim::Context& context);
  // Before replies go out, and at each cron tick. `changes` have been made to `keys` already.
  void flush(sim::Context& context, std::span<const Change> changes, const Keyspace& keys);
  void on_cron(sim::Context& context, const Keyspace& keys);
  void on_synced(sim::Context& context, sim::View tag);
  // The data has been replaced by a primary's.
  void rewrite(sim::Context& context, const Keyspace& keys);
  // finishShutdown: the AOF or a last snapshot gets all the data. The caller syncs it.
  void save_all(sim::Context& context, const Keyspace& keys) { replace_file(context, keys.snapshot()); }
  // CONFIG REWRITE, which reaches the disk in every mode. The record is the caller's own.
  void save_config(sim::Context& context, sim::Payload config);
  sim::View config() const { return config_.view(); }

  // `appendfsync always` syncs on the main thread, which can do nothing else meanwhile.
  bool blocks() const { return mode_ == PersistenceMode::aof_always && syncs_ > 0; }
  // How long until the cron has work to do here; nothing if it has none to come.
  std::optional<Duration> idle_for(const sim::Context& context) const;

  PersistenceMode mode() const { return mode_; }
  void describe(sim::Fields& out) const;

 private:
  void flush_append_only_file(sim::Context& context, const Keyspace& keys);
  bool postpone_write(sim::Context& context, std::chrono::seconds now);
  void replace_file(sim::Context& context, Snapshot snapshot);
  void start_fsync(sim::Context& context);
  std::optional<std::chrono::seconds> next_save() const;

  PersistenceMode mode_;
  int syncs_ = 0;
  sim::Payload config_;

  std::int64_t dirty_ = 0;
  std::int64_t dirty_before_bgsave_ = 0;
  std::chrono::seconds last_save_{};
  std::optional<Snapshot> saving_;

  std::vector<Change> aof_buffer_;  // Still in the process's memory.
  std::size_t aof_records_ = 0;
  std::size_t unsynced_ = 0;  // In the page cache, with no fsync begun.
  std::chrono::seconds aof_last_fsync_{};
  std::optional<std::chrono::seconds> aof_flush_postponed_start_;
};

}  // namespace locksim::redlock
