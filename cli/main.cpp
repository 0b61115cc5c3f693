#include "cli/program.hpp"

int main(int argc, char** argv) {
  return locksim::cli::main(argc, argv, locksim::protocols::built_in_protocols());
}
