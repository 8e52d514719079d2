#include "host/stored_subscripts.h"

#include <llvm/Support/SaveAndRestore.h>

#include "host/arrays.h"
#include "host/dereferences.h"

namespace xmp {
namespace {

constexpr const char* kAddressing = "XMP_RT_TO_ADDRESS";

/// An lvalue and all that it is an element or a member of.
std::vector<const clang::Expr*> enclosingObjectsOf(const clang::Expr* lvalue) {
  std::vector<const clang::Expr*> objects;
  for (lvalue = lvalue->IgnoreParenImpCasts(); lvalue != nullptr; lvalue = takenFrom(lvalue))
    objects.push_back(lvalue);
  return objects;
}

}  // namespace

void StoredSubscripts::enter(const clang::Stmt* code) {
  addressed_.clear();
  written_.clear();
  if (mapping_.arrays().empty()) return;
  const auto address = [&](const clang::Expr* lvalue) {
    for (const clang::Expr* each : enclosingObjectsOf(lvalue)) addressed_.insert(each);
  };
  const std::set<const clang::Expr*> dereferenced = dereferencedAddresses(unit_.context, code);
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

const char* StoredSubscripts::purposeOf(const DistributedArray& array, const clang::Expr* expr) const {
  // The probes of `--check` have more to say of a stray access.
  if (unit_.isChecked || Subscripted(expr).subscripts.size() < array.axes.size() ||
      addressed_.contains(expr->IgnoreParenImpCasts()))
    return kAddressing;
  // In `a[k] = a[k] + x`, the read is part of the update.
  const clang::ValueDecl* name = array.declaration;
  return llvm::any_of(written_,
                      [&](const clang::Expr* each) {
                        return declarationOf(Subscripted(each).base) == name &&
                               isSameObject(unit_.context, each, expr);
                      })
             ? "XMP_RT_TO_UPDATE"
             : "XMP_RT_TO_READ";
}

std::string StoredSubscripts::callFor(const DistributedArray& array, size_t axis,
                                      const clang::ArraySubscriptExpr* element, llvm::StringRef purpose) {
  const DistributedArray::Axis& aligned = array.axes[axis];
  const clang::Expr* subscript = element->getIdx();
  const std::string descriptor = descriptorText(unit_, array);
  // `&a[0]` may be where a program counts from, on any node.
  const bool isLookedUp =
      purpose == kAddressing
          ? mapping_.mayWrap(aligned, subscript) && (unit_.isChecked || !constantOf(unit_.context, subscript))
          : mapping_.mayStray(aligned, subscript);
  if (!isLookedUp) {
    if (!aligned.isCyclic) return "";
    const std::string cycle = fmt::format("{}->cycles[{}]", descriptor, axis);
    const std::optional<long> width = array.with->axes[aligned.templateAxis].width;
    return fmt::format("xmp_rt_slot(&{}, {}", cycle, width ? std::to_string(*width) : cycle + ".width");
  }
  const clang::Expr* base = Subscripted(element).base;
  const bool canRepeatBase =
      !array.isOwned() && !base->HasSideEffects(unit_.context) &&
      !contains(base, [&](const clang::Stmt* each) {
        return isa<clang::ArraySubscriptExpr>(each) &&
               mapping_.find(Subscripted(llvm::cast<clang::Expr>(each)).base) != nullptr;
      });
  return fmt::format(
      "xmp_rt_held{}(__FILE__, __LINE__, {}, {}, {}, {}", aligned.isCyclic ? "_slot" : "", descriptor,
      canRepeatBase ? "(long)(" + unit_.source.originalText(base->getSourceRange()) + ")" : "0", axis,
      purpose.str());
}

void StoredSubscripts::rewrite(const DistributedArray& array, const clang::Expr* expr) {
  const llvm::SaveAndRestore<const clang::FunctionDecl*> once(unit_.source.instance, nullptr);
  const char* purpose = purposeOf(array, expr);
  for (size_t axis = Subscripted(expr).subscripts.size(); axis-- > 0;) {
    const auto* element = llvm::cast<clang::ArraySubscriptExpr>(expr->IgnoreParenImpCasts());
    expr = element->getBase();
    try {
      const std::string call = callFor(array, axis, element, purpose);
      if (call.empty()) continue;
      unit_.source.requirePlain(element->getRBracketLoc());
      if (rewritten_.insert(unit_.context.getSourceManager().getSpellingLoc(element->getRBracketLoc()))
              .second)
        unit_.source.around(element->getIdx()->getSourceRange(), call + ", (long)(", "))");
    } catch (const UserError&) {
      // The macro that is in the way is being written out. If it cannot be, the subscript goes untested.
      if (array.axes[axis].isCyclic) throw;
    }
  }
}

}  // namespace xmp
