#pragma once

// Words as people type them, and as messages quote them.

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace locksim {

// Without white space, no-break spaces included, at either end.
std::string_view trimmed(std::string_view text);
// Trimmed, and without one pair of straight or curly quotes around the whole.
std::string_view unquoted(std::string_view text);
// ASCII letters only, so that the locale does not matter.
std::string lower_case(std::string_view text);
bool is_utf8(std::string_view text);
// A file's content without a BOM, and with each line ended by \n alone. Throws InputError unless it is UTF-8.
std::string plain_text(std::string_view content, std::string_view source);

// Every piece, empty ones included, as it stands.
std::vector<std::string_view> split(std::string_view text, char separator);
// Trimmed pieces between the commas that no brackets enclose. Empty text has none.
std::vector<std::string_view> split_list(std::string_view text);
// The same, but quotes rather than brackets protect a comma, and are removed. Within straight double quotes a
// backslash protects such a quote, or itself.
std::vector<std::string> split_names(std::string_view text);

// In quotes, and cut short if it is long.
std::string in_quotes(std::string_view text);
// "a, b or c", with `last` for the "or".
std::string listed(std::span<const std::string_view> words, std::string_view last = "or");
// The known word that `typed` is most likely a slip for. Empty if none is near.
std::string_view nearest(std::string_view typed, std::span<const std::string_view> known);

}  // namespace locksim
