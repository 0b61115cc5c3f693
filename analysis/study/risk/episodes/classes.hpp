#pragma once

#include "analysis/study/risk/episodes/model.hpp"

namespace locksim::risk {

// Splits a source by size: the small and common go to the background, and the rest to classes of rare events.
void add_classes(Model& model, std::size_t source);

}  // namespace locksim::risk
