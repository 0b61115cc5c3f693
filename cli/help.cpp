#include "cli/help.hpp"

#include <fmt/core.h>

#include "analysis/report/text_table.hpp"
#include "scenarios/run/run.hpp"
#include "values/words.hpp"

namespace locksim::cli {
namespace {

std::string synopsis(const Flag& flag) {
  if (flag.positional()) return fmt::format("{}{}", flag.name, flag.repeats ? "..." : "");
  return fmt::format("{}{}{}", flag.name, flag.value.empty() ? "" : " ", flag.value);
}

std::string examples(std::string_view lines, const Screen& screen) {
  std::string text = fmt::format("\n{}\n", screen.paint("Example:", Style::bold));
  for (const std::string_view line : split(trimmed(lines), '\n')) text += fmt::format("  {}\n", line);
  return text;
}

}  // namespace

std::string program_help(std::span<const Command> commands, const protocols::Registry& registry,
                         const Screen& screen) {
  TextTable table("lw", 2);
  table.add_line({"Commands:", Style::bold});
  for (const Command& command : commands) table.add_row({command.name, command.summary});
  std::vector<std::string_view> names;
  for (const protocols::Protocol* protocol : registry) names.push_back(protocol->name);
  return fmt::format(
      "A deterministic simulator of distributed locks.\n\n{} locksim COMMAND [ARGUMENTS]\n\n{}\n"
      "The protocols are {}.\n`locksim COMMAND --help` describes a command, and `locksim --version` names "
      "the "
      "release.\n{}",
      screen.paint("Usage:", Style::bold), table.render(screen), listed(names, "and"),
      examples("locksim compare gc-pause", screen));
}

std::string command_help(const Command& command, const Screen& screen) {
  std::string usage = fmt::format("{} locksim {}", screen.paint("Usage:", Style::bold), command.name);
  TextTable table("lw", 2);
  for (const Flag& flag : command.flags) {
    if (flag.required) usage += " " + synopsis(flag);
    if (flag.positional() && !flag.required) usage += fmt::format(" [{}]", synopsis(flag));
    const bool repeats = flag.repeats && !flag.positional();
    table.add_row({synopsis(flag), fmt::format("{}{}", flag.help, repeats ? " May be repeated." : "")});
  }
  std::string text = wrap(command.summary, screen.width);
  if (!command.details.empty()) text += "\n" + wrap(command.details, screen.width);
  return fmt::format("{}\n{} [FLAGS]\n\n{}{}", text, usage, table.render(screen),
                     examples(command.example, screen));
}

std::string version_text() { return fmt::format("locksim {} (model {})\n", LOCKSIM_VERSION, model_version); }

}  // namespace locksim::cli
