// A line with the flag of a format, then the file.
#include "importers/import.hpp"

#include <sstream>

#include "tests/fuzz/target.hpp"

void locksim::fuzz::feed_import(std::string_view input) {
  static const protocols::Registry registry = protocols::built_in_protocols();
  const std::string_view flag = take_line(input);
  for (const importers::Format& format : importers::formats()) {
    if (format.flag != flag) continue;
    std::istringstream stream{std::string(input)};
    importers::Input file(stream, "f");
    importers::Import all(registry);
    all.read(format, file, "disk.fsync", {.unit = 1s});
    const auto draft = [&all] { return all.draft(); };
    // Settings may contradict each other, but any measurements make a scenario.
    LOCKSIM_ASSERT(!(format.measure != nullptr ? must_accept(draft) : draft()).values().empty());
    return;
  }
  throw InputError("no format has that flag");
}
