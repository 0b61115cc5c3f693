#pragma once

// The vocabulary of the diagram, which the page and the SVG export share. page/diagram.css has the colours.

#include <array>
#include <cstdint>
#include <string_view>

namespace locksim::page {

// In the order of painting.
enum class Ink : std::uint8_t {
  stopped,
  down,
  network,
  clock,
  folded,
  delivered,
  bridge,
  value,
  key,
  leader,
  waiting,
  stall,
  service,
  belief,
  overlap,
  stalled,
  lost,
  woken,
  note,
  access,
  refusal,
  violation,
};

enum class Shape : std::uint8_t { band, bar, arrow, mark };

struct InkStyle {
  std::string_view name;  // Its class in the style sheet.
  Shape shape;
  std::string_view label_class;
  int priority;              // Of two labels that collide, the higher is drawn. At 0, none is.
  std::string_view meaning;  // For the legend. Empty if its labels say it all.
  std::string_view glyph{};  // A path that continues from a mark's centre, or from the tip of an arrow.
};

inline constexpr std::array<InkStyle, 22> ink_styles{{
    {"stopped", Shape::band, "ink-fault", 7, "paused or hung"},
    {"down", Shape::band, "ink-fault", 7, "down"},
    {"network", Shape::band, "ink-fault", 7, "network or disk fault"},
    {"clock", Shape::band, "ink-fault", 7, "clock fault"},
    {"folded", Shape::arrow, "ink-soft", 0, ""},
    {"delivered", Shape::arrow, "ink-soft", 0, "message", "m-6 -3l6 3l-6 3"},
    {"bridge", Shape::band, "ink-red", 9, ""},
    {"value", Shape::bar, "ink", 2, ""},
    {"key", Shape::bar, "ink-green", 4, ""},
    {"leader", Shape::bar, "ink-on-dark", 6, ""},
    {"waiting", Shape::bar, "ink-soft", 2, "waits"},
    {"stall", Shape::bar, "ink-red", 9, "waits too long"},
    {"service", Shape::bar, "ink-green", 6, "the service says it holds"},
    {"belief", Shape::bar, "ink-on-dark", 6, "believes it holds"},
    {"overlap", Shape::bar, "ink-on-dark", 0, "two holders"},
    {"stalled", Shape::arrow, "ink-soft", 0, "stalled message", "m0 -3v6"},
    {"lost", Shape::arrow, "ink-soft", 0, "lost message", "m-3 -3l6 6m0 -6l-6 6"},
    {"woken", Shape::mark, "ink", 0, "woken by a watch", "m0 4l-4.5 -7h9z"},
    {"note", Shape::mark, "ink", 5, "", "m0 -4.5l4.5 4.5l-4.5 4.5l-4.5 -4.5z"},
    {"access", Shape::mark, "ink", 3, "", "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0 -6 0z"},
    {"refusal", Shape::mark, "ink-green", 8, "refused", "m-6 -7h12v8l-6 7l-6 -7z"},
    {"violation", Shape::mark, "ink-red", 10, "",
     "m0 -3.5l5 -5l3.5 3.5l-5 5l5 5l-3.5 3.5l-5 -5l-5 5l-3.5 -3.5l5 -5l-5 -5l3.5 -3.5z"},
}};

constexpr std::size_t index(Ink ink) { return static_cast<std::size_t>(ink); }
constexpr const InkStyle& style(Ink ink) { return ink_styles[index(ink)]; }
static_assert(index(Ink::violation) + 1 == ink_styles.size());

}  // namespace locksim::page
