#include "exec/general/run.h"

#include <cstring>

#include "base/inside_runtime.h"
#include "plan/results.h"

namespace xmp {
namespace {

constexpr Index kWordBytes = sizeof(Index);
/// Of what lies in a mirror or a slot.
constexpr Index kPlaceAlignment = 16;
constexpr Index kFailureBytes = (1 + XMP_RT_FAILURE_WORDS) * kWordBytes;

Index aligned(Index bytes) { return ceilDiv(bytes, kPlaceAlignment) * kPlaceAlignment; }

struct TableEntry {
  Index host, bytes, device;
};

thread_local std::jmp_buf* iterating = nullptr;
thread_local GeneralRun::Record ownFailure;

constinit std::mutex endedMutex;
std::vector<Interval>& endedBlocks() {
  static auto& blocks = *new std::vector<Interval>;  // Outlives the program's exit handlers.
  return blocks;
}

/// False if an iteration fails. Its frames are abandoned: the run ends, or the loop starts again.
bool runToEnd(xmp_rt_iterations form, const Index* words, char* results, Interval iterations) {
  std::jmp_buf escape;
  iterating = &escape;
  if (_setjmp(escape) == 0) form(words, results, iterations.begin, iterations.end);
  return std::exchange(iterating, nullptr) != nullptr;
}

bool hasAvx2() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return false;
#endif
}

const xmp_rt_label* mirrorLabelOf(const xmp_rt_site& site) {
  static auto& labels =
      *new std::map<const xmp_rt_site*, xmp_rt_label>;  // The report outlives the exit handlers.
  return &labels.try_emplace(&site, xmp_rt_label{"(small objects)", site}).first->second;
}

}  // namespace

GeneralRun::GeneralRun(Workers& workers, const xmp_rt_site& site, const xmp_rt_general_kernel& kernel,
                       const xmp_rt_launch& request, std::span<const Index> words,
                       const Inspection& inspection, std::map<size_t, DeviceImages>& images)
    : workers_(workers),
      residency_(workers.memory.residency),
      kernel_(kernel),
      words_(words),
      inspection_(inspection),
      images_(images),
      site_(site),
      identity_(recordBytes(request)),
      failureOffset_(resultOffset(request, kernel.kernel.reductions - 1)) {
  for (int number = 0; number < kernel.kernel.reductions; ++number) {
    xmp_rt_reduction own = request.reductions[number];
    own.data = identity_.data() + resultOffset(request, number);
    clear(own);
  }
  const bool isUnknown = inspection.allocatedBytes >= XMP_RT_FAR;
  slotBytes_ =
      aligned(kFailureBytes) + std::ssize(identity_) +
      aligned(kernel.stack_bytes + (isUnknown ? 0 : inspection.allocatedBytes) +
              (isUnknown || kernel.stack_is_unbounded != 0 ? workers.settings.stackKilobytes << 10 : 0));
}

template <class Visit>
Index GeneralRun::layOutMirror(Visit visit) const {
  Index offset = 0;
  for (const Interval bytes : inspection_.mirrored) {
    offset = aligned(offset) + (bytes.begin % kPlaceAlignment);
    visit(bytes, offset);
    offset += bytes.size();
  }
  return offset;
}

Index GeneralRun::headerBytes() const {
  return aligned((XMP_RT_HEADER_WORDS + std::ssize(words_)) * kWordBytes) + std::ssize(identity_) +
         static_cast<Index>((inspection_.objects.size() + inspection_.mirrored.size()) * sizeof(TableEntry));
}

