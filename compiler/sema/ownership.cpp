#include "sema/ownership.h"

#include "frontend/standard_types.h"
#include "sema/formulas.h"

namespace xmp {
namespace {

class OwnershipCheck {
 public:
  OwnershipCheck(const Program& program, Reporter& reporter, const Mapping& mapping, const Placed& placed,
                 const std::vector<NestLoop>& nest, const OwnershipFacts& facts)
      : facts_(facts),
        program_(program),
        reporter_(reporter),
        mapping_(mapping),
        placed_(placed),
        on_(placed.directive.on.value()),
        space_(mapping.resolve(placed, on_)),
        nest_(nest) {}

  SharedTargets run() {
    const clang::Stmt* body = nest_.back().statement->getBody();
    std::set<const clang::Expr*> written;
    std::set<const clang::Expr*> unevaluated;
    forEach<clang::Expr>(body, [&](const clang::Expr* expr) {
      if (const clang::Expr* target = assignedBy(expr)) {
        while (const auto* member = dyn_cast<clang::MemberExpr>(target->IgnoreParenImpCasts()))
          target = member->getBase();
        written.insert(target->IgnoreParenImpCasts());
      }
      if (isa<clang::UnaryExprOrTypeTraitExpr>(expr))
        forEach<clang::Expr>(expr, [&](const clang::Expr* operand) { unevaluated.insert(operand); });
      // The library's algorithms do not use the element at a range's end.
      if (const clang::FunctionDecl* callee = calleeOf(expr);
          callee != nullptr && callee->isInStdNamespace() && Arguments(expr).values.size() > 1)
        if (const clang::Expr* end = addressTakenBy(Arguments(expr).values[1]->IgnoreParenImpCasts()))
          unevaluated.insert(end->IgnoreParens());
      if (!isa<clang::ArraySubscriptExpr>(expr) || expr->getType()->isArrayType() ||
          unevaluated.contains(expr))
        return;
      const Subscripted use(expr);
      if (const DistributedArray* array = mapping_.find(use.base)) {
        if (use.subscripts.size() < array->axes.size()) return;
        for (const NestLoop& loop : nest_)
          reporter_.attempt([&] { checkDistributed(*array, use, loop, written.contains(expr)); });
      } else if (const auto carrier = facts_.carriers.find(declarationOf(use.base));
                 carrier != facts_.carriers.end()) {
        if (follows(use) && warned_.insert(carrier->first).second)
          reporter_.warn(
              Warning::Ownership,
              {at(use.base), fmt::format("'{}' points to this node's part of '{}', so it takes no global "
                                         "subscript unless it is aligned too",
                                         nameOf(carrier->first), nameOf(carrier->second->declaration))});
      } else if (written.contains(expr)) {
        checkUnaligned(use);
      }
    });
    return sharedTargets_;
  }

