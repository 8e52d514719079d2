#include "pgas/indirect/transfer.h"

#include <cstring>

#include "base/report/trace.h"
#include "layout/indirect/merge.h"
#include "memory/records/copies.h"

namespace xmp::indirect {
namespace {

using Declared = Description::Channel;

bool isFetchedEachTime(const Declared& channel) {
  return channel.isFetched() && channel.kind != XMP_RT_GHOST_INDICES;
}

bool isOverwritten(const Declared& channel) { return channel.kind == XMP_RT_GHOST_OVERWRITE; }

void fillWithIdentities(std::span<char> bytes, const Declared& channel) {
  clear(
      reductionOf(bytes.data(), std::ssize(bytes) / sizeOf(channel.type), channel.type, channel.op.value()));
}

}  // namespace

void Transfer::acquire(Interval bytes, xmp_rt_use use) const {
  if (memory_ != nullptr && !bytes.empty()) memory_->residency.acquire(bytes, use);
}

Interval Transfer::ghostBytesOf(int array) const {
  const Plan::Part& part = plan_.parts[array];
  return part.bytesOf(part.ghosts()).shift(slots_[array].begin);
}

void Transfer::place() {
  slots_.clear();
  for (int number = 0; number < std::ssize(loop_.arrays); ++number) {
    const Array& array = *loop_.arrays[number].array;
    Plan::Part& part = plan_.parts[number];
    // A search that fails leads to slot 0.
    const Index bytes = std::max<Index>(part.slots, 1) * part.recordBytes;
    // Of two names for one array, one that is written gets the room.
    bool isShared = false;
    for (int other = 0; other < std::ssize(loop_.arrays); ++other) {
      if (other == number || homeOf(other) != homeOf(number) || plan_.parts[other].ghosts().empty()) continue;
      if (loop_.isWritten(number) && loop_.isWritten(other) && !part.ghosts().empty())
        fail(loop_.site, "this loop writes elements of '{}' on other nodes under two names",
             array.label->name);
      isShared |= loop_.isWritten(other) || (other < number && !loop_.isWritten(number));
    }
    if (bytes <= array.bytes + (isShared ? 0 : array.ghostRoom)) {
      slots_.push_back(addressesOf(array.data, bytes));
      continue;
    }
    if (part.copyBytes < bytes) {
      if (part.copy && memory_ != nullptr)
        memory_->residency.release(addressesOf(part.copy->data(), part.copyBytes));
      part.copy = std::make_unique<Pages>(loop_.site, part.copyBytes = bytes);
    }
    slots_.push_back(addressesOf(part.copy->data(), bytes));
    acquire(array.addresses(), XMP_RT_READ);
    acquire(slots_.back(), XMP_RT_OVERWRITE);
    const std::span<const char> own(pointerTo(homeOf(number)), array.bytes);
    std::ranges::copy(own, part.copy->data());
    if (loop_.isWritten(number)) originals_[number].assign(own.begin(), own.end());
  }
}

void Transfer::forEachChannel(const Chosen& chosen, const std::function<void(size_t, Plan::Part&)>& visit) {
  for (size_t number = 0; number < loop_.channels.size(); ++number)
    if (chosen(loop_.channels[number])) visit(number, plan_.parts[loop_.channels[number].array]);
}

void Transfer::readServed(const Chosen& chosen) {
  if (memory_ == nullptr) return;
  RecordCopies copies(memory_->residency);
  forEachChannel(chosen, [&](size_t number, const Plan::Part& /*part*/) {
    Plan::Channel& channel = plan_.channels[number];
    channel.values.resize(channel.served->packedBytes());
    if (!channel.values.empty())
      copies.read(*channel.served, homeOf(loop_.channels[number].array), channel.values.data());
  });
}

void Transfer::post(const Chosen& chosen, bool isFromOwners) {
  if (Trace::get().isOn()) started_ = now();
  outgoing_.clear();
  if (isFromOwners) readServed(chosen);
  std::map<int, Index> awaited;
  forEachChannel(chosen, [&](size_t number, const Plan::Part& part) {
    Plan::Channel& channel = plan_.channels[number];
    const Declared& declared = loop_.channels[number];
    if (!isFromOwners) acquire(ghostBytesOf(declared.array), XMP_RT_READ);
    const char* const records =
        isFromOwners ? channel.values.data() : pointerTo(slots_[declared.array].begin);
    for (const auto& [peer, slots] : isFromOwners ? channel.ghosts : channel.positions)
      awaited[peer] += std::ssize(slots) * part.recordBytes;
    for (const auto& [peer, slots] : isFromOwners ? channel.positions : channel.ghosts) {
      const Index bytes = std::ssize(slots) * part.recordBytes;
      std::vector<char>& message = outgoing_[peer];
      message.resize(message.size() + bytes);
      char* const packed = std::to_address(message.end() - bytes);
      forEachRecord(slots, part.recordBytes, [&](Index record, Index place, Index size) {
        std::memcpy(packed + place, records + record, size);
      });
      if (peer != world::rank()) memory_->traffic[loop_.arrays[declared.array].array->label].mpi += bytes;
    }
  });
  incoming_.clear();
  for (const auto& [peer, bytes] : awaited) {
    incoming_[peer].resize(bytes);
    if (peer != world::rank()) requests_.receive(peer, incoming_[peer]);
  }
  for (const auto& [peer, message] : outgoing_)
    peer != world::rank() ? requests_.send(peer, message) : void(incoming_[peer] = message);
}

void Transfer::collect(const Chosen& chosen, bool isFromOwners,
                       const std::function<void(size_t, int, std::span<const char>)>& take) {
  if (incoming_.empty() && outgoing_.empty()) return;
  requests_.wait();
  std::map<int, Index> taken;
  Index all = 0;
  forEachChannel(chosen, [&](size_t number, const Plan::Part& part) {
    for (const auto& [peer, slots] :
         isFromOwners ? plan_.channels[number].ghosts : plan_.channels[number].positions) {
      const Index bytes = std::ssize(slots) * part.recordBytes;
      take(number, peer,
           std::span(incoming_[peer]).subspan(std::exchange(taken[peer], taken[peer] + bytes), bytes));
      all += bytes;
    }
  });
  if (Trace::get().isOn())
    Trace::get().add({Trace::kHaloTrack, isFromOwners ? "gather" : "scatter", loop_.site->file,
                      loop_.site->line, "bytes", all, started_, now()});
}

void Transfer::fillGhosts(size_t channel, int owner, std::span<const char> values) {
  const int array = loop_.channels[channel].array;
  char* const records = pointerTo(slots_[array].begin);
  forEachRecord(
      plan_.channels[channel].ghosts.at(owner), plan_.parts[array].recordBytes,
      [&](Index record, Index place, Index size) { std::memcpy(records + record, &values[place], size); });
}

void Transfer::prepareGhosts() {
  for (int array = 0; array < std::ssize(slots_); ++array) acquire(ghostBytesOf(array), XMP_RT_OVERWRITE);
  forEachChannel(std::not_fn(isFetchedEachTime), [&](size_t number, const Plan::Part& part) {
    const Declared& declared = loop_.channels[number];
    const Plan::Channel& channel = plan_.channels[number];
    for (const auto& [owner, values] : channel.received) fillGhosts(number, owner, values);
    if (declared.kind != XMP_RT_GHOST_UPDATE) return;
    std::vector<char> identity(part.recordBytes);
    fillWithIdentities(identity, declared);
    char* const records = pointerTo(slots_[declared.array].begin);
    for (const auto& [owner, slots] : channel.ghosts)
      forEachRecord(slots, part.recordBytes, [&](Index record, Index /*place*/, Index size) {
        std::memcpy(records + record, identity.data(), size);
      });
  });
}

void Transfer::fetchIndices() {
  const auto isNew = [&](const Declared& each) {
    return each.kind == XMP_RT_GHOST_INDICES && each.level + 1 == plan_.level;
  };
  if (std::ranges::none_of(loop_.channels, isNew)) return;
  place();
  post(isNew, true);
  collect(isNew, true, [&](size_t channel, int owner, std::span<const char> values) {
    plan_.channels[channel].received[owner].assign(values.begin(), values.end());
  });
  prepareGhosts();
  for (const Declared& each : loop_.channels)
    if (each.kind == XMP_RT_GHOST_INDICES) acquire(slots_[each.array], XMP_RT_READ);
}

void Transfer::startFetching() {
  place();
  readServed(isOverwritten);
  post(isFetchedEachTime, true);
  prepareGhosts();
  isFetching_ = !incoming_.empty() || !outgoing_.empty();
}

void Transfer::serve() {
  readServed(isOverwritten);
  post(isFetchedEachTime, true);
  collect(isFetchedEachTime, true, [](size_t, int, std::span<const char>) {});
}

bool Transfer::isFetching(Interval bytes) const {
  return isFetching_ && (bytes == kAnywhere || std::ranges::any_of(loop_.channels, [&](const Declared& each) {
                           return isFetchedEachTime(each) && ghostBytesOf(each.array).overlaps(bytes);
                         }));
}

void Transfer::finishFetching() {
  if (!std::exchange(isFetching_, false)) return;
  collect(isFetchedEachTime, true, [&](size_t channel, int owner, std::span<const char> values) {
    // A device may have been given them meanwhile.
    acquire(ghostBytesOf(loop_.channels[channel].array), XMP_RT_WRITE);
    fillGhosts(channel, owner, values);
  });
}

void Transfer::fold(size_t channel, int peer, std::span<const char> values, std::span<char> into) {
  const Declared& declared = loop_.channels[channel];
  const Index bytes = plan_.parts[declared.array].recordBytes;
  const RecordMerge merge{bytes, declared.type, declared.op, declared.kind == XMP_RT_GHOST_ASSIGN};
  forEachRecord(
      plan_.channels[channel].positions.at(peer), bytes, [&](Index record, Index offset, Index size) {
        char* const own = &into[record];
        if (declared.kind == XMP_RT_GHOST_UPDATE) {
          combineChanged(reductionOf(own, size / sizeOf(declared.type), declared.type, declared.op.value()),
                         &values[offset]);
        } else if (char* const before = &plan_.channels[channel].values[record];
                   isOverwritten(declared) ? !overwriteRecord({own, own + size}, before, &values[offset])
                                           : !merge.apply(own, before, &values[offset])) {
          const xmp_rt_site site{loop_.site->file,
                                 std::ranges::find(loop_.uses, channel, &Description::Use::channel)->line};
          fail(&site,
               "rank {} and another have both written one of rank {}'s elements of '{}', so this loop's "
               "iterations are not independent; only updates such as 'x += e', whose result is not used, may "
               "meet",
               peer, world::rank(), loop_.arrays[declared.array].array->label->name);
        }
      });
}

void Transfer::giveBack() {
  finishFetching();
  const Chosen isReturned = &Declared::isReturned;
  post(isReturned, false);
  for (const auto& [array, original] : originals_) {
    const Interval home = loop_.arrays[array].array->addresses();
    acquire(slots_[array], XMP_RT_READ);
    acquire(home, XMP_RT_WRITE);
    takeChanges(original.data(), pointerTo(slots_[array].begin), home);
  }
  if (memory_ == nullptr) return;
  // What all the neighbours have done to a record reaches its memory together.
  std::map<size_t, std::vector<char>> arrived;  // By channel.
  collect(isReturned, false, [&](size_t number, int peer, std::span<const char> values) {
    const Declared& declared = loop_.channels[number];
    const Plan::Channel& channel = plan_.channels[number];
    const Index home = homeOf(declared.array);
    const auto [entry, isFirst] = arrived.try_emplace(number, channel.served->packedBytes());
    std::vector<char>& all = entry->second;
    const bool isUpdate = declared.kind == XMP_RT_GHOST_UPDATE;
    if (isFirst && isUpdate) fillWithIdentities(all, declared);
    if (isFirst && !isUpdate) RecordCopies(memory_->residency).read(*channel.served, home, all.data());
    fold(number, peer, values, all);
    if (peer != channel.positions.rbegin()->first) return;
    RecordCopies(memory_->residency)
        .write({home, channel.served->recordBytes(), [&](Interval) { return channel.served; }},
               channel.served->hull().shift(home),
               RecordPlace::onHost(addressesOf(all.data(), 0).begin, true),
               isUpdate ? std::optional(Folding{declared.type, declared.op.value()}) : std::nullopt);
  });
}

}  // namespace xmp::indirect
