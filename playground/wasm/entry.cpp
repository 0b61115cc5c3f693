#include <emscripten.h>

#include "playground/engine.hpp"

// The reply stays valid until the next request.
extern "C" EMSCRIPTEN_KEEPALIVE const char* answer(const char* request) {
  static std::string reply;
  reply = locksim::playground::answer(request, [](std::uint64_t done, std::uint64_t total) {
    EM_ASM(Module.onProgress($0), static_cast<double>(done) / static_cast<double>(total));
  });
  return reply.c_str();
}
