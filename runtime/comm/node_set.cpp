#include "comm/node_set.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

#include "base/reduction.h"
#include "base/report/trace.h"
#include "comm/combiner.h"
#include "comm/departures.h"

namespace xmp {
namespace {

/// Beyond these, MPI's algorithms gain more than a barrier costs.
constexpr Index kMostTreeBytes = 1 << 16;
constexpr Index kMostDoublingBytes = 1 << 14;

const Combiner& combinerOf(xmp_rt_type type, xmp_rt_operator op) {
  static auto& known = *new std::map<std::pair<xmp_rt_type, xmp_rt_operator>, Combiner>;
  const auto fold = [=](char* whole, const char* part, Index count) {
    combine(reductionOf(whole, count, type, op), part);
  };
  return known.try_emplace({type, op}, sizeOf(type), fold).first->second;
}

}  // namespace

NodeSet::NodeSet(std::vector<int> ranks) : ranks_(std::move(ranks)) {
  for (int position = 0; position < size(); ++position) positions_[ranks_[position]] = position;
}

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
  const auto found = positions_.find(rank);
  return found != positions_.end() ? found->second : -1;
}

MPI_Comm NodeSet::communicator() const {
  if (communicator_ != MPI_COMM_NULL) return communicator_;
  if (this == &everyone()) {
    MPI_Comm_dup(world::communicator(), &communicator_);
    return communicator_;
  }
  awaitAll();
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group members = MPI_GROUP_NULL;
  MPI_Comm_group(everyone().communicator_, &all);
  MPI_Group_incl(all, size(), ranks_.data(), &members);
  MPI_Comm_create_group(everyone().communicator_, members, kGroupTag, &communicator_);
  MPI_Group_free(&members);
  MPI_Group_free(&all);
  return communicator_;
}

void NodeSet::exchange(int to, std::span<const char> sent, int from, std::span<char> received) const {
  departures::exchange(to < 0 ? -1 : ranks_[to], sent, from < 0 ? -1 : ranks_[from], received);
}

void NodeSet::awaitAll() const {
  const int own = positionOf(world::rank());
  for (int distance = 1; distance < size(); distance *= 2)
    exchange((own + distance) % size(), {}, (own + size() - distance) % size(), {});
}

void NodeSet::barrier() const {
  if (size() == 1) return;
  const MpiSpan span("MPI_Barrier");
  awaitAll();
}

void NodeSet::broadcast(void* data, Index bytes, int fromRank) const {
  if (size() == 1) return;
  const MpiSpan span("MPI_Bcast", bytes);
  if (bytes <= kMostTreeBytes) {
    // A binomial tree, whose root is numbered 0.
    const std::span all(static_cast<char*>(data), bytes);
    const int root = positionOf(fromRank);
    const int own = (positionOf(world::rank()) + size() - root) % size();
    const int lowestBit = own != 0 ? own & -own : static_cast<int>(std::bit_ceil(ranks_.size()));
    if (own != 0) exchange(-1, {}, (own - lowestBit + root) % size(), all);
    for (int distance = lowestBit / 2; distance > 0; distance /= 2)
      if (own + distance < size()) exchange((own + distance + root) % size(), all, -1, {});
    return;
  }
  awaitAll();
  for (Index done = 0; done < bytes; done += kMostMessageBytes)
    MPI_Bcast(static_cast<char*>(data) + done, static_cast<int>(std::min(kMostMessageBytes, bytes - done)),
              MPI_BYTE, positionOf(fromRank), communicator());
}

std::vector<Index> NodeSet::gather(Index number) const {
  std::vector<Index> numbers(size(), number);
  if (size() == 1) return numbers;
  const MpiSpan span("MPI_Allgather", size() * sizeof(Index));
  awaitAll();
  MPI_Allgather(&number, 1, MPI_LONG, numbers.data(), 1, MPI_LONG, communicator());
  return numbers;
}

void NodeSet::transpose(std::vector<Index>& numbers) const {
  if (size() == 1) return;
  const MpiSpan span("MPI_Alltoall", size() * sizeof(Index));
  awaitAll();
  MPI_Alltoall(MPI_IN_PLACE, 1, MPI_LONG, numbers.data(), 1, MPI_LONG, communicator());
}

void NodeSet::reduce(const xmp_rt_reduction& reduction) const {
  if (size() == 1) return;
  if (bytesOf(reduction) <= kMostDoublingBytes)
    return reduce(std::span(static_cast<char*>(reduction.data), bytesOf(reduction)),
                  [&](char* whole, const char* part) {
                    combine(reductionOf(whole, reduction.count, reduction.type, reduction.op), part);
                  });
  const Combiner& combiner = combinerOf(reduction.type, reduction.op);
  const MpiSpan span("MPI_Allreduce", bytesOf(reduction));
  awaitAll();
  combiner.inTurns(static_cast<char*>(reduction.data), bytesOf(reduction), [&](char* part, int count) {
    MPI_Allreduce(MPI_IN_PLACE, part, count, combiner.type(), Combiner::op(), communicator());
  });
}

/// By recursive doubling. The nodes past a power of two each have an earlier one take part for them.
void NodeSet::reduce(std::span<char> bytes, const Fold& fold) const {
  if (size() == 1) return;
  const MpiSpan span("MPI_Allreduce", std::ssize(bytes));
  const int own = positionOf(world::rank());
  const auto doubling = static_cast<int>(std::bit_floor(ranks_.size()));
  if (own >= doubling) {
    exchange(own - doubling, bytes, -1, {});
    return exchange(-1, {}, own - doubling, bytes);
  }
  std::vector<char>& other = received_;
  other.resize(bytes.size());
  const int guest = own + doubling < size() ? own + doubling : -1;
  if (guest >= 0) {
    exchange(-1, {}, guest, other);
    fold(bytes.data(), other.data());
  }
  for (int bit = 1; bit < doubling; bit *= 2) {
    exchange(own ^ bit, bytes, own ^ bit, other);
    if ((own & bit) == 0) {
      fold(bytes.data(), other.data());
    } else {
      fold(other.data(), bytes.data());
      std::ranges::copy(other, bytes.begin());
    }
  }
  if (guest >= 0) exchange(guest, bytes, -1, {});
}

}  // namespace xmp
