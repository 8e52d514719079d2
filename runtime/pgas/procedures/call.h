#pragma once

#include <cstdarg>

#include "pgas/gmove.h"

namespace xmp {

/// What the array procedures and global I/O work with.
struct Routines {
  Workers& workers;
  Collectives& collectives;
  Arrays& arrays;
  Moves& moves;
  /// For Scratch, by size. Fresh pages would cost more than most procedures do.
  std::multimap<Index, std::unique_ptr<Pages>> idlePages{};
};

/// One call of a collective routine that takes distributed arrays.
class RoutineCall {
 public:
  RoutineCall(const xmp_rt_site* where, const char* routine, const NodeSet& executing, Routines& shared);

  /// These end the job, with a message that names the routine, if the arguments do not suit it.
  [[noreturn]] void refuse(const std::string& complaint) const;
  /// A `rank` of 0 allows any.
  const Array& array(void* descriptor, size_t rank = 0) const;
  void requireAlike(const Array& first, const Array& second) const;
  void requireShape(const Array& array, const std::vector<Index>& shape) const;

  /// An array whose first dimension is cut into blocks, one for each executing node: equal ones, unless their
  /// `sizes` are given.
  ArrayLayout blocks(const std::vector<Index>& shape, const std::vector<Index>& sizes = {}) const;
  void move(const Operand& to, const Operand& from) const { shared_.moves.move(site, to, from, label_); }
  void acquire(Interval bytes, xmp_rt_use use) const { shared_.workers.memory.acquire(bytes, use); }
  CpuPool& cpus() const { return shared_.workers.cpusAlone(); }
  /// Cuts a section into parts that follow each other in C order, and that blocks() spreads well. Calls
  /// `visit` with the slices of each, and those blocks.
  void forEachSlab(const std::vector<Slice>& section,
                   const std::function<void(const std::vector<Slice>&, const ArrayLayout&)>& visit) const;

  const xmp_rt_site* const site;
  const NodeSet& nodes;

 private:
  friend class Scratch;
  const char* routine_;
  Routines& shared_;
  mutable const xmp_rt_label* label_ = nullptr;  ///< Of the first array, which the report charges.
};

std::vector<Index> shapeOf(const ArrayLayout& layout);
ArrayLayout withoutShadows(ArrayLayout layout);

/// A distributed array for one call's own use. Its memory is not zeroed, and serves later calls.
class Scratch : public Operand {
 public:
  /// The layout has no shadows.
  Scratch(const RoutineCall& call, const ArrayLayout& mapping, Index bytesOfElement);
  ~Scratch();
  Scratch(Scratch&&) = delete;

  /// This node's elements, in C order.
  Index count() const { return count_; }
  char* at(Index position) const { return pointerTo(address + (position * elementBytes)); }

 private:
  decltype(Routines::idlePages)& idle_;
  Index count_ = 1, capacity_ = 0;
  std::unique_ptr<Pages> pages_;
};

/// The array procedures of xmp.h. Each takes descriptors, and ends the job if they do not suit it.
void transpose(const RoutineCall& call, void* result, void* matrix);
void matmul(const RoutineCall& call, void* result, void* left, void* right);
void gatherOrScatter(const RoutineCall& call, bool gathers, void* result, void* given, va_list indices);
void packOrUnpack(const RoutineCall& call, bool packs, void* vectorDescriptor, void* arrayDescriptor,
                  void* maskDescriptor);
void sort(const RoutineCall& call, bool descends, void* result, void* given);

}  // namespace xmp
