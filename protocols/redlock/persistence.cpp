#include "protocols/redlock/persistence.hpp"

#include <algorithm>
#include <map>

#include "protocols/redlock/constants.hpp"

namespace locksim::redlock {
namespace {

// Redis rewrites the file from 64 MB on. Doing it sooner changes no outcome, and bounds a run's memory.
constexpr std::size_t aof_rewrite_min_records = 256;

struct FileSynced {
  static constexpr std::string_view kind = "fsync";
};

struct TemporaryFileSynced {
  static constexpr std::string_view kind = "BGSAVE";
};

struct SnapshotSaved {
  static constexpr std::string_view kind = "SnapshotSaved";
  static constexpr std::string_view text = "saves an RDB snapshot (lock keys: {keys})";
  std::size_t keys = 0;
  void describe(sim::Fields& out) const { out.add("keys", keys); }
};

struct WritePostponed {
  static constexpr std::string_view kind = "WritePostponed";
  static constexpr std::string_view text = "keeps a write in memory, because an fsync is still running";
};

std::chrono::seconds unix_time(const sim::Context& context) {
  return std::chrono::floor<std::chrono::seconds>(context.wall().time_since_epoch());
}

}  // namespace

const char* name(PersistenceMode mode) {
  constexpr std::array names{"none", "rdb", "aof-everysec", "aof-always"};
  return names[static_cast<std::size_t>(mode)];
}

std::vector<Key> Persistence::recover(sim::Context& context) {
  last_save_ = aof_last_fsync_ = unix_time(context);
  aof_records_ = context.stored().size();
  std::map<Key::Name, Key> found;
  for (const sim::Payload& record : context.stored()) {
    if (const auto* snapshot = record.view().get_if<Snapshot>()) {
      for (const Key& key : *snapshot->keys) found[key.name()] = key;
    } else if (const auto* change = record.view().get_if<Change>()) {
      if (change->what == Change::What::set) {
        found[change->key.name()] = change->key;
      } else if (change->what != Change::What::other) {
        found.erase(change->key.name());
      }
    } else {
      config_ = record;
    }
  }
  std::vector<Key> keys;
  for (const auto& [key_name, key] : found) {
    // Loading an RDB file skips expired keys. Replaying an AOF leaves them to the next sweep.
    if (mode_ != PersistenceMode::rdb || !is_expired(key, context.wall())) keys.push_back(key);
  }
  return keys;
}

void Persistence::flush(sim::Context& context, std::span<const Change> changes, const Keyspace& keys) {
  if (mode_ == PersistenceMode::rdb) {
    dirty_ += std::ranges::count_if(changes, [](const Change& c) { return c.what != Change::What::expired; });
  } else if (mode_ != PersistenceMode::none) {
    aof_buffer_.insert(aof_buffer_.end(), changes.begin(), changes.end());
    flush_append_only_file(context, keys);
  }
}

void Persistence::on_cron(sim::Context& context, const Keyspace& keys) {
  const std::optional<std::chrono::seconds> due = next_save();
  if (due && unix_time(context) >= *due) rewrite(context, keys);
}

void Persistence::rewrite(sim::Context& context, const Keyspace& keys) {
  if (mode_ == PersistenceMode::rdb) {
    if (!saving_) context.sync(TemporaryFileSynced{});
    saving_ = keys.snapshot();
    dirty_before_bgsave_ = dirty_;
  } else if (mode_ != PersistenceMode::none) {
    aof_buffer_.clear();
    replace_file(context, keys.snapshot());
    aof_records_ = 0;
    ++unsynced_;
  }
}

void Persistence::save_config(sim::Context& context, sim::Payload config) {
  config_ = std::move(config);
  context.append(config_);
  start_fsync(context);
}

void Persistence::on_synced(sim::Context& context, sim::View tag) {
  if (tag.is<FileSynced>()) {
    --syncs_;
  } else if (tag.is<TemporaryFileSynced>()) {
    // The rename, and then the fsync of its directory.
    context.emit(SnapshotSaved{count_locks(*saving_->keys)});
    replace_file(context, *std::exchange(saving_, std::nullopt));
    start_fsync(context);
    dirty_ -= dirty_before_bgsave_;
    last_save_ = unix_time(context);
  }
}

std::optional<Duration> Persistence::idle_for(const sim::Context& context) const {
  if (!aof_buffer_.empty() || unsynced_ > 0) return 0s;
  const std::optional<std::chrono::seconds> due = next_save();
  if (!due) return std::nullopt;
  return std::max<Duration>(*due - context.wall().time_since_epoch(), 0s);
}

void Persistence::describe(sim::Fields& out) const {
  out.add("persistence", name(mode_));
  if (mode_ == PersistenceMode::rdb) {
    out.add("changes_since_save", dirty_);
  } else if (mode_ != PersistenceMode::none) {
    out.add("writes_in_memory", aof_buffer_.size()).add("writes_unsynced", unsynced_);
    out.add("fsync_running", syncs_ > 0);
  }
}

void Persistence::flush_append_only_file(sim::Context& context, const Keyspace& keys) {
  const std::chrono::seconds now = unix_time(context);
  const bool wrote = !aof_buffer_.empty();
  if (wrote) {
    if (postpone_write(context, now)) return;
    for (const Change& change : aof_buffer_) context.append(change);
    aof_records_ += aof_buffer_.size();
    unsynced_ += aof_buffer_.size();
    aof_buffer_.clear();
    aof_flush_postponed_start_.reset();
    if (aof_records_ > aof_rewrite_min_records + 2 * keys.size()) rewrite(context, keys);
  }
  if (unsynced_ == 0) return;
  if (mode_ == PersistenceMode::aof_always) {
    start_fsync(context);
  } else if (now > aof_last_fsync_ && (wrote || syncs_ == 0)) {
    // So the first write in a second is synced at once, and a rollback of the clock stops all syncing.
    if (syncs_ == 0) start_fsync(context);
    aof_last_fsync_ = now;
  }
}

// The replies go out all the same, so a crash can now lose an acknowledged write.
bool Persistence::postpone_write(sim::Context& context, std::chrono::seconds now) {
  if (mode_ != PersistenceMode::aof_everysec || syncs_ == 0) return false;
  if (!aof_flush_postponed_start_) {
    aof_flush_postponed_start_ = now;
    context.emit(WritePostponed{});
  }
  return now - *aof_flush_postponed_start_ < aof_flush_postponed_limit;
}

void Persistence::replace_file(sim::Context& context, Snapshot snapshot) {
  context.append_checkpoint(std::move(snapshot));
  if (config()) context.append(config_);
}

void Persistence::start_fsync(sim::Context& context) {
  ++syncs_;
  unsynced_ = 0;
  context.sync(FileSynced{});
}

std::optional<std::chrono::seconds> Persistence::next_save() const {
  std::optional<std::chrono::seconds> due;
  if (dirty_ == 0 || saving_) return due;
  for (const SavePoint& point : save_points) {
    // Strictly more than `after` must have passed. The later points are the sooner.
    if (dirty_ >= point.changes) due = last_save_ + point.after + 1s;
  }
  return due;
}

}  // namespace locksim::redlock
