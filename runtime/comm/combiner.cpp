#include "comm/combiner.h"

#include <map>

#include "comm/node_set.h"

namespace xmp {
namespace {

std::map<MPI_Datatype, Combiner::Function>& functions() {
  static auto& known = *new std::map<MPI_Datatype, Combiner::Function>;  // Outlives exit handlers.
  return known;
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature.
void applyFunction(void* part, void* whole, int* count, MPI_Datatype* type) {
  functions().at (*type)(static_cast<char*>(whole), static_cast<char*>(part), *count);
}

}  // namespace

Combiner::Combiner(Index recordBytes, Function function) : recordBytes_(recordBytes) {
  MPI_Type_contiguous(static_cast<int>(recordBytes), MPI_BYTE, &type_);
  MPI_Type_commit(&type_);
  functions()[type_] = std::move(function);
}

Combiner::~Combiner() {
  functions().erase(type_);
  MPI_Type_free(&type_);
}

MPI_Op Combiner::op() {
  static MPI_Op op = MPI_OP_NULL;
  if (op == MPI_OP_NULL) MPI_Op_create(applyFunction, /*commute=*/1, &op);
  return op;
}

void Combiner::inTurns(char* records, Index bytes, const std::function<void(char*, int)>& reduce) const {
  const Index turn = kMostMessageBytes / recordBytes_ * recordBytes_;
  for (Index done = 0; done < bytes; done += turn)
    reduce(records + done, static_cast<int>(std::min(turn, bytes - done) / recordBytes_));
}

}  // namespace xmp
