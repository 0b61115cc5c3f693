#include "analysis/story/style.hpp"

#include <fmt/color.h>

#include <array>

namespace locksim {

std::string paint(std::string_view text, Tone tone, bool colour) {
  if (!colour || tone == Tone::plain) return std::string(text);
  const std::array<fmt::text_style, 6> styles{fmt::text_style(),
                                              fmt::emphasis::bold,
                                              fmt::emphasis::faint,
                                              fg(fmt::terminal_color::green),
                                              fg(fmt::terminal_color::red) | fmt::emphasis::bold,
                                              fg(fmt::terminal_color::yellow)};
  return fmt::format(styles[static_cast<std::size_t>(tone)], "{}", text);
}

std::string wrapped(std::string_view lead, std::string_view text, Tone tone, bool colour) {
  const std::size_t room = screen_columns - std::min(lead.size(), screen_columns / 2);
  std::string out(lead);
  while (text.size() > room) {
    std::size_t cut = text.rfind(' ', room);
    // A number stays with its unit.
    const auto before_unit = [&](std::size_t space) {
      const std::string_view word =
          text.substr(space + 1, text.find_first_of(" ,.:;)", space + 1) - space - 1);
      return word == "s" || word == "ms" || word == "us" || word == "h";
    };
    if (cut != std::string_view::npos && cut > 0 && before_unit(cut)) cut = text.rfind(' ', cut - 1);
    if (cut == std::string_view::npos) cut = text.find(' ', room);
    if (cut == std::string_view::npos) break;
    out += paint(text.substr(0, cut), tone, colour) + '\n' + std::string(lead.size(), ' ');
    text.remove_prefix(cut + 1);
  }
  return out + paint(text, tone, colour) + '\n';
}

}  // namespace locksim
