#include "sema/double_reductions.h"

#include "support/reductions.h"

namespace xmp {
namespace {

/// Searches backward from a directive for what last changed one of its items.
class LastChange {
 public:
  LastChange(const Program& program, const Placed& placed, const ReductionItem& reduction)
      : program_(program),
        placed_(placed),
        reduction_(reduction),
        object_(placed[reduction.item.object]),
        variable_(rootOf(object_)) {}

  /// Null unless that is a reduction.
  const Placed* reduction() {
    if (variable_ != nullptr) searchBefore(placed_.function->getBody());
    return hasOtherChange_ ? nullptr : found_;
  }

 private:
  static const clang::VarDecl* rootOf(const clang::Expr* object) {
    while (takenFrom(object) != nullptr) object = takenFrom(object);
    return variableOf(object);
  }

  bool isSettled() const { return found_ != nullptr || hasOtherChange_; }

  /// Visits the statements in `code` that precede the directive, nearest first. False if it is not there.
  bool searchBefore(const clang::Stmt* code) {
    if (code == placed_.statement) return true;
    if (code == nullptr) return false;
    const auto parts = partsOf(code);
    const auto* holder = llvm::find_if(parts, [&](const clang::Stmt* part) { return searchBefore(part); });
    if (holder == parts.end()) return false;
    // A loop around the directive may have changed the item in its last turn.
    hasOtherChange_ |= !isSettled() && !isa<clang::CompoundStmt, clang::IfStmt>(code);
    while (isa<clang::CompoundStmt>(code) && holder != parts.begin() && !isSettled()) visit(*--holder);
    return true;
  }

  void visit(const clang::Stmt* code) {
    if (code == nullptr || isa<clang::UnaryExprOrTypeTraitExpr>(code)) return;
    if (const Placed* earlier = program_.placedAt(code); earlier != nullptr && reducesAlike(*earlier)) {
      found_ = earlier;
      return;
    }
    const auto* cast = dyn_cast<clang::CastExpr>(code);
    if (cast != nullptr && cast->getCastKind() == clang::CK_LValueToRValue &&
        !cast->getType()->isPointerType())
      return;
    const clang::FunctionDecl* callee = calleeOf(code);
    const bool isLibrary = callee != nullptr && isInSystemHeader(program_.context, callee->getLocation());
    hasOtherChange_ |=
        (isa<clang::DeclRefExpr>(code) && variableOf(code) == variable_) ||
        isa<clang::LabelStmt, clang::SwitchCase>(code) ||
        (isa<clang::CallExpr>(code) && !isMarker(code) && !isLibrary && !variable_->hasLocalStorage());
    if (isMarker(code)) {
      hasOtherChange_ |= mentions(code, variable_);
      return;
    }
    for (const clang::Stmt* part : partsOf(code)) visit(part);
  }

  /// Two reductions with different `on` clauses, or after a `*`, may each cover one dimension of the nodes.
  bool reducesAlike(const Placed& earlier) const {
    const Directive& directive = earlier.directive;
    const auto isPartial = [](const Subscript& each) { return each.isStar || each.isRange; };
    const bool coversAll =
        directive.isLoop()
            ? directive.on && !(placed_.directive.on && llvm::any_of(directive.on->subscripts, isPartial))
            : !directive.on;
    return coversAll && earlier.parent == placed_.parent &&
           llvm::any_of(directive.reductions, [&](const ReductionItem& each) {
             return each.op == reduction_.op && !each.isLocal &&
                    isSameObject(program_.context, earlier[each.item.object], object_) &&
                    (each.item.sections.empty() || reduction_.item.sections.empty());
           });
  }

  const Program& program_;
  const Placed& placed_;
  const ReductionItem& reduction_;
  const clang::Expr* object_;
  const clang::VarDecl* variable_;
  const Placed* found_ = nullptr;
  bool hasOtherChange_ = false;
};

}  // namespace

void warnIfReducedTwice(const Program& program, Reporter& reporter, const Placed& placed,
                        const ReductionItem& reduction) {
  if (isIdempotent(reduction.op)) return;
  if (const Placed* earlier = LastChange(program, placed, reduction).reduction())
    reporter.warn(Warning::DoubleReduction,
                  {reduction.item.object.where(),
                   fmt::format("'{}' is already reduced, so this counts the result once for each node",
                               reduction.item.object.text()),
                   earlier->directive.where, "it is reduced here"});
}

}  // namespace xmp
