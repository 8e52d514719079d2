#pragma once

#include "core/exit_gate.h"
#include "procedures/scratch.h"

namespace xmp {

/// One call of a collective routine that takes distributed arrays.
class Collective {
 public:
  Collective(const xmp_rt_site* where, const char* routine);

  /// These end the job, with a message that names the routine, if the arguments do not suit it.
  [[noreturn]] void refuse(const std::string& complaint) const;
  /// A `rank` of 0 allows any.
  const Array& array(void* descriptor, size_t rank = 0) const;
  void requireAlike(const Array& first, const Array& second) const;
  void requireShape(const Array& array, const std::vector<Index>& shape) const;

  /// An array whose first dimension is cut into blocks, one for each executing node: equal ones, unless their
  /// `sizes` are given.
  ArrayLayout blocks(const std::vector<Index>& shape, const std::vector<Index>& sizes = {}) const;
  void move(const Operand& to, const Operand& from) const { moveAmongNodes(site, to, from, label_); }
  /// Cuts a section into parts that follow each other in C order, and that blocks() spreads well. Calls
  /// `visit` with the slices of each, and those blocks.
  void forEachSlab(const std::vector<Slice>& section,
                   const std::function<void(const std::vector<Slice>&, const ArrayLayout&)>& visit) const;

  const xmp_rt_site* const site;
  const NodeSet& nodes;

 private:
  const char* routine_;
  std::lock_guard<ExitGate> working_;
  mutable const xmp_rt_label* label_ = nullptr;  ///< Of the first array, which the report charges.
};

/// The site of a call that the compiler has placed, or null.
const xmp_rt_site* siteOfCall(const char* file, int line);

}  // namespace xmp