bool GeneralRun::makeRoom(size_t device, const ThreadGrid& resident) {
  constexpr Index kMostSlotBytes = 1L << 31;
  if (beforeDevices) std::exchange(beforeDevices, nullptr)();
  const DeviceHeap& heap = residency_.pool.heaps[device];
  const Index room = std::min({heap.capacity() / 8, heap.largestBuffer(), kMostSlotBytes}) / slotBytes_;
  // The results are gathered only from two groups or more.
  if (room < 2) return false;
  const Index threads = std::min<Index>(resident.threads[0], std::bit_floor<size_t>(room / 2));
  const Index wanted = std::min(resident.groupCount(), ceilDiv(words_[XMP_RT_WORD_LAST] + 1, threads));
  Placement& placement =
      placements_[device] = {.grid = {{threads, 1}, {std::clamp<Index>(wanted, 2, room / threads), 1}}};
  placement.slots = borrowRoom(residency_, device, threads * placement.grid.groupCount() * slotBytes_);
  DeviceImages& images =
      images_.try_emplace(device, DeviceImages{{residency_, device}, {residency_, device}}).first->second;
  return placement.slots && images.header.resize(headerBytes()) &&
         images.mirror.resize(layOutMirror([](Interval, Index) {}));
}

Index GeneralRun::addressOf(size_t device, DeviceAddress place) const {
  return static_cast<Index>(workers_.devices[device].addressOf(place.buffer)) + place.offset;
}

bool GeneralRun::send(size_t device, const Footprint& reach) {
  auto& [header, mirror] = images_.at(device);
  Placement& placement = placements_.at(device);
  const Index mirrorStart = addressOf(device, mirror.address());
  if (mirrorStart == 0) return false;
  std::vector<TableEntry> table;
  layOutMirror([&](Interval bytes, Index offset) {
    mirror.put(offset, pointerTo(bytes.begin), bytes.size());
    table.push_back({bytes.begin, bytes.size(), mirrorStart + offset});
  });
  if (!table.empty()) traffic_ = &workers_.memory.traffic[mirrorLabelOf(site_)];
  if (const Index sent = mirror.flush(); traffic_ != nullptr) traffic_->toDevices += sent;
  placement.isMirrorSent = true;
  const auto firstObject = std::ssize(table);
  // The rest of a storage may be stale, so an iteration that strays there must fail.
  std::vector<Interval> spans(inspection_.objects.size());
  for (const Run& run : reach) spans[run.array] = spans[run.array].hull(run.bytes);
  for (const Interval span : spans) {
    const Storage* storage = span.empty() ? nullptr : residency_.find(span.begin);
    const Interval held = storage != nullptr ? storage->spanOn(device).intersect(span) : Interval();
    if (!held.empty())
      table.push_back({held.begin, held.size(), addressOf(device, storage->on(device, held.begin))});
  }
  std::ranges::inplace_merge(table, table.begin() + firstObject, {}, &TableEntry::host);

  std::vector<Index> start(XMP_RT_HEADER_WORDS);
  start.insert(start.end(), words_.begin(), words_.end());
  start[XMP_RT_HEADER_THREADS] = placement.grid.threads[0] * placement.grid.groupCount();
  start[XMP_RT_HEADER_SLOT_BYTES] = slotBytes_;
  start[XMP_RT_HEADER_RECORD] = aligned(kFailureBytes);
  start[XMP_RT_HEADER_RECORD_BYTES] = std::ssize(identity_);
  start[XMP_RT_HEADER_IDENTITY] = aligned(std::ssize(start) * kWordBytes);
  start[XMP_RT_HEADER_TABLE] = start[XMP_RT_HEADER_IDENTITY] + std::ssize(identity_);
  start[XMP_RT_HEADER_RANGES] = std::ssize(table);
  // After a failure, the whole header is sent again.
  start[XMP_RT_HEADER_FAILURE] = LONG_MAX;
  header.put(0, start.data(), std::ssize(start) * kWordBytes);
  header.put(start[XMP_RT_HEADER_IDENTITY], identity_.data(), std::ssize(identity_));
  header.put(start[XMP_RT_HEADER_TABLE], table.data(), static_cast<Index>(table.size() * sizeof(TableEntry)));
  header.flush();
  return true;
}

void GeneralRun::amend(Task& kernel) const {
  const auto& [header, mirror] = images_.at(kernel.device);
  const Placement& placement = placements_.at(kernel.device);
  auto& call = std::get<KernelCall>(kernel.command);
  call.pointers[0] = header.address();
  call.pointers[1] = placement.slots.address();
  call.grid = placement.grid;
  kernel.accesses.insert(kernel.accesses.end(),
                         {header.access(true), mirror.access(!inspection_.mirroredWrites.empty()),
                          TaskAccess::on(kernel.device, call.pointers[1], placement.slots.bytes(), true)});
}

