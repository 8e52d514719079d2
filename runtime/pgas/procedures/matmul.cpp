// Each node computes its own part of the result, from one panel of each factor after another.
#include <dlfcn.h>

#include <climits>
#include <cstdlib>
#include <cstring>

#include "base/environment.h"
#include "base/reduction.h"
#include "pgas/procedures/call.h"

namespace xmp {
namespace {

/// Matrices in C order with no gaps: `left` has `rows` by `depth` elements, and `right` `depth` by `columns`.
struct Product {
  xmp_rt_type type;
  Index rows, columns, depth;
  const char* left;
  const char* right;
  char* result;
};

/// The program's own BLAS, or else a tuned one that is installed. The reference BLAS is slower than the loops
/// below.
void* blas(int threads) {
  static void* const kLibrary = [threads]() -> void* {
    if (dlsym(RTLD_DEFAULT, "dgemm_") != nullptr) return dlopen(nullptr, RTLD_NOW);
    // Each rank of a host would take all of its cores.
    for (const char* name : {"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"})
      setEnvironment(name, std::to_string(threads), /*overwrites=*/false);
    for (const char* name : {"libopenblas.so.0", "libmkl_rt.so", "libblis.so.4"})
      if (void* library = dlopen(name, RTLD_NOW | RTLD_LOCAL)) return library;
    return nullptr;
  }();
  return kLibrary;
}

template <class T>
bool accumulateByBlas(const Product& product, int threads) {
  const char* name = product.type == XMP_RT_F32           ? "sgemm_"
                     : product.type == XMP_RT_F64         ? "dgemm_"
                     : product.type == XMP_RT_COMPLEX_F32 ? "cgemm_"
                     : product.type == XMP_RT_COMPLEX_F64 ? "zgemm_"
                                                          : nullptr;
  using Gemm = void(const char*, const char*, const Index*, const Index*, const Index*, const T*, const char*,
                    const Index*, const char*, const Index*, const T*, char*, const Index*, size_t, size_t);
  auto* gemm = name != nullptr && blas(threads) != nullptr
                   ? reinterpret_cast<Gemm*>(dlsym(blas(threads), name))
                   : nullptr;
  if (gemm == nullptr || std::max(product.rows, product.columns) > INT_MAX) return false;
  // In Fortran's order each matrix is its transpose. The sizes suit a BLAS of 32-bit integers and one of 64.
  const T one(1);
  gemm("N", "N", &product.columns, &product.rows, &product.depth, &one, product.right, &product.columns,
       product.left, &product.depth, &one, product.result, &product.columns, 1, 1);
  return true;
}

template <class T>
void accumulateRows(const Product& product, Interval rows) {
  constexpr Index kColumns = 2048 / sizeof(T);
  const auto* left = reinterpret_cast<const T*>(product.left);
  for (Index first = 0; first < product.columns; first += kColumns)
    for (Index row = rows.begin; row < rows.end; ++row) {
      T* __restrict sums = reinterpret_cast<T*>(product.result) + (row * product.columns);
      for (Index step = 0; step < product.depth; ++step) {
        const T factor = left[(row * product.depth) + step];
        const T* __restrict terms = reinterpret_cast<const T*>(product.right) + (step * product.columns);
        for (Index column = first, end = std::min(first + kColumns, product.columns); column < end; ++column)
          sums[column] = static_cast<T>(sums[column] + (factor * terms[column]));
      }
    }
}

/// Adds the product to the result, by a BLAS if there is one for the type.
void accumulate(const Product& product, CpuPool& cpus) {
  if (product.rows == 0 || product.columns == 0) return;
  const int threads = cpus.workers();
  withType(product.type, [&]<class T>(T*) {
    if (accumulateByBlas<T>(product, threads)) return;
    const auto share = [&](int worker) {
      accumulateRows<T>(product, {worker * product.rows / threads, (worker + 1) * product.rows / threads});
    };
    cpus.run(threads, share);
  });
}

}  // namespace

void matmul(const RoutineCall& call, void* result, void* left, void* right) {
  const Array& target = call.array(result, 2);
  const std::array factors{&call.array(left, 2), &call.array(right, 2)};
  const Index depth = factors[0]->whole[1];
  call.requireShape(*factors[0], {target.whole[0], depth});
  call.requireShape(*factors[1], {depth, target.whole[1]});
  for (const Array* factor : factors) call.requireAlike(target, *factor);
  if (target.type == XMP_RT_TYPES)
    call.refuse(fmt::format("the elements of '{}' are no numbers", target.label->name));

  const Scratch sums(call, withoutShadows(target.layout), target.elementBytes);
  std::memset(sums.at(0), 0, sums.count() * sums.elementBytes);
  const Box own = sums.layout.stored(world::rank());
  // A panel is no larger than a node's share of its factor, unless it would then be too thin to be fast.
  const Index width = std::clamp<Index>(ceilDiv(depth, call.nodes.size()), 32, 384);
  for (Index first = 0; first < depth; first += width) {
    const Index count = std::min(width, depth - first);
    std::deque<Scratch> panels;
    for (const int side : {0, 1}) {
      ArrayLayout layout = sums.layout;
      layout.axes[1 - side] = {count, -1, 0, {}};
      Operand source = wholeOf(*factors[side]);
      source.slices[1 - side] = {first, count, 1, true};
      call.move(panels.emplace_back(call, layout, sums.elementBytes), source);
    }
    accumulate(
        {target.type, own[0].size(), own[1].size(), count, panels[0].at(0), panels[1].at(0), sums.at(0)},
        call.cpus());
  }
  call.move(wholeOf(target), sums);
}

}  // namespace xmp
