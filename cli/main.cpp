#include <array>

#include "cli/program.hpp"

namespace locksim::cli {

// Only this program has the command, so that one that embeds locksim need not link yaml-cpp.
Command import_command();

}  // namespace locksim::cli

int main(int argc, char** argv) {
  const std::array more{locksim::cli::import_command()};
  return locksim::cli::main(argc, argv, locksim::protocols::built_in_protocols(), more);
}
