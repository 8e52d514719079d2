/* General kernels in C++: virtual calls, the library's containers and algorithms, and ranges. ranks: 1 */
#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>
const int n = 400;

namespace {
struct Shape {
  virtual ~Shape() = default;
  virtual double area() const = 0;
  virtual void grow(double) {}
};
struct Named {
  virtual ~Named() = default;
  std::string name = "a shape with a long name";
};
struct Disc : Named, Shape {
  explicit Disc(double r) : radius(r) {}
  double area() const override { return 3 * radius * radius + name.size(); }
  void grow(double by) override { radius += by; }
  double radius;
};
struct Group : Shape {
  double area() const override {
    double sum = 0;
    for (const auto &part : parts) sum += part->area();
    return sum;
  }
  std::vector<std::shared_ptr<Shape>> parts;
};
struct Moments {
  double mass = 0, position[2] = {};
  long count = 0;
  Moments &operator+=(const Moments &other) {
    mass += other.mass, position[0] += other.position[0], position[1] += other.position[1], count += other.count;
    return *this;
  }
};
}  // namespace

static void shapes() {
  std::vector<std::unique_ptr<Shape>> all;
  for (int i = 0; i < n; i++) {
    auto group = std::make_unique<Group>();
    for (int k = 0; k < i % 4; k++) group->parts.push_back(std::make_shared<Disc>(k));
    i % 3 ? all.push_back(std::make_unique<Disc>(i % 7)) : all.push_back(std::move(group));
  }
for (int depth = 0; depth < 20; depth++) {
    auto outer = std::make_unique<Group>();
    outer->parts.push_back(std::move(all[1]));
    all[1] = std::move(outer);
  }
#pragma xmp device loop
  for (auto &each : all) each->grow(0.5);
  double area = 0, largest = 0;
#pragma xmp device loop reduction(+:area) reduction(max:largest)
  for (auto each = all.begin(); each != all.end(); ++each) {
    area += (*each)->area();
    largest = std::max(largest, (*each)->area());
  }
  std::printf("shapes %.2f %.2f\n", area, largest);
}

class Mesh {
 public:
  Mesh() : neighbours_(n), value_(n, 1) {
    for (int i = 0; i < n; i++)
      for (int k = 0; k < i % 9; k++) neighbours_[i].push_back((i * 17 + k * 101) % n);
    for (int k = 0; k < 20; k++) table_[k * k] = k;
  }
  void work() {
    Moments total;
#pragma xmp device loop reduction(+:total)
    for (int i = 0; i < n; i++) {
      std::sort(neighbours_[i].begin(), neighbours_[i].end(), [](int a, int b) { return a > b; });
      neighbours_[i].erase(std::unique(neighbours_[i].begin(), neighbours_[i].end(), [](int a, int b) { return a / 50 == b / 50; }), neighbours_[i].end());
      std::vector<double> seen;
      for (const int other : neighbours_.at(i)) seen.push_back(value_.at(other) + other);
      if (seen.size() > 100) throw std::runtime_error("too many for " + std::to_string(i));
      const auto entry = table_.lower_bound(i % 361);
      total += {std::accumulate(seen.begin(), seen.end(), 0.0), {seen.empty() ? 0 : seen.front(), entry->second * 1.0}, 1};
    }
    std::printf("mesh %.1f %.1f %.1f %ld %d\n", total.mass, total.position[0], total.position[1], total.count, neighbours_[8][0]);
  }

 private:
  std::vector<std::vector<int>> neighbours_;
  std::vector<double> value_;
  std::map<int, int> table_;
};

struct Point {
  Point(double right, double up) : x(right), y(up) {}
  double lean(Point one, const Point &other) const { return x * one.x - y * other.y; }
  double x, y;
};

static void random_numbers() {
  double sum = 0;
  const auto scaled = [&, factor = 3](double x) { return factor * x; };
#pragma xmp device loop reduction(+:sum)
  for (unsigned i = 0; i < n; i++) {
    std::mt19937 engine(i);
    std::uniform_real_distribution<double> real(0, 1);
    std::uniform_int_distribution<int> die(1, 6);
    std::normal_distribution<double> normal;
    sum += scaled(real(engine)) + std::pow(real(engine), die(engine)) + Point(die(engine), die(engine)).lean(Point(real(engine), 1), Point(2, real(engine)));
    sum += die(engine);
    sum += normal(engine);
  }
  std::printf("random %.6f\n", sum);
}

template <class Body>
void for_all(Body body) {
#pragma xmp device loop
  for (int i = 0; i < n; i++) body(i);
}
template <class T>
double scale(T factor) {
  std::vector<T> values(n, 3);
  T *data = values.data();
  for_all([=](int i) { data[i] *= factor * i; });
  return values.back();
}

