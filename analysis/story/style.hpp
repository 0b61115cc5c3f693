#pragma once

// Terminal layout that the story and the explanation share.

#include <string>
#include <string_view>

namespace locksim {

inline constexpr std::size_t screen_columns = 100;

enum class Tone : std::uint8_t { plain, strong, faint, good, bad, fault };

// The text in the tone's colour, or unchanged without `colour`.
std::string paint(std::string_view text, Tone tone, bool colour);

// `lead`, then the text, broken at spaces to fit the screen. Further lines are indented as far as the lead.
std::string wrapped(std::string_view lead, std::string_view text, Tone tone = Tone::plain,
                    bool colour = false);

}  // namespace locksim
