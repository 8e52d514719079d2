#pragma once

#include <sys/mman.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <new>
#include <span>
#include <utility>

#include "abi.h"
#include "layout/indirect/notes.h"

namespace xmp {

/// A growing array of numbers, which leaves new ones unset and grows without copying where the allocator can.
template <class Number>
class NumberList {
 public:
  NumberList() { reserve(kLeastRoom); }
  NumberList(NumberList&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(other.size_), room_(other.room_) {}
  NumberList& operator=(NumberList&&) = delete;
  ~NumberList() { std::free(data_); }

  Index size() const { return size_; }
  /// With one more, so that it is never empty.
  Interval addresses() const { return addressesOf(data_, (size_ + 1) * static_cast<Index>(sizeof(Number))); }
  Number operator[](Index position) const { return data_[position]; }
  /// Room from a position that is not before the last. Those that it skips get 0.
  Number* roomAt(Index position, Index count) {
    if (position + count >= room_) reserve(2 * (position + count));
    if (size_ < position) std::fill(data_ + size_, data_ + position, 0);
    return data_ + position;
  }
  /// The list now ends there.
  void endAt(const Number* end) { size_ = end - data_; }

 private:
  static constexpr Index kLeastRoom = 64, kPage = 4096, kLeastHugeBytes = 4 << 20;

  [[gnu::noinline]] void reserve(Index room) {
    void* moved = std::realloc(data_, room * sizeof(Number));
    if (moved == nullptr) throw std::bad_alloc();
    data_ = static_cast<Number*>(moved);
    room_ = room;
    // Faults on small pages would take as long as filling them.
    const Interval bytes = addressesOf(moved, room * static_cast<Index>(sizeof(Number)));
    if (bytes.size() >= kLeastHugeBytes)
      madvise(pointerTo(bytes.begin & -kPage), bytes.end - (bytes.begin & -kPage), MADV_HUGEPAGE);
  }

  Number* data_ = nullptr;
  Index size_ = 0, room_ = 0;
};

/// The slots of one use, by the counters of the loops around it, as xmp_rt_indirect_list gives them. It is
/// the use's index array, renumbered, and packed as the rows of a sparse matrix are.
class SlotLists {
 public:
  explicit SlotLists(int depth) : bases_(depth - 1) {}

  /// Counters must come in lexicographic order, and may repeat.
  void add(const NotedUses& uses) {
    uses.forEachRun([&](const NotedUses::Run& run) {
      const size_t inner = bases_.size();
      const Index count = std::ssize(run.slots);
      size_t level = 0;
      if (std::exchange(isEmpty_, false)) {
        last_[0].base = -(inner > 0 ? run.outerCounters[0] : run.lastCounter);
      } else {
        while (level < inner && run.outerCounters[level] == last_[level].counter) ++level;
      }
      sampleUpTo(run.iteration, slots_.size());
      for (; level < inner; ++level)
        open(level, run.outerCounters[level],
             level + 1 < inner ? run.outerCounters[level + 1] : run.lastCounter);
      const Index position = last_[inner].base + run.lastCounter;
      while (inner == 0 && std::ssize(starts_) * kSampled < run.iteration + count)
        starts_.push_back(position + (std::ssize(starts_) * kSampled) - run.iteration);
      int* const place = slots_.roomAt(position, count);
      std::memcpy(place, run.slots.data(), run.slots.size_bytes());
      slots_.endAt(place + count);
    });
  }

  /// Covers the bytes of the last list that some iterations use.
  Interval slotsOf(Interval iterations) const {
    const auto start = [&](Index sample) {
      return sample < std::ssize(starts_) ? starts_[sample] : slots_.size();
    };
    const Interval positions{start(iterations.begin / kSampled), start(ceilDiv(iterations.end, kSampled))};
    return addressesOf(pointerTo(slots_.addresses().begin + (positions.begin * kSlotBytes)),
                       (positions.size() + 1) * kSlotBytes);
  }

  Index origin() const { return -last_.front().base; }
  /// The list that follows a counter.
  Interval addressesOfList(size_t counter) const {
    return counter < bases_.size() ? bases_[counter].addresses() : slots_.addresses();
  }
  /// As the loop finds it.
  int at(std::span<const Index> counters) const {
    Index position = counters[0] - origin();
    for (size_t level = 0; level < bases_.size(); ++level)
      position = bases_[level][position] + counters[level + 1];
    return slots_[position];
  }

 private:
  static constexpr Index kSampled = 16, kSlotBytes = sizeof(int);
  struct Row {
    Index counter = 0;
    Index base = 0;  ///< The position that a counter of 0 would have.
  };

  void sampleUpTo(Index iteration, Index position) {
    while (std::ssize(starts_) * kSampled <= iteration) starts_.push_back(position);
  }

  /// Starts the row that follows the counter at `level`, with the next counter's first value.
  void open(size_t level, Index counter, Index first) {
    last_[level].counter = counter;
    last_[level + 1].base = (level + 1 < bases_.size() ? bases_[level + 1].size() : slots_.size()) - first;
    Index* place = bases_[level].roomAt(last_[level].base + counter, 1);
    *place = last_[level + 1].base;
    bases_[level].endAt(place + 1);
  }

  std::vector<NumberList<Index>> bases_;
  NumberList<int> slots_;
  std::array<Row, XMP_RT_MOST_COUNTERS> last_{};
  std::vector<Index> starts_;  ///< How many slots there were as some of the iterations started.
  bool isEmpty_ = true;
};

}  // namespace xmp
