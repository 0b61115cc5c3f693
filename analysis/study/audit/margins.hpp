#pragma once

#include "analysis/study/audit/search.hpp"

namespace locksim::audit {

// What the searches of all forms of an attack say together.
struct Margins {
  struct Harm {
    enum class Standing : std::uint8_t { not_applicable, broken, survived, undecided };

    Standing standing = Standing::not_applicable;
    Duration size{};             // The margin, or how far it was tried.
    std::uint64_t harmless = 0;  // Runs below that.
    std::size_t form = 0;        // If broken: the place of the search that found it.

    bool broken() const { return standing == Standing::broken; }
    bool survived() const { return standing == Standing::survived; }
  };

  std::string attack;
  bool sized = false;
  std::string not_played;  // Why, if any form was not.
  bool played = false;     // Some form was.
  std::array<Harm, harms> harm;
  Outages outages;
  bool outage_lasts_as_fault = false;

  const Harm& of(Property property) const { return harm[index(property)]; }
};

// Of the runs at `up_to` and below.
Margins margins_of(const std::string& attack, std::span<const Search> searches,
                   Duration up_to = max_duration);
// One for each name, in the order of the searches.
std::vector<Margins> all_margins(std::span<const Search> searches);

}  // namespace locksim::audit
