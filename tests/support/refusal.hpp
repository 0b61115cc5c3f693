#pragma once

#include <string>

#include "sim/error.hpp"

namespace locksim::test {

template <class Work>
std::string refusal_of(const Work& work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  return "it was accepted";
}

}  // namespace locksim::test

// Checks that the expression throws an InputError whose message has the phrase in it.
#define CHECK_REFUSED(expression, phrase)                                                 \
  do {                                                                                    \
    const std::string refusal = ::locksim::test::refusal_of([&] { (void)(expression); }); \
    CHECK_MESSAGE(refusal.find(phrase) != std::string::npos, refusal);                    \
  } while (false)
