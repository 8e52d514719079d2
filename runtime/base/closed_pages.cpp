#include "base/closed_pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "base/messages.h"

namespace xmp::closed_pages {
namespace {

/// It is opened for each use, since the program may close any descriptor.
template <class Use>
bool withOwnMemory(Index bytes, Use use) {
  const int file = open("/proc/thread-self/mem", O_RDWR | O_CLOEXEC);
  const bool isDone = file >= 0 && use(file) == bytes;
  close(file);
  return isDone;
}

bool tryToWrite(const char* from, Interval to) {
  return withOwnMemory(to.size(), [&](int file) { return pwrite(file, from, to.size(), to.begin); });
}

}  // namespace

bool areReachable() {
  void* page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const bool works = page != MAP_FAILED && tryToWrite("", addressesOf(page, 1));
  munmap(page, 1);
  return works;
}

void read(Interval from, char* to) {
  if (!withOwnMemory(from.size(), [&](int file) { return pread(file, to, from.size(), from.begin); }))
    fail(nullptr, "cannot read an array through /proc: {}", std::strerror(errno));
}

void write(const char* from, Interval to) {
  if (!tryToWrite(from, to)) fail(nullptr, "cannot write an array through /proc: {}", std::strerror(errno));
}

}  // namespace xmp::closed_pages