// A full row's end() is one past its block, and may be near the next row's.
static void ragged_rows() {
  std::vector<std::vector<long>> from(90), to(90);
  for (int i = 0; i < 90; i++) from[i].assign(30 + i * 3, i), to[i] = from[i];
  for (int step = 0; step < 6; step++) {
#pragma xmp device loop
    for (int i = 1; i < 89; i++)
      for (int j = 0; j < 30; j++) to[i][j] = (from[i - 1][j] + from[i + 1][j] * 3 + from[i].back() + j) % 1009;
    from.swap(to);
    if (step % 3 == 2) from[45].push_back(step), from[70].resize(200, step), to[10] = from[80];
  }
#pragma xmp device loop
  for (auto &row : from) std::sort(row.begin(), row.end());
  long sum = 0;
  for (const auto &row : from) sum += row[3] + 2 * row.back();
  std::printf("rows %ld\n", sum);
}

struct Statistics {
  double sum = 0, highest = -1;
  int lowest = 1000;
  Statistics &operator+=(int term) {
    sum += term;
    highest = std::max<double>(highest, term);
    if (term < lowest) lowest = term;
    return *this;
  }
};

class Words {
 public:
  Words() {
    for (int i = 0; i < n; i++) words_.push_back(std::make_shared<std::string>(i % 23, "aB3 "[i % 4]));
  }
  void work() {
    Statistics lengths;
    long letters = 0;
#pragma xmp device loop reduction(+:lengths, letters) private(seen_, scratch_[0:4])
    for (int i = 0; i < n; i++) {
      const std::shared_ptr<std::string> word = words_[i / 2];
      std::string line = "word " + std::to_string(i) + ": " + *word;
      line.insert(2, "--");
      count(line.substr(3));
      int *grown = nullptr;
      for (int k = 0; k <= i % 9; k++) (grown = static_cast<int *>(std::realloc(grown, 12 * (k + 1))))[3 * k] = k + seen_[k % 2];
      for (int k = 0; k < 4; k++) scratch_[k] = grown[3 * (k % (i % 9 + 1))];
      std::free(grown);
      letters += scratch_[i % 4] + std::toupper(line.back());
      lengths += static_cast<int>(line.size());
    }
    std::printf("words %g %g %d %ld %ld\n", lengths.sum, lengths.highest, lengths.lowest, letters, words_[3].use_count());
  }

 private:
  void count(const std::string &text) {
    seen_[0] = seen_[1] = 0;
    for (const char each : text) ++seen_[std::isalpha(each) ? 1 : 0];
  }

  int seen_[2] = {}, room_[4] = {};
  int *scratch_ = room_;
  std::vector<std::shared_ptr<std::string>> words_;
};

// Nested shapes, whose vectors lie side by side with other shapes' blocks.
struct Weights : Named, Shape {
  double area() const override { return std::accumulate(each.begin(), each.end(), static_cast<long>(name.size())); }
  void grow(double by) override { for (long &weight : each) weight += static_cast<long>(by); }
  std::vector<long> each;
};
struct Bundle : Shape {
  double area() const override {
    double sum = 0;
    for (const auto &part : parts) sum += part->area();
    return sum;
  }
  void grow(double by) override { for (const auto &part : parts) part->grow(by); }
  std::vector<std::unique_ptr<Shape>> parts;
};

static std::unique_ptr<Shape> nested(int key, int depth) {
  if (key % 3 == 0) return std::make_unique<Disc>(key % 17);
  if (key % 3 == 1 || depth > 2) {
    auto made = std::make_unique<Weights>();
    made->name.resize(key % 30), made->each.assign(key % 7, key);
    return made;
  }
  auto made = std::make_unique<Bundle>();
  for (int k = 0; k < key % 4; k++) made->parts.push_back(nested(key / 3 + k, depth + 1));
  return made;
}

static void bundles() {
  std::vector<std::unique_ptr<Shape>> all;
  std::vector<long> areas(n);
  for (int i = 0; i < n; i++) all.push_back(nested(i, 0));
#pragma xmp device loop
  for (int i = 0; i < n; i++) all[i]->grow(2), areas[i] = static_cast<long>(all[i]->area());
  double (Shape::*measure)() const = &Shape::area;
#pragma xmp device loop
  for (int i = 0; i < n; i++) areas[i] += static_cast<long>((*all[i].*measure)());
  std::printf("bundles %ld\n", std::inner_product(areas.begin() + 1, areas.end(), areas.begin(), 0L));
}

int main() {
  bundles();
  Words().work();
  shapes();
  ragged_rows();
  Mesh().work();
  random_numbers();
  std::printf("closures %.1f %.1f\n", scale(0.5f), scale(2));
}
