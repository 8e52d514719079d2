// Shows what must happen only once, and sums the numbers of its input in a list of lists.
#include <cstdio>
#include <cstdlib>
#include <vector>

long squareOf(long number);
void greet();

long early[100];
struct Announcer {
  // Its loop may still be running while the lenders prepare the others.
  Announcer() {
    std::puts("constructed");
#pragma xmp device loop
    for (int i = 0; i < 100; i++) early[i] = i;
  }
  ~Announcer() { std::puts("destroyed"); }
} announcer;

int main() {
  greet();
  std::vector<std::vector<long>> rows;
  for (long number = 0; std::scanf("%ld", &number) == 1;) rows.emplace_back(1 + number % 3, number);
  long sum = 0;
#pragma xmp device loop reduction(+:sum)
  for (size_t row = 0; row < rows.size(); row++)
    for (const long each : rows[row]) sum += squareOf(each);
  std::printf("%ld\n", sum);

  // Far more than a host has, and only a loop touches any of it.
  auto* vast = static_cast<long*>(std::malloc(1L << 42));
  if (vast == nullptr) return 1;
#pragma xmp device loop
  for (long i = 0; i < 5000; i++) vast[i] = i;
  std::printf("%ld\n", vast[4999]);
  std::free(vast);
}
