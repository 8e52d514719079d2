#include "lower/place.h"

namespace xmp {

Place Place::element(ir::Expr subscript) const {
  Place result = *this;
  result.subscripts.push_back(std::move(subscript));
  result.isElement = true;
  return result;
}

Place Place::pointedTo() const {
  Place result = *this;
  result.viaPointer |= isElement;
  return result;
}

Place Place::member(const ir::Field* field) const {
  Place result = *this;
  result.fields.push_back(field);
  result.isElement = false;
  return result;
}

ir::Expr refTo(const Place& place, Location where) {
  if (place.variable == nullptr) throw NotAKernel{where, "a kernel cannot use a pointer as a number"};
  return ir::make({.kind = ir::Kind::Ref,
                   .type = place.fields.empty() ? place.variable->type : place.fields.back()->type,
                   .operands = place.subscripts,
                   .variable = place.variable,
                   .fields = place.fields,
                   .viaPointer = place.viaPointer,
                   .where = where});
}

Place partOf(const Place& number, int part) {
  const ir::Record* record =
      (number.fields.empty() ? number.variable->type : number.fields.back()->type).record;
  // A reduction variable's parts are its last dimension.
  return record != nullptr ? number.member(&record->fields[part]) : number.element(ir::index(part));
}

}  // namespace xmp
