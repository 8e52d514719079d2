#include "comm/halo_exchange.h"

#include <climits>

#include "comm/node_set.h"
#include "core/messages.h"

namespace xmp {
namespace {

/// The elements of `box`, from its first.
MPI_Datatype typeOf(const Box& stored, const Box& box, Index elementBytes) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(static_cast<int>(elementBytes), MPI_BYTE, &type);
  Index stride = elementBytes;
  for (auto axis = box.size(); axis-- > 0; stride *= stored[axis].size()) {
    if (box[axis].size() > INT_MAX)
      fail(nullptr, "a shadow is longer than 2147483647 elements in one dimension");
    MPI_Datatype inner = type;
    MPI_Type_create_hvector(static_cast<int>(box[axis].size()), 1, stride, inner, &type);
    MPI_Type_free(&inner);
  }
  MPI_Type_commit(&type);
  return type;
}

}  // namespace

HaloExchange::HaloExchange(const std::vector<HaloPhase>& plan, const Box& stored, void* data,
                           Index elementBytes) {
  for (const HaloPhase& phase : plan) {
    auto& requests = phases_.emplace_back();
    const auto add = [&](const HaloMessage& message, std::vector<Interval>& addresses, auto prepare) {
      const Interval elements = flatHull(stored, message.box);
      char* first = static_cast<char*>(data) + (elements.begin * elementBytes);
      addresses.push_back(addressesOf(first, elements.size() * elementBytes));
      types_.push_back(typeOf(stored, message.box, elementBytes));
      prepare(first, 1, types_.back(), message.peer, message.tag, NodeSet::everyone().communicator(),
              &requests.emplace_back());
    };
    for (const HaloMessage& message : phase.receives) add(message, received_, MPI_Recv_init);
    for (const HaloMessage& message : phase.sends) add(message, sent_, MPI_Send_init);
  }
}

HaloExchange::~HaloExchange() {
  for (auto& requests : phases_)
    for (MPI_Request& request : requests) MPI_Request_free(&request);
  for (MPI_Datatype& type : types_) MPI_Type_free(&type);
}

void HaloExchange::run() {
  for (auto& requests : phases_) {
    MPI_Startall(static_cast<int>(requests.size()), requests.data());
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  }
}

}  // namespace xmp
