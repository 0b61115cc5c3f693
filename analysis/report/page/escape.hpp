#pragma once

#include <string>
#include <string_view>

namespace locksim::page {

// A JSON string, with its quotes.
std::string json_text(std::string_view text);
// For HTML and SVG: one line, with nothing in it that is markup.
std::string markup_text(std::string_view text);

}  // namespace locksim::page
