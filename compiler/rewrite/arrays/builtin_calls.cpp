#include "rewrite/arrays/builtin_calls.h"

#include <clang/AST/TypeLoc.h>

#include "frontend/standard_types.h"

namespace xmp {
namespace {

using namespace host;

const clang::Expr* measuredBy(const clang::Expr* argument) {
  return operandOf(
      llvm::cast<clang::UnaryExprOrTypeTraitExpr>(argument->IgnoreParenImpCasts())->getArgumentExpr());
}

/// An array procedure takes an ordinary array as one that every node has all of.
Code ordinaryDescriptorOf(const clang::ASTContext& context, const clang::Expr* array) {
  if (!array->getType()->isArrayType() || array->getType()->isIncompleteType() ||
      declarationOf(array) == nullptr)
    throw UserError{at(array), "expected an array, or a pointer that is aligned"};
  const Code name = original(array);
  std::vector<Long> extents;
  for (size_t axis = 0; axis < extentsOf(context, array->getType()).size(); ++axis)
    extents.push_back(extentOf(name, axis));
  return RT(xmp_rt_describe_ordinary)(
      labelOf(declarationOf(array)), as<long>(name), sizeOf(firstElement(name, extents.size())),
      enumerator(runtimeTypeOf(context, context.getBaseElementType(array->getType()))), extents.size(),
      list(extents));
}

Code describedBy(const Program& program, const Mapping& mapping, const clang::FunctionDecl* function,
                 const clang::CallExpr* call, const clang::Stmt* parent) {
  const clang::Expr* operand = call->getArg(1)->IgnoreParenImpCasts();
  const UserError unknown{at(call), "expected a node array, a template or a distributed array"};
  if (constantOf(program.context, call->getArg(0)) == 1) {
    const clang::DeclContext* scope = function != nullptr ? static_cast<const clang::DeclContext*>(function)
                                                          : program.context.getTranslationUnitDecl();
    const Space* space =
        mapping.lookUp(llvm::cast<clang::StringLiteral>(operand)->getString().str(), scope, at(call));
    if (space == nullptr) throw UserError(unknown);
    return RT(xmp_rt_describe_space)(variableOf(*space));
  }
  const DistributedArray* array = mapping.find(operand);
  if (array == nullptr && parent != nullptr && identifierOf(calleeOf(parent)) == "xmp_rt_whole")
    return ordinaryDescriptorOf(program.context, operand);
  if (array == nullptr || call->getNumArgs() != 2) throw UserError(unknown);
  const Code element =
      firstElement(array->isOwned() ? shapeOf(*array) : written(operand), array->axes.size());
  const Int type = program.isShared(function)
                       ? Int(host::call(word("xmp_rt_type_or_none"), {nullPointerTo(element), Int(0)}))
                       : Int(enumerator(runtimeTypeOf(program.context, array->element)));
  // What a pointer holds before it is allocated means nothing.
  const bool isAllocated =
      !array->isOwned() && (parent == nullptr || identifierOf(calleeOf(parent)) != "xmp_malloc");
  return RT(xmp_rt_describe_array)(descriptorOf(*array), isAllocated ? as<long>(written(operand)) : 0, type);
}

Long lengthOf(const Program& program, const Mapping& mapping, const clang::CallExpr* call) {
  const clang::Expr* operand = measuredBy(call->getArg(1));
  const bool isNeeded = constantOf(program.context, call->getArg(0)) == 1;

  const Subscripted use(operand);
  if (const DistributedArray* array = mapping.find(use.base);
      array != nullptr && use.subscripts.size() < array->axes.size()) {
    // A section with a length may reach into the shadows past the array's ends.
    return isNeeded
               ? RT(xmp_rt_extent)(descriptorOf(*array), array->isOwned() ? 0 : as<long>(original(use.base)),
                                   use.subscripts.size())
               : -1;
  }
  const clang::QualType type = operand->getType();
  if (containerOf(type)) return sizeOfContainer(original(operand));
  const bool isOpen = isFlexible(program.context, operand);
  if (type->isArrayType() && !type->isIncompleteType() && (isNeeded || !isOpen))
    return extentOf(original(operand), 0);
  if (!isNeeded) return -1;
  const auto* parameter = dyn_cast_or_null<clang::ParmVarDecl>(variableOf(operand));
  const auto brackets = parameter != nullptr ? bracketsOf(parameter) : std::vector<clang::ArrayTypeLoc>();
  if (!brackets.empty() && !brackets[0].isNull() && brackets[0].getSizeExpr() != nullptr)
    return as<long>(original(brackets[0].getSizeExpr()));
  throw unknownLength(at(call), sourceTextOf(program.context, operand));
}

/// Whether the right side reads nothing of the left.
bool isApart(const Program& program, const clang::CallExpr* call) {
  const clang::Expr* left = measuredBy(call->getArg(1));
  const clang::Expr* right = measuredBy(call->getArg(2));
  for (const clang::Expr* side : {left, right})
    if (contains(side, [](const clang::Stmt* each) { return assignedBy(each) != nullptr; }))
      throw UserError{
          at(call), "an assignment to a section cannot hold another assignment, an increment or a decrement"};
  if (!left->getType().isTriviallyCopyableType(program.context))
    throw unsupported(at(call), "assigning sections whose elements cannot be copied as bytes");
  const clang::VarDecl* target = variableOf(Subscripted(left).base);
  const auto mayReachTarget = [&](const clang::Stmt* each) {
    const auto* expr = dyn_cast<clang::Expr>(each);
    const clang::VarDecl* variable =
        isa<clang::DeclRefExpr, clang::MemberExpr>(each) ? variableOf(each) : nullptr;
    if (isa<clang::DeclRefExpr>(each) && isa<clang::BindingDecl>(declarationOf(expr))) return true;
    if (isa<clang::CallExpr>(each)) return calleeOf(each) == nullptr || calleeOf(each)->getBuiltinID() == 0;
    if (variable != nullptr) return variable == target || holdsPointers(program.context, variable->getType());
    return expr != nullptr && isa<clang::CXXThisExpr>(expr);
  };
  return target != nullptr && target->getType()->isArrayType() &&
         !holdsPointers(program.context, target->getType()) && !contains(right, mayReachTarget) &&
         llvm::none_of(Subscripted(left).subscripts,
                       [&](const clang::Expr* each) { return contains(each, mayReachTarget); });
}

/// Whether the way from one step of a section's first triplet to an element follows no pointer.
bool hasPitches(const Program& program, const Mapping& mapping, const clang::Expr* element,
                const clang::Expr* step) {
  if (mapping.find(Subscripted(step).base) != nullptr) return false;
  if (isSameObject(program.context, element, step))
    return !isa<clang::CallExpr>(step) || containerCallOf(step);
  const clang::Expr* outer = takenFrom(element);
  return outer != nullptr && isa<clang::ArrayType, clang::RecordType>(outer->getType().getCanonicalType()) &&
         mapping.find(outer) == nullptr && hasPitches(program, mapping, outer, step);
}

void requireWithin(const clang::CallExpr* call) {
  const clang::Expr* step = measuredBy(call->getArg(1));
  if (step->getType()->isArrayType())
    throw UserError{at(call),
                    "another image's array can be used only by elements, or by a section such as 'a[:]:[k]'"};
  while (step != nullptr) {
    const std::optional<Container> container = containerOf(step->getType());
    if (step->getType()->isPointerType() || (container && container->kind != Container::Kind::Array))
      throw UserError{at(call), "a pointer in a coarray means nothing on another image"};
    const std::optional<ContainerCall> access = containerCallOf(step);
    step = access ? access->object->IgnoreParenImpCasts() : takenFrom(step);
  }
}

bool isRegular(const Program& program, const Mapping& mapping, const clang::CallExpr* call) {
  const auto operand = [&](unsigned position) { return measuredBy(call->getArg(position)); };
  const auto isSection = [&](unsigned position) {
    return hasPitches(program, mapping, operand(position), operand(position + 1));
  };
  if (operand(1)->getType().isConstQualified()) throw UserError{at(call), "the left side is const"};
  return program.context.hasSameUnqualifiedType(operand(1)->getType(), operand(3)->getType()) &&
         isSection(1) && isSection(3);
}

}  // namespace

bool isBuiltinCall(const clang::CallExpr* call) {
  return llvm::is_contained(kBuiltins, identifierOf(calleeOf(call)));
}

Code valueOfBuiltin(const Program& program, const Mapping& mapping, const clang::FunctionDecl* function,
                    const clang::CallExpr* call, const clang::Stmt* parent) {
  const llvm::StringRef name = identifierOf(calleeOf(call));
  if (name == kDescriptorOf) return describedBy(program, mapping, function, call, parent);
  if (name == kWithin) return requireWithin(call), Int(0);
  if (name == kExtent) return lengthOf(program, mapping, call);
  if (name == kRegular && constantOf(program.context, call->getArg(0)) == 1) {
    if (isRegular(program, mapping, call)) return Int(1);
    throw UserError{at(call), "sides of different shapes must be plain arrays of one type"};
  }
  const bool holds = name == kRegular ? isRegular(program, mapping, call) : isApart(program, call);
  return Int(holds && !program.isShared(function));
}

}  // namespace xmp
