#include "cli/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <optional>

#include "cli/commands.hpp"
#include "cli/files.hpp"
#include "cli/help.hpp"
#include "cli/options.hpp"
#include "cli/parser.hpp"
#include "cli/shell/completion.hpp"
#include "cli/shell/man_page.hpp"
#include "cli/terminal.hpp"
#include "scenarios/format/toml.hpp"
#include "values/words.hpp"

namespace locksim::cli {
namespace {

namespace fs = std::filesystem;

bool asks_for_help(const std::string& word) { return word == program_flags::help.name || word == "-h"; }

const Command& find_command(const std::vector<Command>& commands, const std::string& name) {
  std::vector<std::string_view> names;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  const std::string_view near = nearest(name, names);
  throw InputError(fmt::format(
      "unknown command {}; {}", in_quotes(name),
      near.empty() ? "the commands are " + listed(names, "and") : fmt::format("did you mean {}?", near)));
}

void check_outputs(const Command& command, const Arguments& arguments) {
  std::map<std::string, std::string_view> users;
  if (arguments.has(flags::json)) users["-"] = flags::json.name;
  for (const Flag& flag : command.flags) {
    std::error_code ignored;
    for (const std::string& path : arguments.texts(flag)) {
      if (flag.positional() && fs::is_regular_file(path, ignored)) users[file_identity(path)] = flag.name;
    }
  }
  for (const Flag& flag : command.flags) {
    if (!flag.output || !arguments.has(flag)) continue;
    const std::string path = arguments.text(flag);
    const auto [user, is_first] = users.emplace(file_identity(path), flag.name);
    if (!is_first && !user->first.empty()) {
      throw InputError(fmt::format("{} and {} both use {}; give {} a file of its own", user->second,
                                   flag.name, user->first == "-" ? "standard output" : path, flag.name));
    }
    check_writable(path);
  }
}

// Keys are checked together only after the file is closed, and those messages begin with the key at fault.
std::string place_in_file(std::string_view message, const Command& command, const Arguments& arguments) {
  const std::string_view key = message.substr(0, message.find_first_of(": "));
  for (const Flag& flag : command.flags) {
    for (const std::string& value : arguments.texts(flag)) {
      const std::size_t equals = value.find('=');
      if (equals != std::string::npos && key.starts_with(trimmed(value.substr(0, equals)))) return "";
    }
  }
  const std::vector<std::string> paths = arguments.texts(flags::scenario);
  std::error_code ignored;
  if (paths.size() != 1 || message.starts_with(paths[0]) || !fs::is_regular_file(paths[0], ignored))
    return "";
  try {
    const std::size_t line = parse_toml(read_file(paths[0]), paths[0]).line_of(key);
    return line == 0 ? "" : fmt::format("{}:{}: ", paths[0], line);
  } catch (const InputError&) {
    return "";
  }
}

Exit run_located(const Command& command, const Arguments& arguments) {
  try {
    return command.run(arguments);
  } catch (const InputError& error) {
    throw InputError(place_in_file(error.what(), command, arguments) + error.what());
  }
}

// Absent if the words are a command.
std::optional<std::string> about_program(std::span<const std::string> words,
                                         const std::vector<Command>& commands,
                                         const protocols::Registry& registry) {
  if (words.size() < 2 || asks_for_help(words[1]) || words[1] == "help") {
    return words.size() > 2 ? command_help(find_command(commands, words[2]), screen())
                            : program_help(commands, registry, screen());
  }
  if (words[1] == program_flags::version.name) return version_text();
  if (words[1] == program_flags::man.name) return man_page(commands, registry);
  if (words[1] == program_flags::completion.name)
    return std::string(completion_script(words.size() == 3 ? words[2] : ""));
  if (words[1] == complete_flag) return completions(words.subspan(2), commands, registry);
  return std::nullopt;
}

Exit dispatch(const std::vector<std::string>& words, const protocols::Registry& registry,
              std::span<const Command> more) {
  std::vector<Command> commands = all_commands();
  commands.insert(commands.end(), more.begin(), more.end());
  if (const std::optional<std::string> text = about_program(words, commands, registry)) {
    print(*text);
    return Exit::done;
  }
  const Command& command = find_command(commands, words[1]);
  if (std::any_of(words.begin() + 2, words.end(), asks_for_help)) {
    print(command_help(command, screen()));
    return Exit::done;
  }
  Arguments::Values values;
  Arguments::InOrder in_order;
  try {
    values = parse_flags(command, std::span(words).subspan(2), &in_order);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}\nSee `locksim {} --help`.", error.what(), command.name));
  }
  const Arguments arguments(words[0], std::move(values), registry, std::move(in_order));
  check_outputs(command, arguments);
  return run_located(command, arguments);
}

Exit report_bug(const std::exception& error, const std::string& command) {
  warn(fmt::format("{}\nThis is a bug in {}It is reproduced by:\n  {}", error.what(), version_text(),
                   command));
  return Exit::bug;
}

Exit run_guarded(const std::vector<std::string>& words, const protocols::Registry& registry,
                 std::span<const Command> more) {
  try {
    return dispatch(words, registry, more);
  } catch (const InputError& error) {
    warn(error.what());
    return Exit::bad_input;
  } catch (const std::bad_alloc&) {
    warn("out of memory; try fewer clients or jobs, or a shorter run");
    return Exit::bad_input;
  } catch (const ReproducibleBug& error) {
    return report_bug(error, error.command());
  } catch (const std::exception& error) {
    std::string command;
    for (const std::string& word : words) command += (command.empty() ? "" : " ") + shell_quote(word);
    return report_bug(error, command);
  }
}

}  // namespace

int main(int argc, char** argv, const protocols::Registry& registry) {
  return main(argc, argv, registry, {});
}

int main(int argc, char** argv, const protocols::Registry& registry, std::span<const Command> more) {
  // A closed pipe or a limit on file size then fails the write, which says so and cleans up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return static_cast<int>(run_guarded({argv, argv + argc}, registry, more));
}

}  // namespace locksim::cli
