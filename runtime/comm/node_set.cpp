#include "comm/node_set.h"

#include <array>
#include <map>
#include <numeric>

#include "comm/world.h"
#include "core/reduction.h"
#include "report/trace.h"

namespace xmp {
namespace {

/// An MPI operator takes no argument of ours. MPI's own lack some of our pairs of type and operator.
xmp_rt_reduction underWay;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature.
void combineUnderWay(void* part, void* whole, int* count, MPI_Datatype* /*type*/) {
  combine({whole, *count, underWay.type, underWay.op, 0, nullptr}, part);
}

MPI_Op combiner() {
  static MPI_Op op = MPI_OP_NULL;
  if (op == MPI_OP_NULL) MPI_Op_create(combineUnderWay, /*commute=*/1, &op);
  return op;
}

MPI_Datatype elementOf(const xmp_rt_reduction& reduction) {
  static std::array<MPI_Datatype, XMP_RT_TYPES> types{};
  MPI_Datatype& type = types[reduction.type];
  if (type == MPI_Datatype()) {
    MPI_Type_contiguous(static_cast<int>(elementBytes(reduction)), MPI_BYTE, &type);
    MPI_Type_commit(&type);
  }
  return type;
}

}  // namespace

const NodeSet& NodeSet::of(const std::vector<int>& ranks) {
  static auto& sets = *new std::map<std::vector<int>, NodeSet>;
  const auto found = sets.find(ranks);
  return (found != sets.end() ? found : sets.emplace(ranks, NodeSet(ranks)).first)->second;
}

const NodeSet& NodeSet::everyone() {
  static const NodeSet* const kEveryone = [] {
    std::vector<int> ranks(world::size());
    std::iota(ranks.begin(), ranks.end(), 0);
    return &of(ranks);
  }();
  return *kEveryone;
}

int NodeSet::positionOf(int rank) const {
  const auto found = std::ranges::lower_bound(ranks_, rank);
  return found != ranks_.end() && *found == rank ? static_cast<int>(found - ranks_.begin()) : -1;
}

MPI_Comm NodeSet::communicator() const {
  if (communicator_ != MPI_COMM_NULL) return communicator_;
  if (this == &everyone()) {
    MPI_Comm_dup(MPI_COMM_WORLD, &communicator_);
    return communicator_;
  }
  constexpr int kTag = 32767;  // Apart from a Postbox's tag.
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group members = MPI_GROUP_NULL;
  MPI_Comm_group(everyone().communicator_, &all);
  MPI_Group_incl(all, size(), ranks_.data(), &members);
  MPI_Comm_create_group(everyone().communicator_, members, kTag, &communicator_);
  MPI_Group_free(&members);
  MPI_Group_free(&all);
  return communicator_;
}

void NodeSet::barrier() const {
  if (size() == 1) return;
  const MpiSpan span("MPI_Barrier");
  MPI_Barrier(communicator());
}

void NodeSet::broadcast(void* data, Index bytes, int fromRank) const {
  if (size() == 1) return;
  const MpiSpan span("MPI_Bcast", bytes);
  for (Index done = 0; done < bytes; done += kMostMessageBytes)
    MPI_Bcast(static_cast<char*>(data) + done, static_cast<int>(std::min(kMostMessageBytes, bytes - done)),
              MPI_BYTE, positionOf(fromRank), communicator());
}

void NodeSet::reduce(const xmp_rt_reduction& reduction) const {
  if (size() == 1) return;
  underWay = reduction;
  const Index element = elementBytes(reduction);
  const Index bytes = bytesOf(reduction);
  const MpiSpan span("MPI_Allreduce", bytes);
  for (Index done = 0; done < bytes; done += kMostMessageBytes)
    MPI_Allreduce(MPI_IN_PLACE, static_cast<char*>(reduction.data) + done,
                  static_cast<int>(std::min(kMostMessageBytes, bytes - done) / element), elementOf(reduction),
                  combiner(), communicator());
}

}  // namespace xmp
