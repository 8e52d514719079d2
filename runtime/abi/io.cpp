// The routines of xmp_io.h.
#include "abi/process.h"
#include "pgas/io/sections.h"
#include "xmp.h"

using namespace xmp;

namespace {

using Pointer = File::Pointer;

File* fileOf(xmp_file_t* file) { return reinterpret_cast<File*>(file); }

/// The file of a collective routine, or null.
File* meetAt(xmp_file_t* handle, const char* routine) {
  Process& process = Process::at(nullptr);
  const xmp_rt_site* site = Process::takeCaller();
  if (handle != nullptr) process.collectives.meet(site, fileOf(handle)->nodes, routine);
  return fileOf(handle);
}

ssize_t transferBuffer(File* file, Pointer pointer, bool writes, const void* buffer, size_t size,
                       size_t count) {
  Index bytes = 0;
  if (file == nullptr || __builtin_mul_overflow(size, count, &bytes)) return -1;
  const Interval memory = addressesOf(buffer, bytes);
  const xmp_rt_use use = writes ? XMP_RT_READ : XMP_RT_WRITE;
  Workers& workers = Process::at(nullptr).workers;
  // The caller may be code that the compiler has not seen.
  workers.forHostCode({}, [&] { workers.memory.residency.acquireUnseen(memory, use); });
  workers.memory.acquire(memory, use);
  if (pointer == Pointer::OwnTogether) file->beginTogether(writes);
  const Index done = writes ? file->write(pointer, memory) : file->read(pointer, memory);
  if (pointer != Pointer::OwnTogether) return done;
  file->endTogether();
  return file->holdsForAll(done >= 0) ? done : -1;
}

int statusOf(bool succeeded) { return succeeded ? 0 : 1; }

}  // namespace

xmp_file_t* xmp_fopen_all(const char* name, const char* mode) {
  Process& process = Process::at(nullptr);
  process.collectives.meet(Process::takeCaller(), process.executing.nodes(), "xmp_fopen_all");
  return reinterpret_cast<xmp_file_t*>(
      File::open(process.executing.nodes(), name, mode != nullptr ? mode : "").release());
}

int xmp_fclose_all(xmp_file_t* file) {
  const std::unique_ptr<File> owned(meetAt(file, "xmp_fclose_all"));
  return !owned ? 1 : owned->close() ? 0 : 2;
}

int xmp_fseek(xmp_file_t* file, long long offset, int whence) {
  return statusOf(file != nullptr && fileOf(file)->seek(Pointer::Own, offset, whence));
}

int xmp_fseek_shared_all(xmp_file_t* file, long long offset, int whence) {
  return statusOf(meetAt(file, "xmp_fseek_shared_all") != nullptr &&
                  fileOf(file)->seek(Pointer::Shared, offset, whence));
}

int xmp_fseek_shared(xmp_file_t* file, long long offset, int whence) {
  return xmp_fseek_shared_all(file, offset, whence);
}

long long xmp_ftell(xmp_file_t* file) { return file != nullptr ? fileOf(file)->tell(Pointer::Own) : -1; }
long long xmp_ftell_shared(xmp_file_t* file) {
  return file != nullptr ? fileOf(file)->tell(Pointer::Shared) : -1;
}

int xmp_file_sync_all(xmp_file_t* file) {
  return statusOf(meetAt(file, "xmp_file_sync_all") != nullptr && fileOf(file)->synchronise());
}

int xmp_file_clear_view_all(xmp_file_t* file, long long displacement) {
  return statusOf(meetAt(file, "xmp_file_clear_view_all") != nullptr && displacement >= 0 &&
                  fileOf(file)->setView(displacement));
}

ssize_t xmp_fread_all(xmp_file_t* file, void* buffer, size_t size, size_t count) {
  return transferBuffer(meetAt(file, "xmp_fread_all"), Pointer::OwnTogether, false, buffer, size, count);
}
ssize_t xmp_fwrite_all(xmp_file_t* file, const void* buffer, size_t size, size_t count) {
  return transferBuffer(meetAt(file, "xmp_fwrite_all"), Pointer::OwnTogether, true, buffer, size, count);
}
ssize_t xmp_fread(xmp_file_t* file, void* buffer, size_t size, size_t count) {
  return transferBuffer(fileOf(file), Pointer::Own, false, buffer, size, count);
}
ssize_t xmp_fwrite(xmp_file_t* file, const void* buffer, size_t size, size_t count) {
  return transferBuffer(fileOf(file), Pointer::Own, true, buffer, size, count);
}
ssize_t xmp_fread_shared(xmp_file_t* file, void* buffer, size_t size, size_t count) {
  return transferBuffer(fileOf(file), Pointer::Shared, false, buffer, size, count);
}
ssize_t xmp_fwrite_shared(xmp_file_t* file, const void* buffer, size_t size, size_t count) {
  return transferBuffer(fileOf(file), Pointer::Shared, true, buffer, size, count);
}

xmp_range_t* xmp_allocate_range(int dimensions) {
  return dimensions >= 1 && dimensions <= XMP_RT_MAX_RANK ? new xmp_range{dimensions} : nullptr;
}
void xmp_set_range(xmp_range_t* range, int dimension, int first, int length, int step) {
  if (range != nullptr) range->slices[dimension] = {first, length, step, true};
}
void xmp_free_range(xmp_range_t* range) { delete range; }

ssize_t xmp_fread_darray_all(xmp_file_t* file, xmp_desc_t array, xmp_range_t* range) {
  return Process::runRoutine(Process::takeCaller(), __func__, transferSection, fileOf(file), array, range,
                             false);
}
ssize_t xmp_fwrite_darray_all(xmp_file_t* file, xmp_desc_t array, xmp_range_t* range) {
  return Process::runRoutine(Process::takeCaller(), __func__, transferSection, fileOf(file), array, range,
                             true);
}
int xmp_file_set_view_all(xmp_file_t* file, long long displacement, xmp_desc_t array, xmp_range_t* range) {
  return Process::runRoutine(Process::takeCaller(), __func__, setView, fileOf(file), displacement, array,
                             range);
}
