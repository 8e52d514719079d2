#include "backend/record_kernel.h"

#include <starpu_config.h>

#include "base/reduction.h"

#ifdef STARPU_USE_CUDA
extern "C" const void* const kRecordKernelOnCuda[];
#else
constexpr const void* const* kRecordKernelOnCuda = nullptr;
#endif

namespace xmp {
namespace {

constexpr const char* kRecordSource =
    "enum {"
#define XMP_TYPE(name, type) "XMP_RT_" #name ","
#include "types.def"
    "}; enum {"
#define XMP_REDUCTION(name, spelling, idempotent) "XMP_RT_" #name ","
#include "reductions.def"
    "};\n"
#include "record_kernel.inc"
    ;

/// The kernel's values, in their order.
struct RecordValues {
  Index width = 0, isListed = 0, type = 0, op = 0, identity = 0;
};
constexpr std::array kRecordValueBytes{8, 8, 8, 8, 8};
/// In place of an operator.
constexpr Index kPack = -1, kUnpack = -2;

/// The widest that all the records are made of.
xmp_rt_type wordOf(const RecordCopy& copy) {
  constexpr std::array kWords{XMP_RT_U8, XMP_RT_U16, XMP_RT_U32, XMP_RT_U64};
  return kWords[std::countr_zero<size_t>(copy.recordBytes | copy.records.offset | copy.packed.offset | 8)];
}

}  // namespace

constinit const xmp_rt_kernel kRecordKernel = [] {
  xmp_rt_kernel kernel{};
  kernel.name = "xmp_copy_records";
  kernel.values = kRecordValueBytes.size();
  kernel.arrays = 3;
  kernel.value_bytes = kRecordValueBytes.data();
  kernel.opencl = kRecordSource;
  kernel.cuda = kRecordKernelOnCuda;
  kernel.group_threads = 128;
  return kernel;
}();

KernelCall callFor(const RecordCopy& copy) {
  constexpr Index kMostGroups = 4096;
  const bool isListed = copy.list.buffer != 0;
  const xmp_rt_type type = copy.folding ? copy.folding->type : wordOf(copy);
  RecordValues values{copy.recordBytes / sizeOf(type), isListed ? 1 : 0, type,
                      copy.folding ? Index{copy.folding->op}
                      : copy.packs ? kPack
                                   : kUnpack};
  if (copy.folding) clear(reductionOf(&values.identity, 1, type, copy.folding->op));
  const Index words = copy.count * values.width;
  const Index threads = kRecordKernel.group_threads;
  KernelCall call{.kernel = &kRecordKernel,
                  .pointers = {copy.records, copy.packed, isListed ? copy.list : copy.packed},
                  .indices = {0, words},
                  .grid = planThreadGrid(words, 1, threads, kMostGroups, threads)};
  for (const Index& each : std::bit_cast<std::array<Index, kRecordValueBytes.size()>>(values))
    call.values.emplace_back(reinterpret_cast<const char*>(&each), sizeof each);
  return call;
}

}  // namespace xmp
