/* Subscripts from index arrays, as C++ spells them.
   ranks: 3 */
#include <algorithm>
#include <array>
#include <complex>
#include <cstdio>
#include <vector>

constexpr int kPoints = 301;

struct Vec {
  double x, y;
  Vec& operator+=(const Vec& other) {
    x += other.x;
    y += other.y;
    return *this;
  }
  double sum() const { return x + 2 * y; }
};
struct Edge {
  int from, to;
  double length;
};

static double u[kPoints], v[kPoints];
static Vec place[kPoints], push[kPoints];
static std::complex<double> wave[kPoints];
static std::array<double, 2> pairs[kPoints];
#pragma xmp nodes p[*]
#pragma xmp template t[kPoints]
#pragma xmp template te[3 * kPoints]
#pragma xmp distribute t[block] onto p
#pragma xmp distribute te[block] onto p
#pragma xmp align [i] with t[i] :: u, v, place, push, wave, pairs

class Mesh {
 public:
  void connect(int salt) {
    edges_.clear();
    rows_.assign(kPoints, {});
    for (int e = 0; e < 3 * kPoints; ++e) {
      edges_.push_back({e / 3, (e * 37 + salt) % kPoints, 1.0 + e % 4});
      rows_[edges_.back().to].push_back(e / 3);
    }
  }
  int across(int edge) const { return edges_[edge].to; }

  void sweep() const {
#pragma xmp device loop on t[i]
    for (int i = 0; i < kPoints; ++i)
      for (std::size_t k = 0; k < rows_[i].size(); ++k) v[i] += u[rows_[i][k]];
#pragma xmp loop on t[i]
    for (int i = 0; i < kPoints; ++i)
      for (const int other : rows_[i]) v[i] += place[other].sum();
#pragma xmp device loop on te[e]
    for (int e = 0; e < 3 * kPoints; ++e) {
      const Edge& edge = edges_[e];
      const Vec& far = place[edge.to];
      auto& pair = pairs[edge.to];
#pragma xmp device atomic
      pair[1] += far.x * edge.length + std::max(u[edge.from], u[edge.to]);
    }
#pragma xmp loop on te[e]
    for (int e = 0; e < 3 * kPoints; ++e) {
      const auto [from, to, length] = edges_[e];
      push[to] += place[from];
      wave[across(e)] += std::complex<double>(length, u[from]);
    }
  }

 private:
  std::vector<Edge> edges_;
  std::vector<std::vector<int>> rows_;
};

template <int kWeight, class Real, class Index>
Real across(const Index* link, Real scale) {
  const Index other = *link;
  if (other % 7 == 0) return 0;
  return kWeight * scale * u[other];
}
static double mass(const auto& point) { return place[point].y; }

template <class Index, int kWidth>
double gathered(const std::vector<Index>& links) {
  double sum = 0;
#pragma xmp device loop on t[i] reduction(+:sum)
  for (int i = 0; i < kPoints; ++i)
    for (int k = 0; k < kWidth; ++k) {
      const Index other = links[kWidth * i + k];
      sum += (i % 5) * v[other] + across<kWidth>(&links[kWidth * i + k], 2.0f) + mass(other);
    }
  return sum;
}

int main() {
#pragma xmp loop on t[i]
  for (int i = 0; i < kPoints; ++i) {
    u[i] = i % 11;
    place[i] = {1.0 * (i % 7), 1.0 * (i % 3)};
  }
  Mesh mesh;
  std::vector<short> few(2 * kPoints);
  std::vector<long> many(3 * kPoints);
  for (int round = 0; round < 4; ++round) {
    if (round % 2 == 0) mesh.connect(round);
    mesh.sweep();
    for (std::size_t k = 0; k < many.size(); ++k) many[k] = few[k % few.size()] = static_cast<short>((k * 13 + round / 3) % kPoints);
    double sum = gathered<short, 2>(few) + gathered<long, 3>(many);
#pragma xmp loop on t[i] reduction(+:sum)
    for (int i = 0; i < kPoints; ++i) sum += (i % 13) * (push[i].sum() + wave[i].real() + 3 * wave[i].imag() + pairs[i][1]);
#pragma xmp task on p[0]
    std::printf("%.0f\n", sum);
  }
}
