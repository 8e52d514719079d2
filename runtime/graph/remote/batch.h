// Orders for several lenders travel together, down a tree, and the outcomes of their kernels come back up it.
// So the program's rank sends one message for a launch and gets one, however many lenders take part.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>

#include "graph/remote/wire.h"
#include "graph/task.h"

namespace xmp {

struct Batch {
  /// One lender's.
  struct Part {
    int rank = 0;
    long gap = 0;  ///< From the number of the last batch that had a part for it.
    int kernels = 0;
    std::string orders;
    XMP_ON_WIRE(rank, gap, kernels, orders)
  };
  /// All of its kernels are of one launch.
  struct Body {
    std::vector<ResultField> fields;
    std::vector<Part> parts;
    XMP_ON_WIRE(fields, parts)
  };
  long number = 0;
  std::vector<std::vector<std::string>> values;  ///< The kernels' arguments.
  Body body;

  int kernels() const;
  /// What the lender of the first part passes on: each half of the others' parts.
  std::vector<Batch> branches() const;
};

/// A batch on its way to the lender of its first part.
struct PackedBatch {
  long number = 0;
  std::vector<std::vector<std::string>> values;
  int slot = -1;     ///< Where both ends keep the body, unless it is negative.
  std::string body;  ///< Empty if they have it there.
  XMP_ON_WIRE(number, values, slot, body)
};

/// The bodies that have passed from one rank to another, as either end keeps them. A time step repeats those
/// of an earlier one. Batches must be unpacked in the order of their packing.
class BatchCache {
 public:
  PackedBatch pack(const Batch& batch);
  Batch unpack(PackedBatch packed);

 private:
  std::map<int, std::string> bodies_;
};

/// Of the kernels of a batch, or of a branch.
struct Outcome {
  /// In seconds. Clocks differ from host to host, so there are only differences.
  struct Kernel {
    float age = 0;  ///< Since it ended.
    float seconds = 0;
    float waited = 0;  ///< For its data, or for anything else, once its device was free.
    XMP_ON_WIRE(age, seconds, waited)
  };
  long batch = 0;
  std::vector<Kernel> kernels;  ///< In the order of the parts.
  std::string record;           ///< Their results, folded.
  XMP_ON_WIRE(batch, kernels, record)
};

/// On a lender: folds the outcomes of its own kernels with those of its branches. Not thread-safe.
class OutcomeFolder {
 public:
  struct Reply {
    int rank = 0;
    Outcome outcome;
  };

  /// `rank` has sent the batch.
  void expect(const Batch& batch, int rank);
  /// Each gives the reply once nothing is missing. The kernels of the lender's own part count from 0.
  std::optional<Reply> addOwn(int kernel, Outcome outcome, double now);
  std::optional<Reply> addBranch(int rank, Outcome outcome, double now);

 private:
  struct Source {
    int rank = -1;  ///< -1 for a kernel of its own.
    std::optional<Outcome> outcome{};
    double arrival = 0;
  };
  struct Open {
    int sender = 0;
    std::vector<ResultField> fields;
    std::vector<Source> sources;
  };

  std::map<long, Open> open_;
};

/// The size of a record, and what folding one into another does.
Index recordBytes(std::span<const ResultField> fields);
void clearRecord(std::span<const ResultField> fields, char* record);
void foldRecord(std::span<const ResultField> fields, char* record, const char* other);

}  // namespace xmp