void GeneralRun::takeChanges() {
  const std::vector<Interval>& writes = inspection_.mirroredWrites;
  for (auto& [device, placement] : placements_) {
    if (!std::exchange(placement.isMirrorSent, false) || writes.empty()) continue;
    std::vector<std::pair<Interval, Index>> written;  // With their offsets.
    auto next = writes.begin();
    layOutMirror([&](Interval bytes, Index offset) {
      for (; next != writes.end() && bytes.contains(*next); ++next)
        written.emplace_back(*next, offset + next->begin - bytes.begin);
    });
    DeviceImage& mirror = images_.at(device).mirror;
    const Interval offsets{written.front().second, written.back().second + written.back().first.size()};
    const std::vector<char> after = mirror.fetch(offsets);
    for (const auto& [bytes, offset] : written)
      xmp::takeChanges(mirror.at(offset), &after[offset - offsets.begin], bytes);
    std::ranges::copy(after, mirror.at(offsets.begin));
    traffic_->fromDevices += offsets.size();
  }
}

bool GeneralRun::runTile(char* results, Interval iterations) const {
  const auto runWith = [&](std::span<const Index> words, Interval part) {
    thisThread.runsLoopBody = true;
    const bool hasEnded =
        part.empty() || runToEnd(hasAvx2() ? kernel_.avx2 : kernel_.portable, words.data(), results, part);
    thisThread.runsLoopBody = false;
    return hasEnded;
  };
  if (words_[XMP_RT_WORD_ATOMIC] == 0) return runWith(words_, iterations);
  std::vector<Index> plain(words_.begin(), words_.end());
  plain[XMP_RT_WORD_ATOMIC] = 0;
  for (const Interval interior : inspection_.seams.interiorOf(iterations)) {
    if (!runWith(words_, {iterations.begin, interior.begin}) || !runWith(plain, interior)) return false;
    iterations.begin = interior.end;
  }
  return runWith(words_, iterations);
}

void GeneralRun::iterate(void* const* arguments) {
  char* const results = *static_cast<char* const*>(arguments[0]);
  const auto boundAt = [&](int place) {
    return *static_cast<const Index*>(arguments[kernel_.kernel.reductions + place]);
  };
  const Interval iterations{boundAt(0), boundAt(1)};
  std::ranges::copy(identity_, results);
  if (runTile(results, iterations)) return;
  // Tiles do not overlap, so any of its iterations orders this one among the others.
  std::memcpy(results + failureOffset_, &iterations.begin, kWordBytes);
  const std::lock_guard lock(failureMutex_);
  if (!failure_ || iterations.begin < failure_->first) failure_.emplace(iterations.begin, ownFailure);
}

Index* GeneralRun::failureRecord() { return ownFailure.data(); }

void GeneralRun::abandonIterations() { _longjmp(*std::exchange(iterating, nullptr), 1); }

bool GeneralRun::postponeEnd(Interval block) {
  if (iterating == nullptr) return false;
  const std::lock_guard lock(endedMutex);
  endedBlocks().push_back(block);
  return true;
}

void GeneralRun::discardEnded() {
  for (const Interval block : std::exchange(endedBlocks(), {})) residency_.discard(block);
}

std::pair<Index, GeneralRun::Record> GeneralRun::earliestFailure() {
  for (const auto& [device, placement] : placements_) {
    if (!placement.slots || !images_.contains(device)) continue;
    const std::vector<char> bytes =
        images_.at(device).header.fetch(Interval{0, kFailureBytes}.shift(XMP_RT_HEADER_FAILURE * kWordBytes));
    std::pair<Index, Record> found{integerAt(bytes.data(), kWordBytes), {}};
    std::memcpy(found.second.data(), &bytes[kWordBytes], sizeof found.second);
    if (!failure_ || found.first < failure_->first) failure_ = found;
  }
  return failure_.value();
}

}  // namespace xmp
