#include "cli/program.hpp"
#include "lockd.hpp"

int main(int argc, char** argv) {
  locksim::protocols::Registry registry = locksim::protocols::built_in_protocols();
  registry.push_back(&lockd::protocol());
  return locksim::cli::main(argc, argv, registry);
}
