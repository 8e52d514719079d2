#include "exec/slices/findings.h"

namespace xmp {
namespace {

std::string argumentsUsedBy(const xmp_rt_slice& slice, const xmp_rt_launch& request) {
  std::string bytes;
  const auto add = [&](Interval value) { bytes.append(pointerTo(value.begin), value.size()); };
  for (const Index* bound : {&request.first, &request.last, &request.step})
    add(addressesOf(bound, sizeof *bound));
  const xmp_rt_kernel& kernel = *request.kernel;
  for (int value = 0; value < kernel.values; ++value)
    if ((slice.uses[value] & XMP_RT_IS_READ) != 0) add(bytesOfValue(request, value));
  for (int array = 0; array < kernel.arrays; ++array)
    if (isRead(slice, request, array) || (slice.purpose == XMP_RT_EXTENTS && isTold(slice, request, array)))
      add(addressesOf(static_cast<const void*>(&request.arrays[array].data), sizeof(void*)));
  return bytes;
}

}  // namespace

KeptFindings& KeptFindings::of(const xmp_rt_slice& slice) {
  static auto& all =
      *new std::map<const xmp_rt_slice*, KeptFindings>;  // Outlives the program's exit handlers.
  const auto known = all.find(&slice);
  return (known != all.end() ? known : all.emplace(&slice, KeptFindings(slice)).first)->second;
}

long KeptFindings::versionOf(Workers& workers, Interval bytes) {
  const std::pair key(bytes.begin, bytes.end);
  const auto known = inputs_.find(key);
  if (known != inputs_.end() && known->second.snapshot.holds(workers)) return known->second.version;
  if (inputs_.erase(key) == 0) bytes_ += bytes.size();
  inputs_.emplace(key, Input{{workers, bytes}, ++versions_});
  return versions_;
}

std::optional<Finding> KeptFindings::get(Workers& workers, const xmp_rt_launch& request,
                                         const std::function<Finding()>& find) {
  // A loop may run over each of many regions, or levels, in turn.
  constexpr size_t kMostKept = 8192;
  constexpr Index kAlwaysKept = 3, kMostBytes = 64 << 20;
  if (Iterations(request).count() == 0) return Finding();
  const SliceInputs inputs(slice_, request, workers.memory.residency);
  if (inputs.areWritten) return std::nullopt;
  ++misses;
  if (!inputs.areKnown) {
    workers.memory.acquire(kAnywhere, XMP_RT_READ);
    return find();
  }
  Index needed = 0;
  for (const Interval input : inputs.bytes) needed += input.size();
  if (findings_.size() > kMostKept || bytes_ > std::max(kMostBytes, kAlwaysKept * needed)) {
    inputs_.clear();
    findings_.clear();
    bytes_ = 0;
  }
  std::string key = argumentsUsedBy(slice_, request);
  for (const Interval input : inputs.bytes) key += std::to_string(versionOf(workers, input)) + ' ';
  if (const auto known = findings_.find(key); known != findings_.end()) {
    misses = 0;
    return known->second;
  }
  for (const Interval input : inputs.bytes) workers.memory.acquire(input, XMP_RT_READ);
  return findings_[key] = find();
}

}  // namespace xmp
