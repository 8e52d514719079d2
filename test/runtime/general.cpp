// How general kernels fail, and when they leave a loop to the host.
// RUN: xmpcc --no-cuda -O1 -fopenmp -Rpass=xmp-summary %s -o %t 2>&1 | %diagnostics --check-prefix=BUILD %s
// RUN: g++ -fopenmp %s -o %t.serial && %t.serial 0 > %t.expected
// RUN: export XMP_CPU_WORKERS=2
// RUN: for ratio in 0 0.5 1; do export XMP_DEVICES=opencl XMP_DEVICE_RATIO=$ratio; \
// RUN:   XMP_FALLBACK=error %t 0 | diff - %t.expected || exit 1; \
// RUN:   { %t 1 || echo "status $?"; } 2>&1 | FileCheck --check-prefix=EXIT --implicit-check-not=cell %s || exit 1; \
// RUN:   not %t 2 2>&1 | FileCheck --check-prefix=THROW %s || exit 1; \
// RUN:   %t 3 2>&1 | FileCheck --check-prefix=PRINT %s || exit 1; \
// RUN:   %t 4 2>&1 | FileCheck --check-prefix=MEET %s || exit 1; \
// RUN: done
// RUN: %t.serial 7 > %t.expected && XMP_REPORT=%t.json %t 7 2> /dev/null | diff - %t.expected
// RUN: FileCheck --check-prefix=ONCE %s < %t.json
// RUN: timeout 60 %t 6 | FileCheck --check-prefix=REGROWN %s
// RUN: XMP_REPRODUCIBLE=1 XMP_FALLBACK=error %t -1 | FileCheck --check-prefix=APART %s
// RUN: %t 9 | FileCheck --check-prefix=BESIDE %s
// RUN: %t 8 | FileCheck --check-prefix=EARLY %s
// RUN: XMP_DEVICE_STACK=1 not %t 5 2>&1 | FileCheck --check-prefix=STACK %s
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>
const int n = 500;

static long depthOf(long count) { return count == 0 ? 0 : depthOf(count - 1) * 3 % 1001 + 1; }

/// CPU workers free rows that were on a device.
static void regrow() {
  std::vector<std::vector<double>> rows(64, std::vector<double>(1000));
#pragma xmp device loop
  for (int i = 0; i < 64; i++)
    for (double &each : rows[i]) each = i;
  // BUILD-DAG: general.cpp:[[@LINE+1]]:1: warning: this loop runs on CPU workers only
#pragma xmp device loop
  for (int i = 0; i < 64; i++) rows[i].push_back(rows[i][7] + 1);
  // The blocks that workers allocate hold no stale pointers for the next launch's inspector.
  std::vector<std::vector<int>> lists(200);
  for (int step = 0; step < 4; step++) {
    // BUILD-DAG: general.cpp:[[@LINE+1]]:1: warning: this loop runs on CPU workers only
#pragma xmp device loop
    for (int i = 0; i < 200; i++)
      for (int k = 0; k < i % 7; k++) lists[i].push_back(k * step);
  }
  // REGROWN: grown 24 15
  std::printf("grown %zu %d\n", lists[6].size(), lists[6].back());
  // REGROWN: last 63 64
  std::printf("last %.0f %.0f\n", rows[63][0], rows[63].back());
}

/// The bounds of directly nested loops show that no updates meet, so none need be atomic.
static void updateApart() {
  static double cells[4 * n], *groups[n];
  for (int i = 0; i < n; i++) groups[i] = &cells[4 * i];
#pragma xmp device loop
  for (int i = 0; i < n; i++)
    for (int own = 0; own < 4; own++)
      for (int other = 0; other < 5; other++) groups[i][own] += i + other;
  // APART: apart 45
  std::printf("apart %.0f\n", cells[30]);
}

/// Each loop's result depends on its order, or on elements that are not reduced.
static void keepOrder() {
  static double terms[n], *places[n];
  for (int i = 0; i < n; i++) places[i] = &terms[i % 100];
#pragma xmp device loop
  for (int i = 0; i < n; i++) *places[i] = n - i;
  terms[90] = NAN;
  double top = 0;
  int counts[10] = {};
  // Only the first call runs in order.
  // ONCE: "calls": 2,{{[[:space:]]*}}"calls_in_order": 1,
  for (int call = 0; call < 2; call++, terms[90] = 0) {
#pragma xmp device loop reduction(max : top)
    for (int i = 0; i < n; i++) top = std::max(*places[i], top);
  }
#pragma xmp device loop reduction(+ : counts[0 : 3])
  for (int i = 0; i < n; i++) counts[(places[i] - terms) % 10] += i;
  std::printf("%g %g %d %d\n", terms[7], top, counts[1], counts[8]);
}