 private:
  void checkDistributed(const DistributedArray& array, const Subscripted& use, const NestLoop& loop,
                        bool written) {
    const auto axis = std::ranges::find(array.axes, loop.axis, &DistributedArray::Axis::templateAxis);
    if (loop.axis < 0 || array.with != &space_ || axis == array.axes.end() || !axis->distributed) return;
    const clang::Expr* subscript = use.subscripts[axis - array.axes.begin()];
    const std::string name = nameOf(array.declaration);
    if (axis->fullShadow && !written) {
      if (!mentions(subscript, loop.index) && sweepsFreely(variableOf(subscript), loop.index))
        requireReflect(array, subscript);
      return;
    }
    const clang::VarDecl* named = variableOf(subscript);
    const clang::Expr* formula = named != nullptr && named->hasInit() ? named->getInit() : subscript;
    if (const auto* wrapped = dyn_cast<clang::BinaryOperator>(formula->IgnoreParenImpCasts());
        wrapped != nullptr && wrapped->getOpcode() == clang::BO_Rem &&
        mentions(wrapped->getLHS(), loop.index) && (named == nullptr || axis->hasPartialShadow()))
      return checkWrapping(array, *axis, subscript, written);
    const auto linear = linearOf(program_.context, subscript);
    if (!linear) return;
    if (linear->variable != loop.index) {
      if (linear->variable == nullptr ? !testsIndex(loop) : sweepsFreely(linear->variable, loop.index))
        reporter_.warn(
            Warning::Ownership,
            {at(subscript),
             fmt::format("this subscript does not follow '{}', so it may name an element of '{}' that "
                         "another node owns",
                         nameOf(loop.index), name)});
      return;
    }
    const auto shift = placed_.integerValue(on_.subscripts[loop.axis].first.value());
    if (!shift || !axis->offset || !axis->below || !axis->above) return;
    const long distance =
        linear->offset + *axis->offset - *shift + (space_.isNodes && on_.parenthesised ? 1 : 0);
    const auto widened = [&](Expression Widths::* side) {
      const long width =
          loop.widths != nullptr ? placed_.integerValue(loop.widths->*side).value_or(-XMP_RT_FAR) : 0;
      return placed_.directive.reshaping == XMP_RT_EXPAND ? width : std::max(width, 0L);
    };
    const long below = widened(&Widths::below) - distance;
    const long above = widened(&Widths::above) + distance;
    const auto fitsAround = [&](long period) {
      return below + period <= *axis->below && above - period <= *axis->above;
    };
    if (!fitsAround(0) && axis->hasPartialShadow() && axis->extent &&
        (fitsAround(*axis->extent) || fitsAround(-*axis->extent)))
      return;
    if (!axis->fullShadow && (below > *axis->below || above > *axis->above)) {
      const UserError beyond{
          at(subscript),
          fmt::format("this reaches {} {} the iteration's own element of '{}', past its shadow",
                      below > *axis->below ? below : above, below > *axis->below ? "below" : "above", name),
          array.completion().directive.where,
          array.shadow != nullptr ? "widen the shadow here" : "add a 'shadow' after this"};
      // XcalableMP allows it where the program keeps the element on the node, as at a boundary.
      if (placed_.directive.kind == Directive::Kind::DeviceLoop) throw UserError(beyond);
      reporter_.warn(Warning::Shadow, beyond);
    } else if (written && distance != 0 && !program_.has(Directive::Kind::ReduceShadow)) {
      reporter_.warn(
          Warning::Shadow,
          {at(subscript),
           fmt::format("this may write a shadow of '{}', which the element's owner never sees", name)});
    } else if (distance != 0 && !written) {
      requireReflect(array, subscript);
    }
  }

  bool isPeriodic(const DistributedArray& array) const {
    return facts_.periodic.contains(array.declaration) || facts_.periodic.contains(nullptr) ||
           (!array.isOwned() && !facts_.periodic.empty());
  }

  void checkWrapping(const DistributedArray& array, const DistributedArray::Axis& axis,
                     const clang::Expr* subscript, bool written) {
    const bool isMappedHere =
        program_.context.getSourceManager().isInMainFile(decode(array.alignment->directive.where));
    const bool isServed =
        (isPeriodic(array) && (!written || program_.has(Directive::Kind::ReduceShadow))) || !isMappedHere;
    if (!axis.hasPartialShadow() || !isServed)
      reporter_.warn(
          Warning::Shadow,
          {at(subscript), fmt::format("this subscript wraps around '{}', which needs a shadow and a '{}' "
                                      "with 'width(/periodic/...)'",
                                      nameOf(array.declaration), written ? "reduce_shadow" : "reflect")});
  }

  static bool testsIndex(const NestLoop& loop) {
    return contains(loop.statement->getBody(), [&](const clang::Stmt* each) {
      const auto* test = dyn_cast<clang::BinaryOperator>(each);
      return test != nullptr && test->isEqualityOp() && mentions(test, loop.index);
    });
  }

  /// An array that a header maps may be reflected in another file.
  void requireReflect(const DistributedArray& array, const clang::Expr* subscript) {
    const bool isFilled = facts_.reflected.contains(array.declaration) || !array.isOwned() ||
                          facts_.reflectsPointers || placed_.directive.reshaping ||
                          llvm::any_of(program_.directives, [&](const Placed& each) {
                            return each.directive.reshaping == XMP_RT_EXPAND &&
                                   mentions(each.body, dyn_cast<clang::VarDecl>(array.declaration));
                          });
    if (program_.context.getSourceManager().isInMainFile(decode(array.alignment->directive.where)) &&
        !isFilled && warned_.insert(array.declaration).second)
      reporter_.warn(Warning::Shadow,
                     {at(subscript), fmt::format("this reads a shadow of '{}', which no 'reflect' fills",
                                                 nameOf(array.declaration))});
  }

  /// Whether a variable counts a loop of the nest whose start has nothing to do with `index`.
  bool sweepsFreely(const clang::VarDecl* variable, const clang::VarDecl* index) const {
    return contains(placed_.body, [&](const clang::Stmt* each) {
      const auto* loop = dyn_cast<clang::ForStmt>(each);
      return loop != nullptr && variable != nullptr && counterOf(loop) == variable &&
             !(mentions(loop->getInit(), index) && mentions(loop->getCond(), index));
    });
  }

