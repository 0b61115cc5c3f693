#pragma once

#include <stdexcept>

namespace locksim {

// The user asked for something that cannot be done. The message names the cause.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The message names the limit, and the flag that raises it if there is one.
class LimitExceeded : public InputError {
 public:
  using InputError::InputError;
};

// A broken invariant of locksim itself.
class Bug : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

[[noreturn]] void fail_assertion(const char* condition, const char* file, int line);

}  // namespace locksim

// On in release builds too: a wrong answer is worse than no answer.
#define LOCKSIM_ASSERT(...) \
  ((__VA_ARGS__) ? static_cast<void>(0) : ::locksim::fail_assertion(#__VA_ARGS__, __FILE__, __LINE__))