/// What ends the program finds the old values of the iterations that have not run.
static void stopEarly() {
  static double filled[8 * n];
  for (double &each : filled) each = 5;
  std::atexit([] { std::printf("filled %.0f, then %.0f\n", filled[3], filled[8 * n - 1]); });
#pragma xmp device loop
  for (int i = 0; i < 8 * n; i++) {
    filled[i] = 7;
    if (i >= 3) std::exit(0);
  }
  // EARLY: filled 7, then {{5|7}}
}

/// A full vector's end stands just before the next block, which another thread is writing.
static void sortBesideOthers() {
  std::vector<std::vector<long>> rows;
  std::vector<volatile long *> counters;
  rows.reserve(40), counters.reserve(40);
  for (int i = 0; i < 40; i++) {
    rows.emplace_back(201, i)[7] = 99;
    counters.push_back(new long[201]());
  }
  std::atomic<bool> isOver = false;
  long counted = 0;
  std::thread counting([&] {
    for (; !isOver; counted++)
      for (volatile long *each : counters) each[100] = each[100] + 1;
  });
  for (int step = 0; step < 5; step++) {
#pragma xmp device loop
    for (auto &row : rows) std::sort(row.begin(), row.end());
  }
  isOver = true;
  counting.join();
  int lost = 0;
  for (volatile long *each : counters) lost += each[100] != counted;
  // BESIDE: last 99, 0 counters lost
  std::printf("last %ld, %d counters lost\n", rows[3].back(), lost);
}

int main(int, char **argv) {
  const int mode = std::atoi(argv[1]);
  if (mode == -1) updateApart();
  if (mode == 6) regrow();
  if (mode == 7) keepOrder();
  if (mode == 8) stopEarly();
  if (mode == 9) sortBesideOthers();
  std::vector<int> kind(n, 1), place(n);
  std::vector<double> value(n, 1);
  for (int i = 0; i < n; i++) place[i] = i * 7 % n;
  if (mode == 1) value[410] = value[77] = value[78] = -1;
  if (mode == 2) place[300] = n;
  if (mode == 3) kind[9] = 3, kind[444] = 0;

  // BUILD-DAG: general.cpp:[[@LINE+4]]: remark: this loop can run on CPU workers and on devices
  // EXIT: cell 77 is negative
  // EXIT: status 3
  // THROW-DAG: general.cpp:[[@LINE+1]]: error: {{.*}}(which is 500)
#pragma xmp device loop
  for (int i = 0; i < n; i++) {
    if (value[i] < 0) {
      std::fprintf(stderr, "cell %d is negative\n", i);
      std::exit(3);
    }
    value[i] += kind.at(place[i]);
  }

  const bool isVerbose = mode > 9;
  // PRINT: general.cpp:[[@LINE+3]]: warning: {{.*}}it calls 'fprintf'
  // PRINT-NEXT: odd kind at 9
  // PRINT-NEXT: odd kind at 444
#pragma xmp device loop
  for (int i = 0; i < n; i++) {
    if (isVerbose && omp_get_thread_num() == 0) std::puts("a cell");
    switch (kind[i] * 8 & 56) {
      case 8: value[i] += i; break;
      case 16: value[i] /= 3; break;
      case 32: value[i] -= 1; break;
      case 40: value[i] *= 3; break;
      default: std::fprintf(stderr, "odd kind at %d\n", i);
    }
  }

  if (mode == 4) place[499] = place[0];
  // MEET: general.cpp:[[@LINE+2]]: warning: {{.*}}two iterations may use one element
  // MEET: first 503
#pragma xmp device loop
  for (int i = 0; i < n; i++) value[place[i]] = 2 * value[place[i]] + i - 3;

  long sum = 0;
  // STACK: general.cpp:[[@LINE+1]]: error: {{.*}}XMP_DEVICE_STACK
#pragma xmp device loop reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += depthOf(i) + static_cast<long>(value[i]);
  std::printf("first %.0f sum %ld\n", value[0] + 5, sum);
}
