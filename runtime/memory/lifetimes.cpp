#include "memory/lifetimes.h"

#include "base/threads.h"
#include "memory/blocks/blocks.h"

namespace xmp {
namespace {

/// The compiler acquires no scalars for the host, which are this large at most.
constexpr Index kScalarBytes = 32;

Interval objectAround(Index address, const Lifetimes& lifetimes) {
  if (lifetimes.isOnStack({address, address + 1})) return lifetimes.localAround(address);
  const Interval block = blocks::allocatedAround(address);
  return block.empty() ? blocks::staticAround(address) : block;
}

}  // namespace

Lifetimes::Lifetimes() : stack_(ownStack()) {}

Interval Lifetimes::endReplicating() {
  const Interval bytes = regions_.back().bytes;
  regions_.pop_back();
  return bytes;
}

void Lifetimes::allocate(Replica replica) {
  if (std::ranges::count(allocated_, replica) == 0) allocated_.push_back(replica);
}

void Lifetimes::forget(Interval bytes) {
  std::erase_if(allocated_, [&](const Replica& each) { return each.bytes.overlaps(bytes); });
  for (Replica& region : regions_)
    if (region.bytes.overlaps(bytes)) region = {};
}

std::vector<Interval> Lifetimes::replicated() const {
  std::vector<Interval> all;
  for (const auto* replicas : {&regions_, &allocated_})
    for (const Replica& each : *replicas) all.push_back(each.bytes);
  return all;
}

Interval Lifetimes::replicatedThrough(Index pointer) const {
  Interval through = replicatedAround(pointer);
  for (const auto* replicas : {&regions_, &allocated_})
    for (const auto& [bytes, origin] : *replicas)
      if (origin == pointer && origin != 0) through = through.hull(bytes);
  return through;
}

Interval Lifetimes::replicatedAround(Index address) const {
  Interval around;
  for (const Interval bytes : replicated())
    if (bytes.contains(address)) around = around.hull(bytes);
  return around;
}

Interval Lifetimes::bytesOf(const xmp_rt_memory& item) const {
  const Interval bytes = addressesOf(item.data, item.bytes);
  return item.bytes >= 0 ? bytes : replicatedThrough(bytes.begin);
}

int Lifetimes::beginLocal(const xmp_rt_memory& local) {
  locals_.push_back(local);
  return static_cast<int>(locals_.size()) - 1;
}

Interval Lifetimes::endLocal(int depth) {
  const Interval bytes = addressesOf(locals_[depth].data, locals_[depth].bytes);
  locals_.resize(depth);
  return bytes;
}

void Lifetimes::distrustBelow(Index address) {
  for (xmp_rt_memory& local : locals_)
    if (addressesOf(local.data, 0).begin < address) local.label = nullptr;
}

const xmp_rt_memory* Lifetimes::localAt(Index address) const {
  const auto found = std::ranges::find_if(locals_, [&](const xmp_rt_memory& local) {
    return local.label != nullptr && addressesOf(local.data, local.bytes).contains(address);
  });
  return found == locals_.end() ? nullptr : &*found;
}

Interval Lifetimes::localAround(Index address) const {
  const xmp_rt_memory* local = localAt(address);
  return local != nullptr ? addressesOf(local->data, local->bytes) : Interval();
}

const xmp_rt_label* Lifetimes::labelOfLocal(Index address) const {
  const xmp_rt_memory* local = localAt(address);
  return local != nullptr ? local->label : nullptr;
}

bool Lifetimes::mayStayOnDevices(Interval bytes, bool isWhole) const {
  if (isOnStack(bytes) && labelOfLocal(bytes.begin) != nullptr) return true;
  if (!isWhole && bytes.size() <= kScalarBytes) return false;
  return !isOnStack(bytes) || bytes.begin >= outerStack || replicatedAround(bytes.begin).contains(bytes);
}

Interval extentOf(Index pointer, const Lifetimes& lifetimes) {
  const Interval hinted = lifetimes.replicatedThrough(pointer);
  const Interval object = objectAround(hinted.empty() ? pointer : hinted.begin, lifetimes);
  if (!hinted.empty()) return object.empty() ? hinted : object;
  // Any other pointer may stand outside the object that its subscripts lead to.
  return pointer == object.begin && objectAround(pointer - 1, lifetimes).empty() ? object : Interval();
}

Reach reachOf(Index pointer, Interval used, const Lifetimes& lifetimes, const Protection& protection) {
  const Interval object = objectAround(pointer, lifetimes);
  // A pointer may also stand just past its object, where another starts.
  const bool isAmbiguous =
      used.begin < object.begin && pointer == object.begin && !objectAround(pointer - 1, lifetimes).empty();
  // Or outside it, and so perhaps in another, so that subscripts need not count from 0. So an object bounds
  // subscripts that leave it only if the pointer is its start, and most of them lie in it.
  const Index shared = object.intersect(used).size();
  // Nor may they end by sweeping another object, which the pointer may be meant for.
  const Interval last = objectAround(used.end - 1, lifetimes);
  const Index swept = last != object ? last.intersect(used).size() : 0;
  const bool hasRival = 2 * swept > last.size() && 8 * swept > std::min(shared, kPageBytes * 8);
  const bool isOwn = pointer == object.begin && !isAmbiguous && !hasRival && 2 * shared > used.size();
  if (object.overlaps(used) && (isOwn || object.contains(used))) return {object, true};
  if (objectAround(used.begin, lifetimes).contains(used)) return {used, true};
  if (lifetimes.replicatedAround(used.begin).contains(used)) return {used, true};
  for (const Index address : {pointer, used.begin, used.end - 1})
    if (const Interval pages = protection.readableAround(address); pages.overlaps(used)) return {pages};
  return {};
}

}  // namespace xmp
