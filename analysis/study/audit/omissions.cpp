#include "analysis/study/audit/omissions.hpp"

#include <fmt/core.h>

#include "values/words.hpp"

namespace locksim::audit {

// In the section, a line in bold heads a list. It links to a protocol's page or gives its flag, or else the
// list is for all protocols.
std::vector<std::string> not_modelled(const protocols::Protocol& protocol) {
  std::vector<std::string> items;
  bool in_section = false, applies = false;
  for (const std::string_view line : split(fidelity_files().front().content, '\n')) {
    const auto has = [line](std::string_view text) { return line.find(text) != std::string_view::npos; };
    if (line.starts_with('#')) {
      in_section = has("What the models leave out");
      applies = false;
    } else if (in_section && line.starts_with("**")) {
      applies = !has("(") || has(fmt::format("({}.md)", protocol.name)) ||
                has(fmt::format("--protocol {}`", protocol.name));
    } else if (applies && line.starts_with("- ")) {
      items.emplace_back(trimmed(line.substr(2)));
    } else if (applies && line.starts_with("  ") && !items.empty()) {
      items.back() += fmt::format(" {}", trimmed(line));
    }
  }
  for (std::string& item : items) {
    for (std::size_t link = item.find("]("); link != std::string::npos; link = item.find("](")) {
      item.erase(link, item.find(')', link) - link + 1);
      item.erase(item.rfind('[', link), 1);
    }
  }
  return items;
}

}  // namespace locksim::audit
