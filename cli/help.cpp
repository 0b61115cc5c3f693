#include "cli/help.hpp"

#include <fmt/core.h>

#include "analysis/report/text_table.hpp"
#include "scenarios/run/run.hpp"
#include "values/words.hpp"

namespace locksim::cli {
namespace {

std::string examples(std::string_view lines, const Screen& screen) {
  std::string text = fmt::format("\n{}\n", screen.paint("Example:", Style::bold));
  for (const std::string_view line : split(trimmed(lines), '\n')) text += fmt::format("  {}\n", line);
  return text;
}

}  // namespace

std::string synopsis(const Flag& flag) {
  if (flag.positional()) return fmt::format("{}{}", flag.name, flag.repeats ? "..." : "");
  return fmt::format("{}{}{}", flag.name, flag.value.empty() ? "" : " ", flag.value);
}

std::string flag_help(const Flag& flag) {
  return fmt::format("{}{}", flag.help, flag.repeats && !flag.positional() ? " May be repeated." : "");
}

std::string usage(const Command& command) {
  std::string text = fmt::format("locksim {}", command.name);
  for (const Flag& flag : command.flags) {
    if (flag.required) text += " " + synopsis(flag);
    if (flag.positional() && !flag.required) text += fmt::format(" [{}]", synopsis(flag));
  }
  return text + " [FLAGS]";
}

std::string protocols_sentence(const protocols::Registry& registry) {
  std::vector<std::string_view> names;
  for (const protocols::Protocol* protocol : registry) names.push_back(protocol->name);
  return fmt::format("The protocols are {}.", listed(names, "and"));
}

std::string program_help(std::span<const Command> commands, const protocols::Registry& registry,
                         const Screen& screen) {
  TextTable table("lw", 2);
  table.add_line({"Commands:", Style::bold});
  for (const Command& command : commands) table.add_row({command.name, command.summary});
  TextTable flags("lw", 2);
  flags.add_line({"Flags:", Style::bold});
  for (const Flag& flag : program_flags::all) flags.add_row({synopsis(flag), flag_help(flag)});
  return fmt::format("{}\n\n{} locksim COMMAND [ARGUMENTS]\n\n{}\n{}\n{}{}", program_summary,
                     screen.paint("Usage:", Style::bold), table.render(screen), flags.render(screen),
                     wrap(protocols_sentence(registry), screen.width),
                     examples("locksim compare gc-pause", screen));
}

std::string command_help(const Command& command, const Screen& screen) {
  TextTable table("lw", 2);
  for (const Flag& flag : command.flags) table.add_row({synopsis(flag), flag_help(flag)});
  std::string text = wrap(command.summary, screen.width);
  if (!command.details.empty()) text += "\n" + wrap(command.details, screen.width);
  return fmt::format("{}\n{} {}\n\n{}{}", text, screen.paint("Usage:", Style::bold), usage(command),
                     table.render(screen), examples(command.example, screen));
}

std::string version_text() { return fmt::format("locksim {} (model {})\n", LOCKSIM_VERSION, model_version); }

}  // namespace locksim::cli
