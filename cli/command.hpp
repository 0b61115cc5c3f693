#pragma once

// A command is one file that defines a Command, and one line in cli/commands.inc.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "protocols/registry.hpp"
#include "sim/error.hpp"

namespace locksim::cli {

enum class Exit : std::uint8_t {
  done = 0,       // A violation found is a result.
  unmet = 1,      // An expectation, a requirement or a replay.
  bad_input = 2,  // What an InputError leads to.
  bug = 3,        // What any other exception leads to.
};

struct Flag {
  // "--seed"; or, for an argument without a flag, its placeholder: "SCENARIO".
  std::string_view name;
  // The placeholder of a flag's value: "N". Empty for a switch. In brackets, it may be left out for "-".
  std::string_view value{};
  std::string_view help{};
  bool repeats = false;
  bool required = false;
  // Its value names a file that the command writes. Before the command starts, the file is checked to be
  // writable, and to be neither another output nor an argument such as SCENARIO.
  bool output = false;

  constexpr bool positional() const { return !name.starts_with('-'); }
};

// What the user typed. Flags are told apart by name, and one that the command lacks counts as not given.
class Arguments {
 public:
  using Values = std::map<std::string, std::vector<std::string>, std::less<>>;
  using InOrder = std::vector<std::pair<Flag, std::string>>;

  Arguments(std::string program, Values values, const protocols::Registry& registry, InOrder in_order = {})
      : program_(std::move(program)),
        values_(std::move(values)),
        registry_(&registry),
        in_order_(std::move(in_order)) {}

  bool has(const Flag& flag) const { return values_.contains(flag.name); }
  // Empty if it was not given.
  std::string text(const Flag& flag) const { return has(flag) ? texts(flag).back() : std::string(); }
  std::vector<std::string> texts(const Flag& flag) const;
  // Throws InputError, which names the flag, on anything but a whole number from `low` to `high`.
  std::optional<std::uint64_t> integer(const Flag& flag, std::uint64_t low, std::uint64_t high) const;
  // Each flag with its value, as they were typed.
  const InOrder& in_order() const { return in_order_; }

  // How to begin a command that the user can paste.
  const std::string& program() const { return program_; }
  const protocols::Registry& registry() const { return *registry_; }

 private:
  std::string program_;
  Values values_;
  const protocols::Registry* registry_;
  InOrder in_order_;
};

struct Command {
  std::string_view name;
  std::string_view summary;    // One line.
  std::string_view details{};  // For --help, which wraps it.
  std::string_view example;    // Whole commands, one a line.
  std::vector<Flag> flags{};
  Exit (*run)(const Arguments& arguments) = nullptr;
};

// A Bug for which the command knows a shorter way to reproduce it than the whole command line.
class ReproducibleBug : public Bug {
 public:
  ReproducibleBug(const std::string& what, std::string command) : Bug(what), command_(std::move(command)) {}
  const std::string& command() const { return command_; }

 private:
  std::string command_;
};

}  // namespace locksim::cli
