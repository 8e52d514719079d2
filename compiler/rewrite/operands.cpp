#include "rewrite/operands.h"

namespace xmp {
namespace {

using namespace host;

Typed<xmp_rt_subscript> subscriptOf(const Placed& placed, const NodeReference& nodes,
                                    const CheckedSubscript& triplet) {
  const auto made = [](const Int& kind, const Long& first, const Long& last, const Long& count,
                       const Long& step) {
    return record<xmp_rt_subscript>(MEMBER(kind) = kind, MEMBER(first) = first, MEMBER(last) = last,
                                    MEMBER(count) = count, MEMBER(step) = step);
  };
  // In parentheses, nodes count from 1, and a range ends in its last value.
  const auto position = [&](const std::optional<Operand>& part) {
    return part ? integerOf(*part) - (nodes.parenthesised && nodes.space->isNodes ? 1 : 0) : kAbsent;
  };
  if (triplet.isStar || (placed.directive.isLoop() && triplet.isWhole()))
    return made(RT(XMP_RT_OWN), 0, 0, 0, 0);
  if (triplet.followsIndex) return made(RT(XMP_RT_INDEX), position(triplet.first), 0, 0, 0);
  if (!triplet.isRange) return made(RT(XMP_RT_RANGE), position(triplet.first), kAbsent, 1, 1);
  return made(
      RT(XMP_RT_RANGE), position(triplet.first), nodes.parenthesised ? position(triplet.second) : kAbsent,
      nodes.parenthesised ? kAbsent : integerOr(triplet.second, kAbsent), integerOr(triplet.step, kAbsent));
}

/// A section's length, which stops the run if it is negative or reaches outside an array of `extent` rows.
Long checkedLengthOf(const Placed& placed, const Storage& storage, const Long& length, const Long& extent) {
  if (!storage.isBounded) return length;
  const Site site = siteOf(placed);
  return RT(xmp_rt_array_triplet)(site[MEMBER(file)], site[MEMBER(line)], *storage.isBounded ? extent : -1,
                                  integerOr(storage.section.value().first, 0), length, 1)[MEMBER(count)];
}

/// The rows of a section that this node stores.
Stretch distributedStretchOf(const Placed& placed, const Storage& storage) {
  const Descriptor array = boundDescriptorOf(*storage.array, valueOf(storage.object), placed);
  const CheckedSubscript rows = storage.section.value_or(CheckedSubscript());
  const Long bytes = array[MEMBER(bytes)];
  if (!rows.first && !rows.second) return {array[MEMBER(data)], bytes};
  const Long stored = array[MEMBER(extent)][0];
  const auto edge = [&](const Long& row) {
    return RT(xmp_rt_max)(0, RT(xmp_rt_min)(row - array[MEMBER(lower)][0], stored)) * (bytes / stored);
  };
  const Long start = integerOr(rows.first, 0);
  return {
      Pointer(binary(ir::Op::Add, as<char*>(array[MEMBER(data)]), edge(start))),
      (rows.second ? edge(start + checkedLengthOf(placed, storage, integerOf(*rows.second), -1)) : bytes) -
          edge(start)};
}

}  // namespace

Typed<xmp_rt_reference> referenceOf(const Placed& placed, const NodeReference& nodes) {
  std::vector<Typed<xmp_rt_subscript>> subscripts;
  for (const CheckedSubscript& each :
       nodes.space != nullptr ? nodes.subscripts : std::vector{CheckedSubscript{.isStar = true}})
    subscripts.push_back(subscriptOf(placed, nodes, each));
  return record<xmp_rt_reference>(MEMBER(space) = nodes.space != nullptr ? variableOf(*nodes.space) : nullptr,
                                  MEMBER(subscripts) = subscripts);
}

Typed<const xmp_rt_reference*> referenceTo(const Placed& placed, const std::optional<NodeReference>& nodes) {
  return nodes ? pointerToTemporary(referenceOf(placed, *nodes)) : nullptr;
}

Long asyncOf(const Placed& placed) {
  return placed.directive.asyncs.empty() ? kAbsent : integerOf(placed.integer(placed.directive.asyncs[0]));
}

Code elementOf(const Operand& object, const DistributedArray* array, size_t rank) {
  return firstElement(
      array != nullptr && array->isOwned() ? shapeOf(*array, object.qualifier) : valueOf(object), rank);
}

Stretch stretchOf(const Placed& placed, const Storage& storage) {
  const Code name = valueOf(storage.object);
  if (storage.array != nullptr) return distributedStretchOf(placed, storage);
  if (storage.isScalar()) return {Pointer(address(name)), sizeOf(name)};
  const CheckedSubscript section = storage.section.value_or(CheckedSubscript());
  const Long start = integerOr(section.first, 0);
  const Long all = storage.writtenRows != nullptr ? as<long>(original(storage.writtenRows))
                   : storage.isContainer          ? sizeOfContainer(name)
                   : storage.isMeasured           ? extentOf(name, 0)
                                                  : Long(storage.rows.value_or(0));
  const Code origin = storage.isContainer ? dataOf(name) : name;
  return {Pointer(binary(ir::Op::Add, origin, start)),
          storage.hasSize() ? checkedLengthOf(placed, storage, integerOr(section.second, all - start), all) *
                                  sizeOf(firstElement(name, 1))
                            : -1,
          storage.section ? Pointer(origin) : nullptr};
}

Label labelOf(const Storage& storage) {
  const clang::Expr* base = Subscripted(storage.object.expr).base;
  const clang::ValueDecl* named = declarationOf(base);
  if (storage.isScalar() || named == nullptr) return nullptr;
  if (!isa<clang::FieldDecl>(named) || storage.array != nullptr) return host::labelOf(named);
  std::string path;
  llvm::raw_string_ostream stream(path);
  base->printPretty(stream, nullptr, named->getASTContext().getPrintingPolicy());
  return host::labelOf(named, path.starts_with("this->") ? path.substr(path.find('>') + 1) : path);
}

Typed<xmp_rt_memory> memoryRecord(const Pointer& address, const Long& bytes, const Label& label,
                                  bool isBorrowed) {
  return record<xmp_rt_memory>(MEMBER(data) = address, MEMBER(bytes) = bytes, MEMBER(label) = label,
                               MEMBER(is_borrowed) = isBorrowed);
}

Typed<xmp_rt_type> elementTypeOf(const Placed& placed, const Storage& storage) {
  if (!placed.isShared) return enumerator(runtimeTypeOf(placed.context, storage.element));
  return Typed<xmp_rt_type>(
      call(word("xmp_rt_type_of"), {nullPointerTo(elementOf(storage.object, storage.array, storage.rank))}));
}

Typed<xmp_rt_values> valuesOf(const Placed& placed, const Storage& storage, const Code& copy) {
  const Stretch stretch = stretchOf(placed, storage);
  return record<xmp_rt_values>(
      MEMBER(data) = as<void*>(copy ? Pointer(address(copy)) : stretch.address),
      MEMBER(count) = storage.isScalar()
                          ? 1
                          : stretch.bytes / sizeOf(elementOf(storage.object, storage.array, storage.rank)),
      MEMBER(type) = elementTypeOf(placed, storage));
}

Typed<xmp_rt_reduction> reductionOf(const Placed& placed, const Reduced& reduced,
                                    const Typed<const xmp_rt_locations*>& locations, unsigned nestedAxes,
                                    const Code& copy) {
  const Codes values = valuesOf(placed, reduced.storage, copy)->operands;
  return record<xmp_rt_reduction>(MEMBER(data) = Typed<void*>(values[0]), MEMBER(count) = Long(values[1]),
                                  MEMBER(type) = Typed<xmp_rt_type>(values[2]),
                                  MEMBER(op) = enumerator(reduced.op), MEMBER(nested_axes) = nestedAxes,
                                  MEMBER(label) = labelOf(reduced.storage), MEMBER(locations) = locations);
}

}  // namespace xmp
