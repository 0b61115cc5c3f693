#include "sim/fields.hpp"

namespace locksim::sim {

Fields::Fields() = default;
Fields::Fields(const Fields& other) = default;
Fields::Fields(Fields&& other) noexcept = default;
Fields& Fields::operator=(const Fields& other) = default;
Fields& Fields::operator=(Fields&& other) noexcept = default;
Fields::~Fields() = default;

template <class T>
Fields& Fields::put(std::string_view name, T value) {
  using Stored = std::conditional_t<std::same_as<T, std::string_view>, std::string, T>;
  items_.push_back({name, Stored(std::move(value))});
  return *this;
}

template Fields& Fields::put(std::string_view, std::monostate);
template Fields& Fields::put(std::string_view, bool);
template Fields& Fields::put(std::string_view, std::int64_t);
template Fields& Fields::put(std::string_view, double);
template Fields& Fields::put(std::string_view, std::string_view);
template Fields& Fields::put(std::string_view, Duration);
template Fields& Fields::put(std::string_view, WallTime);
template Fields& Fields::put(std::string_view, MonotonicTime);
template Fields& Fields::put(std::string_view, NodeId);
template Fields& Fields::put(std::string_view, Label);
template Fields& Fields::put(std::string_view, Fields::Value);

Fields& Fields::row(std::string_view table) {
  rows_.push_back({table, {}});
  return rows_.back().fields;
}

}  // namespace locksim::sim
