#include "lower/objects.h"

namespace xmp {

using ir::index;

void Objects::noteOriginals(const Place& copy) {
  if (copy.variable == nullptr) return;
  ir::Variables read;
  ir::forEachNode(ir::only(builder_.out->back()), [&](const ir::Expr& each) {
    if (each->kind != ir::Kind::Ref || each->type != copy.variable->type) return;
    read.insert(each->variable);
    if (originals.contains(each->variable))
      read.insert(originals[each->variable].begin(), originals[each->variable].end());
  });
  originals[copy.variable] = read;
}

void Objects::store(const Place& place, const ir::Expr& value, Location where) {
  const ir::Expr target = refTo(place, where);
  const ir::Variable* variable = place.variable;
  if (variable->role == ir::Role::Index)
    throw UserError{where, fmt::format("the loop over '{0}' cannot change '{0}'", variable->name)};
  if (frozen.contains(variable))
    throw NotAKernel{where, fmt::format("it changes '{}' while a reference may or may not lead to it; take a "
                                        "copy instead of the reference",
                                        variable->name)};
  // Unlike a variable's, a member's later uses cannot be seen, so it is not made private unasked.
  if (variable->role == ir::Role::Value && inputs_.result.bindings.contains(variable) &&
      inputs_.result.bindings[variable].address)
    throw NotAKernel{
        where,
        fmt::format("iterations share '{}' and write it; list it in a 'reduction' or a 'private' clause",
                    variable->name)};
  if (inputs_.result.bindings.contains(variable))
    ++inputs_.result.stores[inputs_.result.bindings[variable].variable];
  // This comes first, so that a loop still ends in its counter's step.
  lastValues_.keepLastValue(place, value, where);
  builder_.add(ir::assign(target, value));
}

Complex Objects::loadComplex(const Place& number, Location where) {
  return {builder_.keep(refTo(partOf(number, 0), where)), builder_.keep(refTo(partOf(number, 1), where))};
}

void Objects::storeComplex(const Place& number, const Complex& value, Location where) {
  store(partOf(number, 0), value.real, where);
  store(partOf(number, 1), value.imaginaryOrZero(), where);
}

/// Walks objects of one type side by side. A pointer or a reference counts as a scalar.
void Objects::forEachScalar(clang::QualType type, const std::vector<Place>& places,
                            const std::function<void(const std::vector<Place>&)>& action, Location where) {
  type = plainType(context_, type);
  const auto visit = [&](clang::QualType partType, const auto& partIn) {
    std::vector<Place> parts(places.size());
    llvm::transform(places, parts.begin(), partIn);
    forEachScalar(partType, parts, action, where);
  };
  if (const auto* array = context_.getAsConstantArrayType(type)) {
    ir::Variable* element = kernel_.add({"element", ir::kIndex, ir::Role::Index});
    ir::Block body = builder_.blockOf([&] {
      visit(array->getElementType(), [&](const Place& each) { return each.element(ir::ref(element)); });
    });
    builder_.add(ir::forLoop(element, index(0), index(array->getSExtSize()), index(1), std::move(body)));
  } else if (const auto* complex = type->getAs<clang::ComplexType>()) {
    for (const int part : {0, 1})
      visit(complex->getElementType(), [&](const Place& each) { return partOf(each, part); });
  } else if (type->isRecordType()) {
    for (const clang::FieldDecl* field : fieldsOf(type->getAsRecordDecl()))
      visit(field->getType(), [&](const Place& each) {
        const bool isOwnReference =
            field->getType()->isReferenceType() && each.object != nullptr && !each.object->address;
        const Place part = isOwnReference ? Place() : member(each, field, where);
        return field->getType()->isReferenceType() ? each.object->members[field] : part;
      });
  } else {
    action(places);
  }
}

void Objects::clear(const Place& to, clang::QualType type, Location where) {
  // A null pointer points nowhere, as does one that is not set.
  forEachScalar(
      type, {to},
      [&](const std::vector<Place>& one) {
        if (one[0].object == nullptr || one[0].object->address) store(one[0], index(0), where);
      },
      where);
}

void Objects::copy(const Place& to, const Place& from, clang::QualType type, Location where) {
  forEachScalar(
      type, {to, from},
      [&](const std::vector<Place>& pair) {
        pair[0].object != nullptr ? storePointer(pair[0], load(pair[1], where), where)
                                  : store(pair[0], refTo(pair[1], where), where);
      },
      where);
}

}  // namespace xmp
