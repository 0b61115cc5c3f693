#pragma once

// The readers of configuration. A format has one function that collects a file's entries, and throws
// InputError if the file is of another kind, and one that turns the entries of all its files into our keys.

#include <functional>
#include <map>
#include <span>

#include "importers/draft.hpp"
#include "importers/input.hpp"

namespace locksim::importers {

// Only the values of known keys ever leave an entry, and only once they have proved to be numbers or known
// words.
struct Entry {
  std::string value;
  std::string file;
  std::size_t line = 0;

  std::string place() const { return file + ':' + std::to_string(line); }
};

// A setting that matters to locks, and that the models lack.
struct Risk {
  std::string_view name;
  std::string_view values;  // Those that carry the risk, with a space between two.
  std::string_view effect;
};

class Config {
 public:
  // The last one holds.
  void put(std::string_view name, std::string_view value, const Input& input, std::size_t line);
  void erase(std::string_view name) { entries_.erase(std::string(name)); }
  void warn(std::string warning) { warnings_.push_back(std::move(warning)); }

  // Null if there is none.
  const Entry* find(std::string_view name) const;
  // Whether its value is among these words, whatever the case.
  bool is(std::string_view name, std::string_view words) const;
  std::vector<const Entry*> with_prefix(std::string_view prefix) const;
  // Whether this file gave one of the names. A name that ends in a dot stands for all that begin so.
  bool has_any(const Input& input, std::span<const std::string_view> names) const;

  // Copies what the protocol's settings declare by their real names. A bare duration is in milliseconds.
  void copy_settings(std::string_view protocol, Draft& draft) const;
  // Adds the warnings so far, and one for each risk that the files run.
  void warn_of(std::span<const Risk> risks, Draft& draft) const;
  // Nothing if it is absent. Throws InputError if it is no whole number.
  std::optional<std::int64_t> integer(std::string_view name) const;

 private:
  std::map<std::string, Entry, std::less<>> entries_;
  std::map<std::string, std::string, std::less<>> overruled_;  // Where another file had another value.
  std::vector<std::string> warnings_;
};

// What a kind of configuration says about the keys that all protocols share.
struct System {
  std::string_view protocol;
  std::string origin;
  bool is_guess = false;
  std::size_t servers = 0;  // 0 if the files do not say.
  std::string servers_origin;
};

void read_zoo_cfg(Input& input, Config& config);
System apply_zoo_cfg(const Config& config, Draft& draft);
void read_etcd(Input& input, Config& config);
System apply_etcd(const Config& config, Draft& draft);
void read_kubernetes(Input& input, Config& config);
System apply_kubernetes(const Config& config, Draft& draft);
void read_redis_conf(Input& input, Config& config);
System apply_redis_conf(const Config& config, Draft& draft);
void read_sentinel_conf(Input& input, Config& config);
System apply_sentinel_conf(const Config& config, Draft& draft);
void read_redisson(Input& input, Config& config);
System apply_redisson(const Config& config, Draft& draft);

}  // namespace locksim::importers
