#include "backend/commands.h"

#include <cstring>

#include "backend/record_kernel.h"
#include "base/closed_pages.h"

namespace xmp {
namespace {

constexpr Index kMostStagedBytes = 1 << 20;
/// One group gathers the others' results, unless they are so large that several had better start on it.
constexpr Index kMostGatheredBytes = 1 << 18;
constexpr Index kGatherers = 32;

}  // namespace

char* Commands::stage(Job& job, Index bytes) {
  constexpr size_t kLeastSize = 256;
  constexpr size_t kLeastSlab = 1 << 16;  // Pinning takes long, however little is pinned.
  const size_t size = std::bit_ceil(std::max<size_t>(bytes, kLeastSize));
  std::vector<char*>& spare = spareStaging_[size];
  if (spare.empty()) {
    const size_t slabBytes = std::max(size, kLeastSlab);
    auto* const slab = static_cast<char*>(driver_.allocatePinned(static_cast<Index>(slabBytes)));
    for (size_t offset = 0; slab != nullptr && offset < slabBytes; offset += size)
      spare.push_back(slab + offset);
  }
  if (spare.empty()) {
    job.pageable.resize(bytes);
    return job.pageable.data();
  }
  job.staging = {spare.back(), size};
  spare.pop_back();
  return job.staging.data();
}

std::string Commands::start(Job& job) {
  const std::string error = std::visit([&](auto& command) { return start(job, command); }, job.task.command);
  return error.empty() && job.task.stream != Stream::Housekeeping ? driver_.mark(job.task.stream) : error;
}

std::string Commands::start(Job& job, KernelCall& call) {
  std::string error = driver_.launch(call);
  if (call.results.empty()) return error;
  while (error.empty() && call.grid.groupCount() > 1) {
    call.earlier = call.grid.groupCount();
    call.indices = {};
    const bool areMany = call.earlier * call.results.size() > kMostGatheredBytes && call.earlier > kGatherers;
    call.grid.groups = {areMany ? kGatherers : 1, 1};
    error = driver_.launch(call);
  }
  if (!error.empty()) return error;
  return driver_.transfer(
      Stream::Kernels,
      {stage(job, call.results.size()), {call.pointers.back().buffer}, call.results.size(), false});
}

std::string Commands::start(Job& job, const Upload& upload) {
  const Index bytes = upload.from.size();
  char* source = upload.isSnapshot ? job.pageable.data() : pointerTo(upload.from.begin);
  if (upload.isClosed) {
    closed_pages::read(upload.from, source = stage(job, bytes));
  } else if (bytes <= kMostStagedBytes) {
    char* const staged = stage(job, bytes);
    if (staged != source) source = static_cast<char*>(std::memcpy(staged, source, bytes));
  }
  return driver_.transfer(job.task.stream, {source, upload.to, bytes, true});
}

std::string Commands::start(Job& job, const Download& download) {
  const Index bytes = download.to.size();
  const bool isDirect = bytes > kMostStagedBytes && !download.isClosed;
  return driver_.transfer(job.task.stream, {isDirect ? pointerTo(download.to.begin) : stage(job, bytes),
                                            download.from, bytes, false});
}

std::string Commands::start(Job& job, const PeerCopy& copy) {
  return driver_.copyFromPeer(job.task.stream, numbers_[copy.peer], copy);
}

std::string Commands::start(Job& job, const BlockCopies& blocks) {
  return driver_.copy(job.task.stream, blocks);
}

std::string Commands::start(Job& /*job*/, const RecordCopy& copy) { return driver_.launch(callFor(copy)); }

std::string Commands::start(Job& /*job*/, const Free& free) {
  driver_.free(free.buffer, free.bytes);
  return "";
}

std::string Commands::start(Job& /*job*/, const Pinning& pinning) {
  driver_.setPinning(pinning);
  return "";
}

void Commands::finish(Job& job) {
  const char* staged = job.staging.empty() ? job.pageable.data() : job.staging.data();
  if (staged == nullptr) return;
  if (const auto* call = std::get_if<KernelCall>(&job.task.command))
    std::memcpy(pointerTo(call->results.begin), staged, call->results.size());
  if (const auto* download = std::get_if<Download>(&job.task.command))
    download->isClosed ? closed_pages::write(staged, download->to)
                       : void(std::memcpy(pointerTo(download->to.begin), staged, download->to.size()));
  if (!job.staging.empty()) spareStaging_[job.staging.size()].push_back(job.staging.data());
}

}  // namespace xmp
