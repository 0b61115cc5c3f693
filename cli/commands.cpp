#include "cli/commands.hpp"

namespace locksim::cli {

#define COMMAND(name) Command name##_command();
#include "cli/commands.inc"
#undef COMMAND

std::vector<Command> all_commands() {
  return {
#define COMMAND(name) name##_command(),
#include "cli/commands.inc"
#undef COMMAND
  };
}

}  // namespace locksim::cli
