#include "rewrite/loops/references.h"

#include <llvm/ADT/SetVector.h>

#include "host/values.h"
#include "rewrite/operands.h"

namespace xmp {
namespace {

using namespace host;

clang::QualType objectTypeOf(const clang::VarDecl* variable) {
  return variable->getType().getNonReferenceType();
}

/// Whether a reference may be bound to another variable, or to a part of it.
bool mayName(const clang::ASTContext& context, const clang::VarDecl* reference, const clang::VarDecl* other) {
  const clang::QualType own = context.getBaseElementType(objectTypeOf(reference));
  const clang::QualType others = context.getBaseElementType(objectTypeOf(other));
  const bool isYounger = other->hasLocalStorage() && !other->getType()->isReferenceType() &&
                         (isa<clang::ParmVarDecl>(reference) || isBefore(context, at(reference), at(other)));
  return reference->getType()->isReferenceType() && !isYounger &&
         (others->isRecordType() || context.hasSameUnqualifiedType(own, others));
}

/// As `h[from]` and `h[to]` may, or `one->sum` and `other->sum`.
bool mayBeOneNumber(const clang::ASTContext& context, const clang::Expr* one, const clang::Expr* other) {
  one = one->IgnoreParens();
  other = other->IgnoreParens();
  if (!one->getType()->isArithmeticType() ||
      !context.hasSameUnqualifiedType(one->getType(), other->getType()) || takenFrom(one) == nullptr ||
      takenFrom(other) == nullptr || declarationOf(one) != declarationOf(other))
    return false;
  const auto* first = dyn_cast<clang::ArraySubscriptExpr>(one);
  const auto* second = dyn_cast<clang::ArraySubscriptExpr>(other);
  return first == nullptr || !isSameObject(context, first->getBase(), second->getBase()) ||
         !constantOf(context, first->getIdx()) || !constantOf(context, second->getIdx());
}

}  // namespace

Codes apartTestsOf(const Placed& placed, llvm::ArrayRef<const clang::VarDecl*> copied,
                   llvm::ArrayRef<const clang::VarDecl*> used) {
  const clang::ASTContext& context = placed.context;
  Codes tests;
  // OpenMP and OpenACC define such a reference to name the original.
  if (placed.directive.isImplied()) return tests;
  llvm::SetVector<const clang::VarDecl*> all(copied.begin(), copied.end());
  for (const ReductionItem& each : placed.directive.reductions)
    if (const clang::VarDecl* variable = variableOf(placed[each.item.object])) all.insert(variable);
  const size_t copies = all.size();
  all.insert(used.begin(), used.end());
  const auto isSized = [](const clang::VarDecl* each) {
    return !objectTypeOf(each)->isIncompleteType() && objectTypeOf(each)->isConstantSizeType();
  };
  const auto precedes = [&](const clang::VarDecl* first, const clang::VarDecl* second) {
    return test(ir::Op::Le,
                as<long>(addressOf(first, placed.point())) + bytesOf(context, objectTypeOf(first)),
                as<long>(addressOf(second, placed.point())));
  };
  const auto expect = [&](const Code& areApart, const std::string& own, const std::string& other) {
    const std::string reason =
        fmt::format("each iteration needs its own '{}', but '{}' is the same object", own, other);
    tests.push_back(
        test(ir::Op::Or, areApart,
             host::all({RT(xmp_rt_may_launch)(), RT(xmp_rt_fall_back)(siteOf(placed), 0, literal(reason))})));
  };
  for (size_t place = 0; place < copies; ++place)
    for (const clang::VarDecl* other : llvm::drop_begin(all, place + 1)) {
      const clang::VarDecl* own = all[place];
      if (!isSized(own) || !isSized(other) ||
          (!mayName(context, own, other) && !mayName(context, other, own)))
        continue;
      expect(test(ir::Op::Or, precedes(own, other), precedes(other, own)), nameOf(own), nameOf(other));
    }
  const llvm::ArrayRef reductions(placed.directive.reductions);
  for (const auto& [place, own] : llvm::enumerate(reductions))
    for (const ReductionItem& other : reductions.drop_front(place + 1))
      if (mayBeOneNumber(context, placed[own.item.object], placed[other.item.object]))
        expect(test(ir::Op::Ne, as<long>(address(valueOf(placed.operand(own.item.object)))),
                    as<long>(address(valueOf(placed.operand(other.item.object))))),
               own.item.name(), other.item.name());
  return tests;
}

}  // namespace xmp
