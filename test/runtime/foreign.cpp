// Code from another compiler sees what loops wrote on a device, and loops see what it wrote.
// RUN: mpicc -O1 -fopenmp $(pkg-config --cflags hdf5-serial) -c %S/Inputs/foreign.c -o %t.o
// RUN: xmpcc --no-cuda -O1 -g -fopenmp -Wall -Wextra -Werror %s %t.o $(pkg-config --libs hdf5-serial) -o %t
// RUN: export XMP_DEVICES=opencl XMP_CPU_WORKERS=1
// RUN: XMP_DEVICE_RATIO=1 %mpirun 2 %t %t.data 2>&1 | %diagnostics %s
// RUN: XMP_DEVICE_RATIO=0.5 %mpirun 2 %t %t.data 2>&1 | %diagnostics %s
// RUN: XMP_DEVICE_RATIO=1 XMP_PROTECT=0 %mpirun 2 %t %t.data 2>&1 | %diagnostics %s
// CHECK-COUNT-2: 0 wrong

// One element costs a page, and the report blames the function that read it.
// RUN: XMP_DEVICE_RATIO=1 XMP_REPORT=%t.json %t peek | FileCheck %s --check-prefix=PEEK
// RUN: FileCheck %s --check-prefix=REPORT < %t.json
// PEEK: peeked 150007
// REPORT: "from_devices": 4096,
// REPORT: "function": "peek",
// REPORT-NEXT: "fetched": 4096,

// A real fault still ends the job as one, or reaches the program's handler. A debugger stops only there.
// RUN: XMP_DEVICE_RATIO=1 %t crash > %t.out 2>&1 || test $? = 139
// RUN: FileCheck %s --check-prefix=PEEK --implicit-check-not=survived < %t.out
// RUN: XMP_DEVICE_RATIO=1 %t catch | FileCheck %s --check-prefixes=PEEK,CAUGHT
// CAUGHT: caught
// RUN: XMP_DEVICE_RATIO=1 gdb -batch -ex run -ex backtrace --args %t crash 2>&1 | FileCheck %s --check-prefixes=PEEK,GDB
// GDB: received signal SIGSEGV
// GDB: in peek
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include "Inputs/foreign.h"

namespace {

constexpr int kCount = 300001;
constexpr int kFew = 3001;
long statics[2][kCount];

void fill(long* array, int count, long first) {
#pragma xmp device loop
  for (int i = 0; i < count; i++) array[i] = first + i;
}

int wrongIn(const long* array, int count, long first) {
  int wrong = 0;
#pragma xmp device loop reduction(+ : wrong)
  for (int i = 0; i < count; i++) wrong += array[i] != first + i ? 1 : 0;
  return wrong;
}

std::string path;

void byStreams(long* to, const long* from, int count) {
  std::ofstream(path).write(reinterpret_cast<const char*>(from), count * 8L);
  std::ifstream(path).read(reinterpret_cast<char*>(to), count * 8L);
}

int tryOn(const way& each, long* to, long* from, int count) {
  static long turn = 0;
  fill(to, count, -1);
  fill(from, count, ++turn);
  each.copy(to, from, count);
  const int wrong = wrongIn(to, count, turn) + wrongIn(from, count, turn);
  if (wrong != 0) std::printf("error: %d of %d differ by %s\n", wrong, count, each.name);
  return wrong;
}

int tryOnAll(const way& each) {
  std::vector<long> to(kCount);
  std::vector<long> from(kCount);
  std::vector<long> small(200);
  long locals[2][kFew];
  return tryOn(each, to.data(), from.data(), kCount) + tryOn(each, statics[0], statics[1], kCount) +
         tryOn(each, small.data(), &small[100], 100) + tryOn(each, locals[0], locals[1], kFew);
}

void onFault(int /*number*/) {
  std::puts("caught");
  std::fflush(stdout);
  _exit(0);
}

}  // namespace

int main(int /*count*/, char** words) {
  const std::string word = words[1];
  if (word == "peek" || word == "crash" || word == "catch") {
    fill(statics[0], kCount, 7);
    if (word == "catch") std::signal(SIGSEGV, onFault);
    std::printf("peeked %ld\n", peek(&statics[0][kCount / 2]));
    std::fflush(stdout);
    if (word != "peek") std::printf("survived %ld\n", peek(nullptr));
    return 0;
  }
  path = file_for(words[1]);
  int wrong = 0;
  for (int round = 0; round < 2; round++) {
    wrong += tryOnAll({"streams", byStreams});
    for (const way* each = ways; each->name != nullptr; each++) wrong += tryOnAll(*each);
  }
  wrong += tryOnAll({"timer", by_timer});
  std::printf("%d wrong\n", wrong);
}
