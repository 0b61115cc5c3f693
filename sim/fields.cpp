#include "sim/fields.hpp"

namespace locksim::sim {

Fields& Fields::put(std::string_view name, Value value) {
  items_.push_back({name, std::move(value)});
  return *this;
}

Fields& Fields::row(std::string_view table) {
  rows_.push_back({table, {}});
  return rows_.back().fields;
}

}  // namespace locksim::sim
