#pragma once

#include <span>
#include <string>
#include <vector>

#include "protocols/registry.hpp"
#include "scenarios/format/scenario.hpp"
#include "sim/embedded_file.hpp"

namespace locksim {

// battery.toml alone.
std::span<const EmbeddedFile> battery_files();

namespace audit {

// As a target: one of the design's sites.
inline constexpr std::string_view any_zone = "zone";

// A fault, and any that follow from it. Those that share a name are forms of one attack.
struct Attack {
  // A "?" of the battery: the size goes here.
  struct Blank {
    std::size_t fault = 0;
    const Setting* key = nullptr;
    bool negative = false;
  };

  std::string name;
  std::vector<Table> faults{};  // The first does not say when it fires.
  std::vector<Blank> blanks{};
  std::optional<Duration> written_for{};  // The TTL that its times are in proportion to.
  bool own_workload = false;              // The design's own clients play it.

  bool sized() const { return !blanks.empty(); }
  std::vector<Table> faults_of(Duration size) const;
  // "A pause of the holder for 6.7 s".
  std::string text(Duration size) const;
};

using Battery = std::vector<Attack>;

// Throws InputError, which names `source`, the line and the cause.
Battery read_battery(std::string_view toml, std::string_view source, const protocols::Registry& registry,
                     const FileReader& files = {});
// The two attacks without a fault, and then those of battery.toml.
Battery standard_battery(const protocols::Registry& registry);

// The name as the battery spells it. Throws InputError, which suggests the nearest.
std::string attack_named(const Battery& battery, std::string_view typed);

}  // namespace audit
}  // namespace locksim
