// xmp_gather and xmp_scatter.
#include <cstring>

#include "base/reduction.h"
#include "comm/requests.h"
#include "layout/directory.h"
#include "pgas/procedures/call.h"

namespace xmp {
namespace {

/// Pairs each element of one array, the list, with the element of another that the index arrays name.
class Indexing {
 public:
  Indexing(const RoutineCall& call, const Array& list, const Array& indexed, va_list descriptors)
      : values(call, withoutShadows(list.layout), list.elementBytes),
        directory(indexed.layout, world::rank()),
        call_(call),
        indexed_(indexed) {
    call.requireAlike(list, indexed);
    for (size_t axis = 0; axis < indexed.layout.axes.size(); ++axis) {
      void* descriptor = va_arg(descriptors, void*);
      if (descriptor == nullptr) refuseCount();
      const Array& given = *arrays_.emplace_back(&call.array(descriptor));
      call.requireShape(given, shapeOf(list.layout));
      if (given.type >= XMP_RT_F32)
        call.refuse(fmt::format("'{}' needs elements that are integers", given.label->name));
      call.move(indices_.emplace_back(call, values.layout, given.elementBytes), wholeOf(given));
    }
  }

  [[noreturn]] void refuseCount() const {
    call_.refuse(fmt::format("expected an array of indices for each of the {} dimensions of '{}'",
                             indexed_.layout.axes.size(), indexed_.label->name));
  }

  /// The list goes in batches, so that a node which many elements name is not flooded.
  void forEachBatch(const std::function<void(Interval)>& visit) const {
    const Index batch = std::max(1024, (1 << 18) / call_.nodes.size());
    const Index most = std::ranges::max(call_.nodes.gather(values.count()));
    for (Index first = 0; first < most; first += batch)
      visit({first, std::min(first + batch, values.count())});
  }

  Directory::Place partnerOf(Index position) {
    std::array<Index, XMP_RT_MAX_RANK> indices{};
    for (size_t axis = 0; axis < indices_.size(); ++axis) {
      const char* given = indices_[axis].at(position);
      withType(arrays_[axis]->type, [&]<class T>(T*) {
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): it is a number.
        if constexpr (std::integral<T>) indices[axis] = *reinterpret_cast<const T*>(given);
      });
      if (indices[axis] < 0 || indices[axis] >= indexed_.whole[axis])
        call_.refuse(fmt::format("'{}' holds {}, but that dimension of '{}' runs from 0 to {}",
                                 arrays_[axis]->label->name, indices[axis], indexed_.label->name,
                                 indexed_.whole[axis] - 1));
    }
    return directory.find(std::span(indices).first(indices_.size()));
  }

  char* element(Index position) const {
    return static_cast<char*>(indexed_.data) + (position * values.elementBytes);
  }

  const Scratch values;  ///< Laid out as the list.
  Directory directory;

 private:
  const RoutineCall& call_;
  const Array& indexed_;
  std::vector<const Array*> arrays_;
  std::deque<Scratch> indices_;
};

void gather(const RoutineCall& call, const Array& target, const Array& source, Indexing& indexing) {
  const NodeSet& nodes = call.nodes;
  const Index bytes = target.elementBytes;
  call.acquire(source.addresses(), XMP_RT_READ);
  indexing.forEachBatch([&](Interval batch) {
    std::vector<std::vector<Index>> asked(nodes.size());
    std::vector<std::vector<Index>> places(nodes.size());
    for (Index position = batch.begin; position < batch.end; ++position) {
      const Directory::Place partner = indexing.partnerOf(position);
      const int owner = nodes.positionOf(partner.rank);
      asked[owner].push_back(partner.position);
      places[owner].push_back(position);
    }
    std::vector<std::vector<char>> answers;
    for (const std::vector<Index>& wanted : allToAll(nodes, std::move(asked))) {
      std::vector<char>& answer = answers.emplace_back(wanted.size() * bytes);
      for (size_t at = 0; at < wanted.size(); ++at)
        std::memcpy(&answer[at * bytes], indexing.element(wanted[at]), bytes);
    }
    answers = allToAll(nodes, std::move(answers));
    for (int owner = 0; owner < nodes.size(); ++owner)
      for (size_t at = 0; at < places[owner].size(); ++at)
        std::memcpy(indexing.values.at(places[owner][at]), &answers[owner][at * bytes], bytes);
  });
  call.move(wholeOf(target), indexing.values);
}

void scatter(const RoutineCall& call, const Array& target, const Array& source, Indexing& indexing) {
  const NodeSet& nodes = call.nodes;
  const Index bytes = target.elementBytes;
  call.move(indexing.values, wholeOf(source));
  call.acquire(target.addresses(), XMP_RT_WRITE);
  indexing.forEachBatch([&](Interval batch) {
    std::vector<std::vector<Index>> places(nodes.size());
    std::vector<std::vector<char>> values(nodes.size());
    for (Index position = batch.begin; position < batch.end; ++position) {
      const Directory::Place partner = indexing.partnerOf(position);
      for (const int rank : indexing.directory.replicasOf(partner.rank)) {
        const int owner = nodes.positionOf(rank);
        places[owner].push_back(partner.position);
        values[owner].insert(values[owner].end(), indexing.values.at(position),
                             indexing.values.at(position + 1));
      }
    }
    places = allToAll(nodes, std::move(places));
    values = allToAll(nodes, std::move(values));
    for (int sender = 0; sender < nodes.size(); ++sender)
      for (size_t at = 0; at < places[sender].size(); ++at)
        std::memcpy(indexing.element(places[sender][at]), &values[sender][at * bytes], bytes);
  });
}

}  // namespace

/// The compiler ends the list of index arrays with a null descriptor. A call without a site lacks that.
void gatherOrScatter(const RoutineCall& call, bool gathers, void* result, void* given, va_list indices) {
  const Array& target = call.array(result);
  const Array& source = call.array(given);
  const Array& indexed = gathers ? source : target;
  Indexing indexing(call, gathers ? target : source, indexed, indices);
  if (call.site != nullptr && indexed.layout.axes.size() < XMP_RT_MAX_RANK &&
      va_arg(indices, void*) != nullptr)
    indexing.refuseCount();
  (gathers ? gather : scatter)(call, target, source, indexing);
}

}  // namespace xmp
