#pragma once

#include "protocols/registry.hpp"

namespace locksim::cli {

// The whole command line, over the given protocols. Returns the exit status.
int main(int argc, char** argv, const protocols::Registry& registry);

}  // namespace locksim::cli
