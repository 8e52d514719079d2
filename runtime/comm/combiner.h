#pragma once

#include <mpi.h>

#include <functional>

#include "base/interval.h"

namespace xmp {

/// A type of record with a commutative operator, for MPI. MPI's own operators lack some of our pairs of type
/// and operator, and one that we define takes no argument of ours, so the datatype stands for both.
class Combiner {
 public:
  using Function = std::function<void(char* whole, const char* part, Index count)>;

  Combiner(Index recordBytes, Function function);
  ~Combiner();
  Combiner(Combiner&&) = delete;

  MPI_Datatype type() const { return type_; }
  static MPI_Op op();
  /// Calls `reduce(address, count)` for parts of `bytes` that MPI can count.
  void inTurns(char* records, Index bytes, const std::function<void(char*, int)>& reduce) const;

 private:
  Index recordBytes_;
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

}  // namespace xmp
