#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/ids.hpp"
#include "sim/time.hpp"

namespace locksim::sim {

// What a message, a fact or a process shows of itself. Filled only when someone looks.
// Names must outlive the fields: use literals.
class Fields {
 public:
  // Give a deadline as a reading of its clock, not as time left, so that it stays true between events.
  using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string, Duration, WallTime,
                             MonotonicTime, NodeId, Label>;
  struct Item {
    std::string_view name;
    Value value;
  };
  struct Row;

  // Defined elsewhere, as is all that touches a Value: every file includes this one, and it compiles slowly.
  Fields();
  Fields(const Fields& other);
  Fields(Fields&& other) noexcept;
  Fields& operator=(const Fields& other);
  Fields& operator=(Fields&& other) noexcept;
  ~Fields();

  // Takes any of Value's types, any integer or string, or an optional of one.
  template <class T>
  Fields& add(std::string_view name, const T& value) {
    if constexpr (requires { value.has_value(); }) {
      return value.has_value() ? add(name, *value) : put(name, std::monostate{});
    } else if constexpr (std::integral<T> && !std::same_as<T, bool>) {
      return put(name, static_cast<std::int64_t>(value));
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      return put(name, std::string_view(value));
    } else if constexpr (std::convertible_to<T, Duration>) {
      return put(name, Duration(value));
    } else {
      return put(name, value);
    }
  }

  // Adds a row to the named table, such as "log" or "sessions". Valid until the next call.
  Fields& row(std::string_view table);

  const std::vector<Item>& items() const { return items_; }
  const std::vector<Row>& rows() const { return rows_; }

 private:
  template <class T>
  Fields& put(std::string_view name, T value);

  std::vector<Item> items_;
  std::vector<Row> rows_;
};

struct Fields::Row {
  std::string_view table;
  Fields fields;
};

}  // namespace locksim::sim
