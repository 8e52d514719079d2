/* Spawned member functions and templates, whose arguments are references, spans and small classes. */
#include <array>
#include <cstdio>
#include <span>
#include <vector>

#pragma xmp nodes p[*]

struct Range {
  int from, to;
  Range half(int which) const { return which == 0 ? Range{from, (from + to) / 2} : Range{(from + to) / 2, to}; }
  void count(long& leaves) const {
    if (to - from == 1) leaves += from;
    for (int which = 0; to - from > 1 && which < 2; ++which) {
#pragma xmp device spawn
      half(which).count(leaves);
    }
  }
};

class Subsets {
 public:
  explicit Subsets(int count) {
    for (int item = 0; item < count; ++item) sizes_.push_back(1 + item * 7 % 11);
  }
  long thatFit(int room) {
    found_ = 0;
#pragma xmp device loop reduction(+:found_)
    for (int i = 0; i < 2; ++i) choose({room + i, 0});
    return found_;
  }

 private:
  void choose(const std::array<int, 2>& state) {
    const auto [room, next] = state;
    if (room < 0) return;
    if (next == static_cast<int>(sizes_.size())) return void(found_ += 1);
#pragma xmp device spawn
    choose({room - sizes_[next], next + 1});
#pragma xmp device spawn
    choose({room, next + 1});
  }

  std::vector<int> sizes_;
  long found_ = 0;
};

long sum;
template <class T>
void add(std::span<const T> values) {
  if (values.size() == 1) sum += static_cast<long>(values[0]);
  if (values.size() <= 1) return;
#pragma xmp device spawn
  add(values.first(values.size() / 2));
#pragma xmp device spawn
  add(values.subspan(values.size() / 2));
}

struct Walker {
  const std::vector<int>& values;
  int at;
  void go() const {
    if (at >= static_cast<int>(values.size())) return;
    sum += values[at];
    for (int child = 1; child <= 2; ++child) {
      const Walker next{values, 2 * at + child};
#pragma xmp device spawn
      next.go();
    }
  }
};

int main() {
  long leaves = 0;
#pragma xmp device loop reduction(+:leaves)
  for (int i = 1; i < 4; ++i) Range{0, 500 * i}.count(leaves);

  const std::vector<int> whole(1000, 3);
  const std::vector<float> reals(777, 2);
#pragma xmp device loop reduction(+:sum)
  for (int i = 0; i < 2; ++i) {
    add<int>(whole);
    add<float>(reals);
    Walker{whole, i}.go();
  }
  const long fitting = Subsets(14).thatFit(40);
#pragma xmp task on p[0]
  std::printf("%ld %ld %ld\n", leaves, sum, fitting);
}
