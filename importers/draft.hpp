#pragma once

// The scenario that an import is putting together, in which each value knows where it came from.

#include <string>
#include <string_view>
#include <vector>

#include "protocols/registry.hpp"
#include "values/settings.hpp"

namespace locksim::importers {

struct Value {
  std::string key;  // As --set takes it.
  SettingValue value;
  std::string origin;  // "zoo.cfg:2 tickTime"; or, for a guess, what the user should put there.
  bool is_guess = false;
};

class Draft {
 public:
  explicit Draft(const protocols::Registry& registry) : registry_(&registry) {}

  // These take text as --set does, and throw InputError if the key does not accept it.
  void set(std::string_view key, std::string_view text, std::string origin);
  // Does nothing if the key has a value.
  void guess(std::string_view key, std::string_view text, std::string advice);
  void warn(std::string warning) { warnings_.push_back(std::move(warning)); }

  // Null if it has no value.
  const Value* find(std::string_view key) const;
  const std::vector<Value>& values() const { return values_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  const protocols::Registry& registry() const { return *registry_; }

  std::string toml() const;

 private:
  const protocols::Registry* registry_;
  std::vector<Value> values_;
  std::vector<std::string> warnings_;
};

}  // namespace locksim::importers
