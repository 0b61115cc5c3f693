#include "cli/shell/man_page.hpp"

#include <fmt/core.h>

#include <map>

#include "cli/help.hpp"
#include "values/words.hpp"

namespace locksim::cli {
namespace {

constexpr std::string_view man_ending = R"(.SH EXIT STATUS
.TP
0
The command did its job, even if it found a violation.
.TP
1
An expectation, a requirement or a replay was not met.
.TP
2
The input was bad, a limit was exceeded, or the output could not be written.
.TP
3
locksim has a bug. The message gives the command that reproduces it.
.SH SEE ALSO
The manual is installed in share/doc/locksim; begin with its README.md.
.B locksim settings
describes every key of a scenario.
)";

// As lines of text. The marks that roff would typeset stay as they are, so that they can be pasted.
std::string roff(std::string_view text) {
  static const std::map<char, std::string_view> escapes{{'\\', "\\e"},  {'-', "\\-"},   {'\'', "\\(aq"},
                                                        {'"', "\\(dq"}, {'^', "\\(ha"}, {'~', "\\(ti"}};
  std::string lines;
  bool in_code = false;
  for (const std::string_view line : split(trimmed(text), '\n')) {
    if (line.starts_with('.')) lines += "\\&";
    for (const char c : line) {
      if (c == '`') {
        in_code = !in_code;
        lines += in_code ? "\\fB" : "\\fR";
      } else if (const auto escape = escapes.find(c); escape != escapes.end()) {
        lines += escape->second;
      } else {
        lines += c;
      }
    }
    lines += line.empty() ? ".PP\n" : "\n";
  }
  return lines;
}

std::string man_item(std::string_view term, std::string_view meaning) {
  return fmt::format(".TP\n.B {}{}", roff(term), roff(meaning));
}

std::string man_section(const Command& command) {
  std::string text = fmt::format(".SS {}{}", roff(usage(command)), roff(command.summary));
  if (!command.details.empty()) text += ".PP\n" + roff(command.details);
  for (const Flag& flag : command.flags) text += man_item(synopsis(flag), flag_help(flag));
  return fmt::format("{}.PP\nExample:\n.RS\n.EX\n{}.EE\n.RE\n", text, roff(command.example));
}

}  // namespace

std::string man_page(std::span<const Command> commands, const protocols::Registry& registry) {
  std::string text = fmt::format(
      ".TH LOCKSIM 1 \"\" \"{}\"\n.nr HY 0\n.nh\n.ad l\n.SH NAME\nlocksim \\- {}.SH SYNOPSIS\n.B locksim\n"
      "COMMAND [ARGUMENTS]\n.SH DESCRIPTION\n{}",
      trimmed(version_text()), roff(program_summary), roff(protocols_sentence(registry)));
  for (const Command& command : commands) text += man_item(command.name, command.summary);
  text += ".SH OPTIONS\n";
  for (const Flag& flag : program_flags::all) text += man_item(synopsis(flag), flag_help(flag));
  text += ".SH COMMANDS\n";
  for (const Command& command : commands) text += man_section(command);
  return text.append(man_ending);
}

}  // namespace locksim::cli
