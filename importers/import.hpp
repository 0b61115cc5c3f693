#pragma once

// From a team's configuration and measurements to a scenario.

#include <span>

#include "importers/config.hpp"
#include "importers/measurements.hpp"

namespace locksim::importers {

// A new format is a reader, and one row in import.cpp.
struct Format {
  // What its measurements become.
  enum class Use : std::uint8_t { none, pauses, round_trips, chosen_key };

  std::string_view flag;
  std::string_view help;
  // Text by which to suggest this format for a file that another has refused, with | between two.
  std::string_view signs;
  void (*read_config)(Input&, Config&) = nullptr;
  System (*apply_config)(const Config&, Draft&) = nullptr;
  Measured (*measure)(Input&, const Series&) = nullptr;
  Use use = Use::none;
};

std::span<const Format> formats();

struct Measurement {
  const Format* format;
  std::string file;
  std::string into;  // For Use::chosen_key.
  Measured found;
};

class Import {
 public:
  explicit Import(const protocols::Registry& registry) : registry_(&registry) {}

  // Both throw InputError. `into` is the key for a format that does not imply one.
  void read(const Format& format, Input& input, const std::string& into = {}, const Series& series = {});
  // A scenario that is known to load. An empty `protocol` leaves the choice to the files.
  Draft draft(std::string_view protocol = {}) const;

  const std::vector<Measurement>& measurements() const { return measurements_; }

 private:
  void choose_system(std::string_view protocol, Draft& draft) const;

  const protocols::Registry* registry_;
  std::map<std::string_view, Config> configs_;  // By the format's flag.
  std::vector<Measurement> measurements_;
};

}  // namespace locksim::importers