  bool follows(const Subscripted& use) const {
    return llvm::any_of(use.subscripts, [&](const clang::Expr* subscript) {
      return llvm::any_of(
          nest_, [&](const NestLoop& loop) { return loop.axis >= 0 && mentions(subscript, loop.index); });
    });
  }

  /// Whether it leads to one place in all of a device loop's iterations, so that no iteration has its own
  /// copy.
  bool isSharedPointer(const clang::VarDecl* variable) const {
    return placed_.directive.kind == Directive::Kind::DeviceLoop && variable->getType()->isPointerType() &&
           !mentions(placed_.marker, variable) && !contains(placed_.body, [&](const clang::Stmt* each) {
             return variableOf(assignedBy(each)) == variable;
           });
  }

  void checkUnaligned(const Subscripted& use) {
    const clang::VarDecl* variable = variableOf(use.base);
    const auto isReduced = [&](const ReductionItem& reduction) {
      return variableOf(placed_[reduction.item.object]) == variable;
    };

    if (variable == nullptr || isWithin(program_.context, at(variable), placed_.body) ||
        llvm::any_of(placed_.directive.reductions, isReduced) ||
        llvm::any_of(placed_.directive.lastPrivates,
                     [&](const Item& item) { return variableOf(placed_[item.object]) == variable; }) ||
        !(follows(use) || isSharedPointer(variable)) || identifierOf(variable).starts_with("xmp__") ||
        (program_.has(Directive::Kind::Atomic) && program_.isReducedApart(variable)) ||
        !warned_.insert(variable).second)
      return;
    const UserError warning{
        at(use.base),
        fmt::format("'{}' is not aligned, so each node writes only its own iterations' part of its copy",
                    nameOf(variable))};
    follows(use) ? reporter_.warn(Warning::UnalignedWrite, warning)
                 : void(sharedTargets_.emplace_back(variable, warning));
  }

  const OwnershipFacts& facts_;
  const Program& program_;
  Reporter& reporter_;
  const Mapping& mapping_;
  const Placed& placed_;
  const Reference& on_;
  const Space& space_;
  const std::vector<NestLoop>& nest_;
  std::set<const clang::ValueDecl*> warned_;
  SharedTargets sharedTargets_;
};

}  // namespace

OwnershipFacts::OwnershipFacts(const Program& program, const Mapping& mapping) {
  for (const Placed& placed : program.directives)
    for (const Item& item : placed.directive.items) {
      const DistributedArray* array = mapping.find(placed[item.object]);
      if (array == nullptr) continue;
      if (llvm::any_of(placed.directive.widths, std::mem_fn(&Widths::isModified)))
        periodic.insert(array->isOwned() ? array->declaration : nullptr);
      if (placed.directive.kind != Directive::Kind::Reflect) continue;
      reflected.insert(array->declaration);
      reflectsPointers |= !array->isOwned();
    }
  const auto note = [&](const clang::ValueDecl* holder, const clang::Expr* value) {
    const DistributedArray* array =
        holder != nullptr && value != nullptr && mapping.firstOf(holder) == nullptr
            ? mapping.find(value->IgnoreParenCasts())
            : nullptr;
    if (array != nullptr && !llvm::all_of(array->axes, std::mem_fn(&DistributedArray::Axis::isWhole)))
      carriers[holder] = array;
  };
  for (const clang::FunctionDecl* function :
       mapping.arrays().empty() ? std::nullopt : llvm::ArrayRef(program.functions))
    forEach<clang::Stmt>(function->getBody(), [&](const clang::Stmt* each) {
      if (const auto* assignment = dyn_cast<clang::BinaryOperator>(each);
          assignment != nullptr && assignment->isAssignmentOp())
        note(declarationOf(assignment->getLHS()), assignment->getRHS());
      if (const auto* declarations = dyn_cast<clang::DeclStmt>(each))
        for (const clang::Decl* declared : declarations->decls())
          if (const auto* variable = dyn_cast<clang::VarDecl>(declared)) note(variable, variable->getInit());
      if (const clang::FunctionDecl* callee =
              calleeOf(each) != nullptr ? calleeOf(each)->getDefinition() : nullptr)
        for (const auto& [parameter, argument] :
             llvm::zip(callee->parameters(), Arguments(llvm::cast<clang::Expr>(each)).values))
          note(parameter, argument);
    });
}

SharedTargets checkOwnership(const Program& program, Reporter& reporter, const Mapping& mapping,
                             const Placed& placed, const std::vector<NestLoop>& nest,
                             const OwnershipFacts& facts) {
  return placed.directive.on ? OwnershipCheck(program, reporter, mapping, placed, nest, facts).run()
                             : SharedTargets();
}

}  // namespace xmp
