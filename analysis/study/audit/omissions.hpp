#pragma once

#include <span>
#include <string>
#include <vector>

#include "protocols/protocol.hpp"
#include "sim/embedded_file.hpp"

namespace locksim {

// docs/fidelity.md alone.
std::span<const EmbeddedFile> fidelity_files();

namespace audit {

// What the protocol's model leaves out. It is read from the manual, so that the list is kept in one place.
std::vector<std::string> not_modelled(const protocols::Protocol& protocol);

}  // namespace audit
}  // namespace locksim
