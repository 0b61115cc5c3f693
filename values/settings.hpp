#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/distribution.hpp"
#include "sim/time.hpp"

namespace locksim {

// The one declaration of a key. The reader, --set, --vary, --save and the reference page all use it.
struct Setting {
  enum class Type : std::uint8_t {
    boolean,
    integer,
    number,
    chance,  // 0.05 or "5%".
    duration,
    distribution,
    choice,  // Matched without regard to case.
    text,
    names,  // One string or a list of them.
  };
  // Dotted for the scenario's own tables ("lock.ttl"); bare within an array of tables ("hold").
  std::string_view key;
  Type type = Type::text;
  // The default as a user would type it. Empty if there is none, or if the help says what it depends on.
  std::string_view fallback{};
  // "LOW..HIGH", with both ends included and either left out; for a choice, "a|b|c".
  // Without a low end, nothing may be negative. For a distribution it bounds the lowest draw from below
  // and the median from above.
  std::string_view range{};
  std::string_view help{};
  // What the real system calls it, with a space between two names. `settings` and `import` go by these.
  std::string_view real_names{};
};

// Returns the content of a file that `samples(FILE)` names, or throws InputError.
using FileReader = std::function<std::string(std::string_view path)>;

using SettingValue = std::variant<bool, std::int64_t, double, Duration, sim::Distribution, std::string,
                                  std::vector<std::string>>;

// Reads a value as a user types it, and checks its range. Throws InputError, which names the cause.
SettingValue parse_value(const Setting& setting, std::string_view text, const FileReader& files = {});
// Text that parse_value reads back exactly.
std::string value_text(const SettingValue& value);

// The values that a user gave, for a scenario's own keys or for one table of an array.
// Look-ups are by name and not fast: read them once into a struct.
class Table {
 public:
  using Values = std::map<std::string, SettingValue, std::less<>>;

  void set(const Setting& setting, SettingValue value);
  void set_text(const Setting& setting, std::string_view text, const FileReader& files = {}) {
    set(setting, parse_value(setting, text, files));
  }
  void erase(const Setting& setting);
  // Whether the user gave it.
  bool has(const Setting& setting) const { return values_.contains(setting.key); }
  const Values& values() const { return values_; }

  // The user's value, or else the default. One of them must exist, and be of the type asked for.
  bool boolean(const Setting& setting) const;
  std::int64_t integer(const Setting& setting) const;
  double number(const Setting& setting) const;  // Or a chance.
  Duration duration(const Setting& setting) const;
  sim::Distribution distribution(const Setting& setting) const;
  // For text, and for a choice in its declared spelling. Empty if neither exists.
  std::string text(const Setting& setting) const;
  // Empty if neither exists.
  std::vector<std::string> names(const Setting& setting) const;
  // The enumerators must be in the order of the choices.
  template <class Enum>
  Enum choice(const Setting& setting) const {
    return static_cast<Enum>(choice_index(setting));
  }

 private:
  int choice_index(const Setting& setting) const;

  Values values_;
};

}  // namespace locksim
