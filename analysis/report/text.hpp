#pragma once

// Text for a terminal.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace locksim {

enum class Style : std::uint8_t { plain, bold, dim, good, warning, bad };

// How the reader's screen shows text.
struct Screen {
  bool colour = false;
  std::size_t width = 100;

  // The text made printable, and in colour if that is on.
  std::string paint(std::string_view text, Style style) const;
};

// One line that cannot steer a terminal: control characters and broken UTF-8 become escapes such as \x1b.
std::string printable(std::string_view text);
// In columns, of which a Chinese character takes two.
std::size_t display_width(std::string_view text);
// Printable lines of at most `width` columns, broken at spaces and newlines. A longer word stays whole.
std::vector<std::string> wrap_lines(std::string_view text, std::size_t width);
// The same as one text, each line ended. `first` and `rest` begin the lines, and count towards the width.
std::string wrap(std::string_view text, std::size_t width, std::string_view first = {},
                 std::string_view rest = {});
// "12,345".
std::string with_commas(std::uint64_t number);
// "1 run", "12,345 runs". The plural defaults to the noun and an s.
std::string counted(std::uint64_t number, std::string_view noun, std::string_view plural = {});
// One word for a shell, quoted only if it must be.
std::string shell_quote(std::string_view word);

}  // namespace locksim
