#pragma once

#include <sys/mman.h>

#include <array>
#include <cstdlib>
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
  explicit SlotLists(int depth) : bases_(depth - 1), inner_(depth - 1) {}

  /// Counters must come in lexicographic order, and may repeat.
  void add(const NotedUses& uses) {
    const Index* note = uses.numbers;
    const Index width = uses.width;
    const size_t inner = inner_;
    for (auto slot = uses.slots.begin(), end = uses.slots.end(); slot != end;) {
      const Index* first = note;
      if (first[0] != iteration_) startIteration(first[0], first + 1);
      for (size_t level = 1; level < inner; ++level)
        if (first[1 + level] != last_[level].counter) open(first + 1, level);
      // The uses that follow, one after another in the same row, are copied together.
      Index counter = first[1 + inner];
      const Index iteration = first[0];
      int* place = slots_.roomAt(last_[inner].base + counter, end - slot);
      do {
        *place++ = *slot++;
        ++counter;
        note += width;
      } while (slot != end && note[1 + inner] == counter && note[0] == iteration &&
               (inner < 2 || std::equal(first + 2, first + 1 + inner, note + 2)));
      slots_.endAt(place);
    }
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

  void startIteration(Index iteration, const Index* counters) {
    if (std::exchange(iteration_, iteration) < 0) last_[0].base = -counters[0];
    while (std::ssize(starts_) * kSampled <= iteration) starts_.push_back(slots_.size());
    open(counters, 0);
  }

  /// Starts the rows that follow the counter at `level`.
  void open(const Index* counters, size_t level) {
    for (; level < bases_.size(); ++level) {
      last_[level].counter = counters[level];
      const Index end = level + 1 < bases_.size() ? bases_[level + 1].size() : slots_.size();
      last_[level + 1].base = end - counters[level + 1];
      Index* place = bases_[level].roomAt(last_[level].base + counters[level], 1);
      *place = last_[level + 1].base;
      bases_[level].endAt(place + 1);
    }
  }

  std::vector<NumberList<Index>> bases_;
  NumberList<int> slots_;
  size_t inner_;  ///< The last counter's number.
  std::array<Row, XMP_RT_MOST_COUNTERS> last_{};
  std::vector<Index> starts_;  ///< How many slots there were as some of the iterations started.
  Index iteration_ = -1;
};

}  // namespace xmp
