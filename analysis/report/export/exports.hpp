#pragma once

// A run for other programs. Each function returns the whole file.

#include <string>

#include "analysis/report/page/picture.hpp"

namespace locksim::page {

// The diagram of the part in focus, under its headline, for slides and documents.
std::string svg_text(const Picture& picture);

// A sequence diagram of the causal chain or, if nothing was violated, of the key moments.
std::string mermaid_text(const Picture& picture);

// All that was recorded, in the Chrome trace format that Perfetto reads.
std::string perfetto_text(const Picture& picture);

}  // namespace locksim::page
