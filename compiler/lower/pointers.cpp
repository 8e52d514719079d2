#include "lower/objects.h"

namespace xmp {

using ir::index;

Place Objects::pointerVariable(const clang::VarDecl* variable, Location where) {
  if (pointers.contains(variable)) return pointers[variable];
  if (innerPointers.contains(variable)) throw noSuchPointer(where);
  if (choices_.aliases.contains(variable)) return aliased(variable).pointedTo();
  const clang::QualType target = variable->getType()->getPointeeType();
  if (!types_.isInPieces(target) && !(target->isRecordType() && listedRoots.contains(variable)))
    return Place{inputs_.capture(variable, where)}.element(index(0));
  followed_.insert(variable);
  return outer(variable, Path(variable).pointee(), target,
               RT(xmp_rt_load)(host::as<long>(host::addressOf(variable, placed_.point()))), where);
}

Place Objects::assignPointer(const clang::VarDecl* variable, const Place& target, Location where) {
  if (mapping_.firstOf(variable) != nullptr) throw NotAKernel{where, "it assigns to an aligned pointer"};
  if (innerPointers.contains(variable)) return holdPointer(variable, nameOf(variable), target, where);
  if (target.function != nullptr) throw NotAKernel{where, "it points a variable from outside at a function"};
  if (inputs_.variables.contains(variable) || followed_.contains(variable))
    throw UserError{
        where,
        fmt::format("iterations share the pointer '{}' and move it; assign it in each iteration before "
                    "using it",
                    nameOf(variable))};
  // One from outside must turn out private, as any scalar must.
  const size_t known = undeclared.size();
  Place held = holdPointer(variable, nameOf(variable), target, where);
  for (; undeclared.size() > known; undeclared.pop_back()) {
    undeclared.back()->role = ir::Role::Value;
    inputs_.result.bindings[undeclared.back()] = {variable};
  }
  return held;
}

/// Keeps a pointer's subscripts in variables, which the holder's first assignment makes.
Place Objects::holdPointer(const void* holder, const std::string& name, const Place& target, Location where) {
  const auto [entry, isNew] = pointers.try_emplace(holder, target);
  Place& held = entry->second;
  if (isNew)
    for (ir::Expr& subscript : held.subscripts)
      subscript = ir::ref(undeclared.emplace_back(kernel_.add({name, ir::kIndex})));
  if (held.variable != target.variable || held.object != target.object || held.function != target.function ||
      held.fields != target.fields || held.subscripts.size() != target.subscripts.size())
    throw NotAKernel{where, "this pointer may point into more than one array, or to more than one function"};
  held.viaPointer = true;
  // A subscript that stays is not assigned again, so that it can be seen to follow the loop's index.
  std::vector<std::pair<ir::Variable*, ir::Expr>> changes;
  for (const auto& [subscript, assigned] : llvm::zip(held.subscripts, target.subscripts))
    if (assigned->variable != subscript->variable)
      changes.emplace_back(subscript->variable, isNew ? assigned : builder_.keep(assigned));
  for (const auto& [variable, assigned] : changes) store({variable}, assigned, where);
  return held;
}

Place Objects::advance(Place from, const ir::Expr& distance, Location where) {
  if (ir::constantOf(distance) == 0) return from;
  if (Object* first = from.object; first != nullptr && first->address && first->type->isRecordType()) {
    if (!first->asArray)
      first->asArray = inputs_.outerArray(first->named, first->path, first->type, first->address, {}, where);
    from = *first->asArray;
  }
  if (!from.isElement)
    throw NotAKernel{where, "this pointer arithmetic leaves the object that the pointer points to"};
  from.subscripts.back() = from.subscripts.back() + distance;
  return from;
}

Place Objects::load(const Place& holder, Location where) {
  Object* object = holder.object;
  if (object != nullptr && object->pointerVariable != nullptr)
    return pointerVariable(object->pointerVariable, where);
  if (object == nullptr || (!object->address && !pointers.contains(object))) throw noSuchPointer(where);
  if (!object->address) return pointers[object];
  if (object->target) return *object->target;
  const clang::QualType target = object->type->getPointeeType();
  const bool isSingle =
      object->type->isReferenceType() ||
      (!object->room.all &&
       (types_.isInPieces(target) ||
        (target->isRecordType() && listedRoots.contains(dyn_cast<clang::ValueDecl>(object->named)))));
  const Path path = object->type->isReferenceType() ? object->path : object->path.pointee();
  object->target = isSingle ? outer(object->named, path, target, RT(xmp_rt_load)(object->address), where)
                            : inputs_.outerArray(object->named, path, target,
                                                 RT(xmp_rt_load)(object->address), object->room, where);
  return *object->target;
}

void Objects::storePointer(const Place& holder, const Place& target, Location where) {
  const Object* object = holder.object;
  if (object == nullptr || object->address)
    throw NotAKernel{where, "a kernel cannot store a pointer in memory"};
  object->pointerVariable != nullptr
      ? assignPointer(object->pointerVariable, target, where)
      : holdPointer(object, object->named != nullptr ? identifierOf(object->named).str() : "pointer", target,
                    where);
  if (object->type->isReferenceType()) pointers[object].viaPointer = target.viaPointer;
}

}  // namespace xmp
