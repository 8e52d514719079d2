// The array procedures. xmpcc's calls carry their line, and the plain names are for other compilers.
#include "abi/process.h"

using namespace xmp;

void* xmp_rt_whole(const char* file, int line, void* array, int axis, xmp_rt_index first, xmp_rt_index count,
                   xmp_rt_index step) {
  const Array* given = Process::get().arrays.argument(array);
  const xmp_rt_site site{file, line};
  if (given != nullptr && (axis >= std::ssize(given->layout.axes) || first != 0 || step != 1 ||
                           (count != XMP_RT_ABSENT && count != given->layout.axes[axis].extent)))
    fail(&site, "this section must be all of '{}'", given->label->name);
  return array;
}

void xmp_rt_transpose(const char* file, int line, void* result, void* matrix, int /*may_change*/) {
  Process::runRoutine(Process::siteAt(file, line), "xmp_transpose", transpose, result, matrix);
}
void xmp_rt_matmul(const char* file, int line, void* result, void* left, void* right) {
  Process::runRoutine(Process::siteAt(file, line), "xmp_matmul", matmul, result, left, right);
}
void xmp_rt_pack(const char* file, int line, void* vector, void* array, void* mask) {
  Process::runRoutine(Process::siteAt(file, line), "xmp_pack", packOrUnpack, true, vector, array, mask);
}
void xmp_rt_unpack(const char* file, int line, void* array, void* vector, void* mask) {
  Process::runRoutine(Process::siteAt(file, line), "xmp_unpack", packOrUnpack, false, vector, array, mask);
}
void xmp_rt_sort_up(const char* file, int line, void* result, void* source) {
  Process::runRoutine(Process::siteAt(file, line), "xmp_sort_up", sort, false, result, source);
}
void xmp_rt_sort_down(const char* file, int line, void* result, void* source) {
  Process::runRoutine(Process::siteAt(file, line), "xmp_sort_down", sort, true, result, source);
}

#define XMP_INDEXED(site, name, gathers)                                              \
  va_list indices;                                                                    \
  va_start(indices, source);                                                          \
  Process::runRoutine(site, name, gatherOrScatter, gathers, result, source, indices); \
  va_end(indices)

void xmp_rt_gather(const char* file, int line, void* result, void* source, ...) {
  XMP_INDEXED(Process::siteAt(file, line), "xmp_gather", true);
}
void xmp_rt_scatter(const char* file, int line, void* result, void* source, ...) {
  XMP_INDEXED(Process::siteAt(file, line), "xmp_scatter", false);
}

extern "C" {
void xmp_gather(void* result, void* source, ...) { XMP_INDEXED(nullptr, "xmp_gather", true); }
void xmp_scatter(void* result, void* source, ...) { XMP_INDEXED(nullptr, "xmp_scatter", false); }
void xmp_transpose(void* result, void* matrix, int) { xmp_rt_transpose(nullptr, 0, result, matrix, 0); }
void xmp_matmul(void* result, void* left, void* right) { xmp_rt_matmul(nullptr, 0, result, left, right); }
void xmp_pack(void* vector, void* array, void* mask) { xmp_rt_pack(nullptr, 0, vector, array, mask); }
void xmp_unpack(void* array, void* vector, void* mask) { xmp_rt_unpack(nullptr, 0, array, vector, mask); }
void xmp_sort_up(void* result, void* source) { xmp_rt_sort_up(nullptr, 0, result, source); }
void xmp_sort_down(void* result, void* source) { xmp_rt_sort_down(nullptr, 0, result, source); }
}
