// What OpenMP and OpenACC mean beyond the serial program, against gcc's own builds.
// RUN: xmpcc --no-cuda --device-loops=openmp,openacc -O1 -w %s -o %t
// RUN: g++ -fopenmp -fopenacc -foffload=disable -w %s -o %t.gcc
// RUN: export OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive XMP_CPU_WORKERS=2
// RUN: %t.gcc > %t.expected
// RUN: XMP_DEVICES=none XMP_REPORT=%t.json %t 2>&1 | diff - %t.expected
// RUN: FileCheck --check-prefix=REPORT %s < %t.json
// RUN: for ratio in 0.5 1; do \
// RUN:   XMP_DEVICES=opencl XMP_DEVICE_RATIO=$ratio %t 2> %t.err | diff - %t.expected || exit 1; \
// RUN:   %diagnostics %s < %t.err || exit 1; \
// RUN: done
// RUN: export OMP_NUM_THREADS=1
// RUN: %t.gcc > %t.expected
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=1 %t 2> /dev/null | diff - %t.expected
// REPORT: "calls_with_openmp": {{[1-9]}}
#include <omp.h>
#include <openacc.h>

#include <atomic>
#include <cstdio>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

const int n = 3000;
static long a[n], b[n];
static int seed;
#pragma omp threadprivate(seed)

static long checksum(const long* values) {
  long sum = 0;
  for (int i = 0; i < n; i++) sum += values[i] * (i % 11 + 1);
  return sum;
}

static void threadsThatDiffer() {
#pragma omp parallel
  {
    const int own = omp_get_thread_num();
    seed = own * 100;
    // CHECK: :[[@LINE+1]]: warning: this loop stays on OpenMP's threads: it reads a variable in which its threads have different values
#pragma omp for schedule(static)
    for (int i = 0; i < n; i++) a[i] = i + own;
#pragma omp for schedule(static)
    for (int i = 0; i < n; i++) b[i] = seed + omp_get_num_threads();
  }
  std::printf("%ld %ld\n", checksum(a), checksum(b));
}

/// Each thread's total is its offset in the second loop.
static void scan() {
  std::vector<long> totals(omp_get_max_threads() + 1);
#pragma omp parallel
  {
    long sum = 0;
#pragma omp for
    for (int i = 0; i < n; i++) sum += a[i];
    totals[omp_get_thread_num() + 1] = sum;
#pragma omp barrier
    sum = std::accumulate(totals.begin(), totals.begin() + omp_get_thread_num() + 1, 0L);
#pragma omp for
    for (int i = 0; i < n; i++) b[i] = sum += a[i];
  }
  std::printf("%ld\n", checksum(b));
}

static void shift(int distance) {
#pragma omp for
  for (int i = distance; i < n; i++) a[i] = a[i - distance] + 1;
}

static void loopsThatNeedTheirOrder(int distance) {
  shift(distance);
#pragma omp parallel if (distance == 0)
  shift(distance + 1);
#pragma omp parallel for if (distance == 0)
  for (int i = distance; i < n; i++) a[i] += a[i - distance] % 3;
  std::printf("%ld\n", checksum(a));
}

static void tasksEndAtBarriers() {
  int done = 0, seen = 0;
#pragma omp parallel
  {
#pragma omp single nowait
#pragma omp task
    done = 1;
#pragma omp for
    for (int i = 0; i < n; i++) b[i] = i;
#pragma omp master
    seen = done;
  }
  std::printf("%d %ld\n", seen, checksum(b));
}

static void copiesStayCopies() {
  int i = -1, temporary = 5, lost = 7, mapped = 0;
#pragma omp parallel for private(temporary)
  for (i = 0; i < n; i++) b[i] = temporary = 2 * i;
#pragma omp target map(tofrom : mapped)
  {
    mapped = lost += 1;
#pragma omp parallel for
    for (i = 0; i < n; i++) b[i] += lost;
  }
#pragma acc parallel loop
  for (int k = 0; k < n; k++) a[k] = temporary = k % 5;
  std::printf("%d %d %d %d %ld %ld\n", i, temporary, lost, mapped, checksum(a), checksum(b));
}

static void chunksKeepTheirOrder() {
#pragma omp parallel for schedule(static, 10)
  for (int i = 0; i < n; i++) b[i] = i % 10 != 0 ? b[i - 1] + 1 : 0;
  std::printf("%ld\n", checksum(b));
}

