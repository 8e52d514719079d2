#include "rewrite/arrays/stored_subscripts.h"

#include <llvm/Support/SaveAndRestore.h>

#include "analysis/dereferences.h"
#include "host/values.h"
#include "rewrite/indirect/lent.h"

namespace xmp {
namespace {

using namespace host;

/// An lvalue and all that it is an element or a member of.
std::vector<const clang::Expr*> enclosingObjectsOf(const clang::Expr* lvalue) {
  std::vector<const clang::Expr*> objects;
  for (lvalue = lvalue->IgnoreParenImpCasts(); lvalue != nullptr; lvalue = takenFrom(lvalue))
    objects.push_back(lvalue);
  return objects;
}

}  // namespace

StoredSubscripts::StoredSubscripts(const Program& program, const Mapping& mapping, Editor& editor,
                                   bool isChecked)
    : context_(program.context),
      mapping_(mapping),
      editor_(editor),
      isChecked_(isChecked),
      lent_(indirect::lentElements(program, mapping)) {}

void StoredSubscripts::enter(const clang::Stmt* code) {
  addressed_.clear();
  written_.clear();
  if (mapping_.arrays().empty()) return;
  const auto address = [&](const clang::Expr* lvalue) {
    for (const clang::Expr* each : enclosingObjectsOf(lvalue)) addressed_.insert(each);
  };
  const std::set<const clang::Expr*> dereferenced = dereferencedAddresses(context_, code);
  forEach<clang::Expr>(code, [&](const clang::Expr* each) {
    if (const clang::Expr* target = assignedBy(each))
      llvm::append_range(written_, enclosingObjectsOf(target));
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(each);
        unary != nullptr && unary->getOpcode() == clang::UO_AddrOf)
      dereferenced.contains(unary) ? llvm::append_range(written_, enclosingObjectsOf(unary->getSubExpr()))
                                   : address(unary->getSubExpr());
    // A node may pass a directive's item without taking part.
    if (isMarker(each))
      for (const clang::Expr* argument : llvm::cast<clang::CallExpr>(each)->arguments())
        address(operandOf(argument));
  });
}

Int StoredSubscripts::purposeOf(const DistributedArray& array, const clang::Expr* expr) const {
  // The probes of `--check` have more to say of a stray access.
  if (isChecked_) return RT(XMP_RT_TO_ADDRESS);
  const std::vector<const clang::Expr*> subscripts = Subscripted(expr).subscripts;
  if (subscripts.size() < array.axes.size() || addressed_.contains(expr->IgnoreParenImpCasts()))
    return lent_.contains(expr->IgnoreParenImpCasts()) && !constantOf(context_, subscripts.front())
               ? RT(XMP_RT_TO_LEND)
               : RT(XMP_RT_TO_ADDRESS);
  // In `a[k] = a[k] + x`, the read is part of the update.
  const clang::ValueDecl* name = array.declaration;
  return llvm::any_of(written_,
                      [&](const clang::Expr* each) {
                        return declarationOf(Subscripted(each).base) == name &&
                               isSameObject(context_, each, expr);
                      })
             ? RT(XMP_RT_TO_UPDATE)
             : RT(XMP_RT_TO_READ);
}

Code StoredSubscripts::callFor(const DistributedArray& array, size_t axis,
                               const clang::ArraySubscriptExpr* element, const Int& purpose) {
  const DistributedArray::Axis& aligned = array.axes[axis];
  const clang::Expr* subscript = element->getIdx();
  const Descriptor descriptor = descriptorOf(array);
  const Long global = as<long>(hole());
  // `&a[0]` may be where a program counts from, on any node.
  const bool isLookedUp =
      purpose == RT(XMP_RT_TO_ADDRESS)
          ? mapping_.mayWrap(aligned, subscript) && (isChecked_ || !constantOf(context_, subscript))
          : mapping_.mayStray(aligned, subscript);
  if (!isLookedUp) {
    if (!aligned.isCyclic) return {};
    const auto cycle = descriptor[MEMBER(cycles)][axis];
    const std::optional<long> width = array.with->axes[aligned.templateAxis].width;
    return RT(xmp_rt_slot)(address(cycle), width ? *width : cycle[MEMBER(width)], global);
  }
  const clang::Expr* base = Subscripted(element).base;
  const bool canRepeatBase =
      !array.isOwned() && !base->HasSideEffects(context_) && !contains(base, [&](const clang::Stmt* each) {
        return isa<clang::ArraySubscriptExpr>(each) &&
               mapping_.find(Subscripted(llvm::cast<clang::Expr>(each)).base) != nullptr;
      });
  return (aligned.isCyclic ? RT(xmp_rt_held_slot) : RT(xmp_rt_held))(
      kThisFile, kThisLine, descriptor, canRepeatBase ? as<long>(original(base)) : 0, axis, purpose, global);
}

void StoredSubscripts::rewrite(const DistributedArray& array, const clang::Expr* expr) {
  const llvm::SaveAndRestore<const clang::FunctionDecl*> once(editor_.source.instance, nullptr);
  const Int purpose = purposeOf(array, expr);
  for (size_t axis = Subscripted(expr).subscripts.size(); axis-- > 0;) {
    const auto* element = llvm::cast<clang::ArraySubscriptExpr>(expr->IgnoreParenImpCasts());
    expr = element->getBase();
    try {
      const Code call = callFor(array, axis, element, purpose);
      if (!call) continue;
      editor_.source.requirePlain(element->getRBracketLoc());
      if (rewritten_.insert(context_.getSourceManager().getSpellingLoc(element->getRBracketLoc())).second)
        editor_.surround(element->getIdx(), call);
    } catch (const UserError&) {
      // The macro that is in the way is being written out. If it cannot be, the subscript goes untested.
      if (array.axes[axis].isCyclic) throw;
    }
  }
}

}  // namespace xmp
