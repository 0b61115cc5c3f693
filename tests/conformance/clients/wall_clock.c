// Preloaded into one process to step its wall clock, leaving the machine's alone. The offset is a signed
// 64-bit count of nanoseconds in the file that WALL_CLOCK_OFFSET names; the harness writes it.
// Raw system calls, because jemalloc reads the clock before dlsym can safely run.
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { kNanosPerSecond = 1000000000, kNanosPerMicro = 1000 };

static const volatile int64_t* offset_ns;

__attribute__((constructor)) static void map_offset(void) {
  const char* path = getenv("WALL_CLOCK_OFFSET");
  const int file = path ? open(path, O_RDONLY) : -1;
  void* mapped = mmap(NULL, sizeof *offset_ns, PROT_READ, MAP_SHARED, file, 0);
  if (mapped == MAP_FAILED) abort();
  close(file);
  offset_ns = mapped;
}

int clock_gettime(clockid_t clock, struct timespec* now) {
  if (syscall(SYS_clock_gettime, clock, now) != 0) return -1;
  if (offset_ns && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)) {
    const int64_t stepped = (int64_t)now->tv_sec * kNanosPerSecond + now->tv_nsec + *offset_ns;
    now->tv_sec = stepped / kNanosPerSecond;
    now->tv_nsec = stepped % kNanosPerSecond;
  }
  return 0;
}

int gettimeofday(struct timeval* now, void* zone) {
  (void)zone;
  struct timespec exact;
  clock_gettime(CLOCK_REALTIME, &exact);
  now->tv_sec = exact.tv_sec;
  now->tv_usec = exact.tv_nsec / kNanosPerMicro;
  return 0;
}

time_t time(time_t* out) {
  struct timespec exact;
  clock_gettime(CLOCK_REALTIME, &exact);
  if (out) *out = exact.tv_sec;
  return exact.tv_sec;
}