/// The other threads come to the loop only when the first has left it.
static void threadsThatWaitForEachOther() {
  std::atomic<bool> isDone = false;
  for (int turn = 0; turn < 2; turn++, isDone = false)
#pragma omp parallel
  {
    while (omp_get_thread_num() != 0 && !isDone) std::this_thread::yield();
    // CHECK: :[[@LINE+1]]: warning: this loop stays on OpenMP's threads: its threads have not all come to it
#pragma omp for nowait
    for (int i = 0; i < n; i++) a[i] += i;
    isDone = true;
  }
  std::printf("%ld\n", checksum(a));
}

/// The same with a barrier, where an iteration lets the others go on.
static void threadsThatWaitForAnIteration() {
  for (int turn = 0, count = 0; turn < 3; turn++, count = 0)
#pragma omp parallel
  {
    while (turn == 0 && omp_get_thread_num() != 0 && __atomic_load_n(&count, __ATOMIC_SEQ_CST) == 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
#pragma omp for
    for (int i = 0; i < n; i++) {
      a[i] += turn;
#pragma omp atomic
      count++;
    }
  }
  std::printf("%ld\n", checksum(a));
}

/// Every iteration would draw the same number from a fresh copy.
static void generatorsKeepTheirState() {
  std::minstd_rand copied(7);
#pragma omp parallel
  {
    std::minstd_rand own(5);
#pragma omp for
    for (int i = 0; i < n; i++) a[i] = own() % 1000;
  }
#pragma omp parallel for firstprivate(copied)
  for (int i = 0; i < n; i++) b[i] = copied() % 1000;
  std::printf("%ld %ld\n", checksum(a), checksum(b));
}

static void fill(long* values, int count) {
#pragma omp parallel for
  for (int i = 0; i < count; i++) values[i] += i;
}

static void constructsThatCallLoops(const std::vector<int>& shape) {
  fill(a, n);
#pragma omp parallel for collapse(2)
  for (int i = 0; i < shape[0]; i++)
    for (int j = shape[1]; j < shape[2]; j++) fill(a + (i * 2 + j) * 100, 100);
#pragma omp parallel sections default(none) shared(a)
  {
#pragma omp section
    fill(a, 100);
#pragma omp section
    fill(a + 100, 100);
  }
  std::printf("%ld\n", checksum(a));
}

struct Pair {
  long first = 3, second = 4;
};

struct Totals {
  long member = 1;

  void gather() {
    Pair pair{0, 0};
#pragma omp parallel reduction(+ : member)
#pragma omp for private(pair)
    for (int i = 0; i < n; i++) member += a[i] % 2;
#pragma omp parallel for private(pair)
    for (int i = 0; i < n; i++) b[i] = pair.first = pair.second + i;
    std::printf("%ld %ld\n", member, checksum(b));
  }
};

static void add(long* to, const long* from, int count) {
#pragma acc kernels copy(to[0 : count], from[0 : count])
  for (int i = 0; i < count; i++) to[i] += from[i];
}

template <class T>
static T total(const std::vector<T>& values) {
  T sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (const T& each : values) sum += each;
  return sum;
}

static long fromThisThread(int offset) {
  std::vector<long> values(n);
  long* const data = values.data();
#pragma omp parallel num_threads(2)
#pragma omp for
  for (int i = 0; i < n; i++) data[i] = i + offset;
#pragma xmp device loop
  for (int i = 0; i < n; i++) data[i] *= 2;
  return total(values);
}

int main() {
  threadsThatDiffer();
  scan();
  loopsThatNeedTheirOrder(40);
  tasksEndAtBarriers();
  copiesStayCopies();
  chunksKeepTheirOrder();
  threadsThatWaitForEachOther();
  threadsThatWaitForAnIteration();
  generatorsKeepTheirState();
  constructsThatCallLoops({3, 0, 2});
  Totals().gather();
  add(b, a, n);
  add(b + 1, b, n - 1);
  std::printf("%ld %g %d\n", checksum(b), total(std::vector<double>(n, 0.5)), acc_on_device(acc_device_host));

  long sums[6] = {};
  std::thread other([&] { sums[4] = fromThisThread(4); });
  sums[5] = fromThisThread(5);
  other.join();
#pragma omp parallel for
  for (int k = 0; k < 4; k++) sums[k] = fromThisThread(k);
  for (const long sum : sums) std::printf("%ld\n", sum);
}
