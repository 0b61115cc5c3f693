#include "analysis/report/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/utf.hpp>

#include "values/words.hpp"

namespace locksim {
namespace {

// Control codes, the marks that reorder text, two codes that XML forbids, and what the decoder returns for
// broken input.
bool is_harmful(boost::locale::utf::code_point c) {
  return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
         (c >= 0x2066 && c <= 0x2069) || c == 0xfffe || c == 0xffff || c > 0x10ffff;
}

}  // namespace

std::string Screen::paint(std::string_view text, Style style) const {
  constexpr std::array codes{"", "1", "2", "32", "33", "1;31"};
  if (!colour || style == Style::plain || text.empty()) return printable(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", codes[static_cast<std::size_t>(style)], printable(text));
}

std::string printable(std::string_view text) {
  std::string result;
  for (auto at = text.begin(); at != text.end();) {
    auto next = at;
    if (is_harmful(boost::locale::utf::utf_traits<char>::decode(next, text.end()))) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(*at++));
    } else {
      result.append(at, next);
      at = next;
    }
  }
  return result;
}

std::size_t display_width(std::string_view text) {
  // fmt pads by display width, so the padding that it adds tells the width.
  const std::size_t room = 2 * text.size() + 1;
  return room - (fmt::formatted_size("{:<{}}", text, room) - text.size());
}

std::vector<std::string> wrap_lines(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  for (const std::string_view paragraph : split(text, '\n')) {
    lines.emplace_back();
    for (const std::string_view piece : split(paragraph, ' ')) {
      if (piece.empty()) continue;
      const std::string word = printable(piece);
      const bool fits = display_width(lines.back()) + 1 + display_width(word) <= width;
      if (!lines.back().empty() && !fits) lines.emplace_back();
      lines.back() += (lines.back().empty() ? "" : " ") + word;
    }
  }
  return lines;
}

std::string wrap(std::string_view text, std::size_t width, std::string_view first, std::string_view rest) {
  const std::size_t margin = std::max(display_width(first), display_width(rest));
  std::string result;
  for (const std::string& line : wrap_lines(text, width - std::min(width, margin))) {
    result += fmt::format("{}{}\n", result.empty() ? first : rest, line);
  }
  return result;
}

std::string with_commas(std::uint64_t number) {
  if (number < 1000) return std::to_string(number);
  return fmt::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

std::string counted(std::uint64_t number, std::string_view noun, std::string_view plural) {
  if (number != 1 && plural.empty()) return fmt::format("{} {}s", with_commas(number), noun);
  return fmt::format("{} {}", with_commas(number), number == 1 ? noun : plural);
}

std::string shell_quote(std::string_view word) {
  constexpr std::string_view safe =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=%@:,./";
  std::string text(word);
  if (!text.empty() && text.find_first_not_of(safe) == std::string::npos) return text;
  if (printable(text) == text) return "'" + boost::replace_all_copy(text, "'", "'\\''") + "'";
  boost::replace_all(text, "\\", "\\\\");
  boost::replace_all(text, "'", "\\'");
  return "$'" + printable(text) + "'";
}

}  // namespace locksim
