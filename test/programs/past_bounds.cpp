/* Old habits that go past a declared size, and stay within the memory that the program has. ranks: 1 */
#include <cstdio>
#include <cstdlib>
#include <vector>

enum { kRows = 60, kColumns = 50, kCount = kRows * kColumns };
static int order[kCount];
static double results[kCount];

static void print(const double *values) {
  double sum = 0;
  for (int i = 0; i < kCount; i++) sum += values[i] * (i % 7 + 1);
  std::printf("%.1f\n", sum);
}

struct Line {
  int count;
  double values[1];
};
struct LinkedLine {
  double *copy;
  double values[1];
};

static void openStructs() {
  auto *line = static_cast<Line *>(std::malloc(sizeof(Line) + sizeof results));
  auto *linked = static_cast<LinkedLine *>(std::malloc(sizeof(LinkedLine) + sizeof results));
  linked->copy = results;
  for (int i = 0; i < kCount; i++) line->values[i] = i;
#pragma xmp device loop
  for (int i = 0; i < kCount; i++) linked->values[i] = line->values[order[i]];
#pragma xmp device loop
  for (int i = 0; i < kCount; i++) linked->copy[i] = linked->values[order[i]];
  print(results);
  std::free(line);
  std::free(linked);
}

static void reservedVector() {
  std::vector<double> room;
  room.reserve(kCount);
#pragma xmp device loop
  for (int i = 0; i < kCount; i++) room.data()[i] = i;
#pragma xmp device loop
  for (int i = 0; i < kCount; i++) results[i] = room.data()[order[i]] + static_cast<double>(room.size());
  print(results);
}

static void offsetsAcrossRows() {
  static double grid[kRows][kColumns], shifted[kRows][kColumns];
  static const int neighbours[] = {-kColumns, -1, 1, kColumns};
  static int shifts[kRows];
  for (int i = 0; i < kRows; i++) {
    shifts[i] = i < kRows / 2 ? 100 : -120;
    for (int j = 0; j < kColumns; j++) grid[i][j] = i * j % 17;
  }
#pragma xmp device loop
  for (int i = 0; i < kRows; i++)
    for (int j = 0; j < kColumns; j++) shifted[i][j] = grid[i][j + shifts[i]];
#pragma xmp device loop
  for (int i = 1; i < kRows - 1; i++)
    for (int j = 0; j < kColumns; j++) {
      grid[i][j] = 0;
      for (int side = 0; side < 4; side++) {
        const int k = j + neighbours[side];
        grid[i][j] += shifted[i][k];
      }
    }
  print(grid[0]);
}

int main() {
  for (int i = 0; i < kCount; i++) order[i] = i * 7 % kCount;
  openStructs();
  reservedVector();
  offsetsAcrossRows();
}
