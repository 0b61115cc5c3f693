#pragma once

#include <algorithm>
#include <vector>

namespace locksim {

// Delta debugging: takes out ever smaller runs of items for as long as `enough` accepts what is left. In the
// end no single item can be taken out. The last list that `enough` accepted is the one returned.
template <class T, class Test>
std::vector<T> reduce(std::vector<T> items, const Test& enough) {
  std::size_t chunk = items.size();
  while (!items.empty()) {
    bool removed = false;
    for (std::size_t first = 0; first < items.size();) {
      std::vector<T> rest = items;
      rest.erase(rest.begin() + first, rest.begin() + std::min(first + chunk, rest.size()));
      if (enough(rest)) {
        items = std::move(rest);
        removed = true;
      } else {
        first += chunk;
      }
    }
    if (chunk == 1 && !removed) break;
    chunk = (std::min(chunk, items.size()) + 1) / 2;
  }
  return items;
}

}  // namespace locksim
