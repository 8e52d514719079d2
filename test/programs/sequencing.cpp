/* C++'s order of evaluation, references to private variables, and static constants. ranks: 1 */
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

struct Table {
  int slot[8] = {}, used = 0;
  int take() { return ++used; }
};

struct Digits {
  long value;
  Digits(long high, long low) : value(10 * high + low) {}
  Digits operator+(Digits other) const { return {value, other.value}; }
  Digits operator<<(Digits other) const { return {value, other.value}; }
  Digits& operator+=(int digit) { return *this = {value, digit}; }
  long operator()(int high, int low) const { return Digits(Digits(value, high).value, low).value; }
};

static double spacing = 1;
static double position(int i) {
  static const double first = spacing, pi = 4 * std::atan(1.0);
  return first * i + pi;
}
static double relative(double energy) {
  static const double initial[2] = {energy, 2 * energy};
  return energy - initial[energy > 9];
}

int main() {
  long assigned = 0, called = 0;
#pragma xmp device loop reduction(+:assigned, called)
  for (int i = 0; i < 100; i++) {
    Table t;
    t.slot[t.used] = t.take();
    t.slot[t.take()] = t.used;
    t.slot[t.used] += t.take();
    assigned += t.slot[1] + 10 * t.slot[2] + 100 * t.slot[3] + (t.used << t.take());
    Table u;
    Digits pair[2] = {{u.take(), u.take()}, Digits(u.take(), u.take())};
    pair[u.take() % 2] += u.take();
    called += (Digits(i, u.take()) + Digits(0, u.take())).value + (Digits(i, u.take()) << Digits(0, u.take())).value;
    called += Digits(0, u.take())(u.take(), u.take()) + pair[0].value * 3 + pair[1].value;
  }
  std::printf("%ld %ld\n", assigned, called);

  std::vector<double> v(300);
  double last = 0, sum = 0, largest = 0;
  const double& alias = last;
  const auto get = [&] { return last; };
  position(0);
  relative(5);
  spacing = 10;
#pragma xmp device loop reduction(+:sum)
  for (size_t i = 0; i < v.size(); i++) {
    last = position(i) + relative(i);
    v[i] = alias * 2;
    for (int k = int(i) - 2; size_t(k) < i; k++) sum += k;
  }
  v[7] = NAN;
#pragma xmp device loop reduction(max:largest)
  for (size_t i = 0; i < v.size(); i++) largest = std::max({largest, v[i], 1.0});
  std::printf("%.3f %.3f %.3f %.1f %.3f\n", alias, get(), v[200], sum, largest);

  // Updates that reach their variables in roundabout ways, and still suit the operators.
  double nested = 0, rows = 0, flagged = 0;
  int found = 0;
#pragma xmp device loop reduction(max:nested, rows, flagged) reduction(||:found)
  for (size_t i = 8; i < v.size(); i++) {
    nested = std::max(std::max(nested, v[i]), v[i - 1] * 2);
    double best = rows;
    for (size_t k = i - 5; k < i; k++)
      if (v[k] > best) best = v[k];
    rows = best;
    if (v[i - 1] > flagged || std::isnan(v[i - 1])) flagged = v[i - 1];
    found = found || std::abs(v[i]) > 99;
  }
  std::printf("%.3f %.3f %d %d\n", nested, rows, std::isnan(flagged), found);
}
