// The data directives take members, and the report names each array as the source does.
// RUN: xmpc++ --no-cuda %s -o %t
// RUN: XMP_DEVICES=opencl XMP_DEVICE_RATIO=0.5 XMP_FALLBACK=error XMP_REPORT=%t.json %mpirun 1 %t | FileCheck %s
// RUN: grep -o '"name": "[^"]*"' %t.json | LC_ALL=C sort | FileCheck --check-prefix=NAME --implicit-check-not=name %s
#include <cstdio>
#include <memory>
#include <vector>

constexpr int kCount = 1000;

struct Field {
  double *data = new double[kCount]();
  long extents[1] = {kCount};
  double &operator[](int at) { return data[at]; }
};

struct Pair {
  Field left, right;
  double operator()(int at) { return left[at] + right[at]; }
};

struct Domain {
  Field m_x, m_y;
  Pair pair;
  std::vector<double> v = std::vector<double>(kCount);
  double *m_z = new double[kCount]();
  double &x(int at) { return m_x[at]; }

  void scatter(const int *order, int n) {
#pragma xmp device allocate (m_z[0:n], this->v)
#pragma xmp device loop
    for (int i = 0; i < n; i++) m_z[order[i]] = v[i] + i;
#pragma xmp device replicate_sync out (m_z[0:n], this->v)
  }
};

struct Plain {
  double *field;
  double within[kCount];
};

static void gather(Plain *p, const int *order, int n) {
#pragma xmp device allocate (p->field[0:n])
#pragma xmp device loop
  for (int i = 0; i < n; i++) p->within[i] = p->field[order[i]];
}

int main() {
  Domain domain, other;
  const auto owned = std::make_unique<Domain>();
  int order[kCount];
  for (int i = 0; i < kCount; i++) order[i] = kCount - 1 - i;
#pragma xmp device replicate (domain.m_x, domain.v, other.m_x.data[0:kCount])
  {
#pragma xmp device loop
    for (int i = 0; i < kCount; i++) domain.x(i) += domain.m_y[i] + other.x(i) + domain.pair(i) + owned->v[i] + i;
#pragma xmp device replicate_sync out (domain.m_x, domain.v)
#pragma xmp device replicate_sync in (domain.v)
  }
  domain.scatter(order, kCount);
  Plain plain{domain.m_z, {}};
#pragma xmp device allocate (plain.within)
  gather(&plain, order, kCount);
  std::printf("%g %g %g\n", domain.x(999), domain.m_z[0], plain.within[998]);  // CHECK: 999 999 998
}

// NAME: "name": "domain.m_x"
// NAME: "name": "domain.m_y"
// NAME: "name": "domain.pair.left"
// NAME: "name": "domain.pair.right"
// NAME: "name": "m_z"
// NAME: "name": "order"
// NAME: "name": "other.m_x"
// NAME: "name": "owned->v"
// NAME: "name": "plain"
// NAME: "name": "v"
