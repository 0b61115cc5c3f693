#pragma once

#include <optional>
#include <string>
#include <vector>

#include "values/settings.hpp"

namespace locksim {

// One line of an [expect.PROTOCOL] table. The reader keeps it as text, and analysis gives it meaning.
struct Expectation {
  std::string protocol;  // Or "all".
  std::string key;       // A property, "PROPERTY_cause" or a metric.
  std::string value;
};

// What --save adds, so that a replay can be checked.
struct SavedRun {
  int format = 0;
  int model = 0;
  std::string digest;
};

// A scenario file's content. Each value has been checked alone; make_plan checks them together.
struct Scenario {
  Table settings;
  std::vector<Table> clients;
  std::vector<Table> faults;
  std::vector<Table> sites;
  std::vector<Table> links;
  std::vector<Expectation> expectations;
  std::optional<SavedRun> saved;
};

}  // namespace locksim
