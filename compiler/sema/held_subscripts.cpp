// Which subscripts of distributed dimensions are sure to name an element that the node stores under that
// index. Host code looks all others up as it runs, however they are written.
#include "ir/bounds.h"
#include "ir/build.h"
#include "sema/formulas.h"
#include "sema/nest.h"

namespace xmp {
namespace {

/// Bounds subscripts relative to the index of one distributed loop.
class Offsets {
 public:
  Offsets(const clang::ASTContext& context, const NestLoop& loop) : context_(context), loop_(loop) {
    forEach<clang::Stmt>(loop.statement->getBody(), [&](const clang::Stmt* each) {
      if (isa<clang::DeclRefExpr>(each)) ++otherUses_[variableOf(each)];
      if (const auto* cast = dyn_cast<clang::CastExpr>(each);
          cast != nullptr && cast->getCastKind() == clang::CK_LValueToRValue)
        --otherUses_[variableOf(cast)];
      if (const auto* declarations = dyn_cast<clang::DeclStmt>(each))
        locals_.insert(declarations->decl_begin(), declarations->decl_end());
      if (const auto* inner = dyn_cast<clang::ForStmt>(each))
        if (const std::optional<NestLoop> counted = countedLoopOf(context, inner)) inner_.push_back(*counted);
    });
  }

  ir::Interval of(const clang::Expr* subscript) {
    const ir::Expr formula = formulas_.of(subscript);
    if (!formula) return {};
    ir::Bounds bounds;
    for (const NestLoop& inner : inner_) {
      if (!contains(inner.statement->getBody(), [&](const clang::Stmt* each) { return each == subscript; }))
        continue;
      const ir::Expr from = fixed(inner.from);
      ir::Expr last = fixed(inner.bound);
      if (last && !inner.inclusive) last = last + ir::index(inner.descending ? 1 : -1);
      if (from && last)
        bounds.assume(formulas_.variable(inner.index), inner.descending ? last : from,
                      inner.descending ? from : last);
    }
    return bounds.of(formula - ir::ref(formulas_.variable(loop_.index)));
  }

 private:
  /// Null unless a bound is a formula of the distributed index alone.
  ir::Expr fixed(const clang::Expr* bound) {
    const auto isOther = [&](const clang::Stmt* each) {
      return variableOf(each) != nullptr && variableOf(each) != loop_.index;
    };
    return constantOf(context_, bound) || !contains(bound, isOther) ? formulas_.of(bound) : nullptr;
  }

  const clang::Expr* definitionOf(const clang::VarDecl* variable) const {
    const bool isName = locals_.contains(variable) && variable->hasLocalStorage() && variable->hasInit() &&
                        variable->getType()->isIntegerType() &&
                        context_.getIntWidth(variable->getType()) >= 32 && otherUses_.lookup(variable) == 0 &&
                        !mentions(variable->getInit(), variable);
    const auto isSteady = [&](const clang::Stmt* each) {
      const clang::VarDecl* used = isa<clang::DeclRefExpr>(each) ? variableOf(each) : nullptr;
      return used == nullptr || otherUses_.lookup(used) == 0 ||
             llvm::any_of(inner_, [&](const NestLoop& inner) {
               return inner.index == used && isWithin(context_, at(variable), inner.statement->getBody());
             });
    };
    return isName && !contains(variable->getInit(), std::not_fn(isSteady)) ? variable->getInit() : nullptr;
  }

  const clang::ASTContext& context_;
  const NestLoop& loop_;
  std::set<const clang::Decl*> locals_;
  llvm::DenseMap<const clang::VarDecl*, int> otherUses_;  ///< Than reading it.
  std::vector<NestLoop> inner_;
  Formulas formulas_{context_, [this](const clang::VarDecl* each) { return definitionOf(each); }};
};

/// The constants that decide which node owns each index of a template. Absent if some are not constant.
std::optional<std::vector<long>> layoutNumbersOf(const Space& space) {
  if (space.isNodes || space.isDeferred) return std::nullopt;
  const Reference& shape = *llvm::find_if(space.declaration->directive.objects,
                                          [&](const Reference& each) { return each.text() == space.name; });
  std::vector<long> numbers{shape.parenthesised ? 1 : 0};
  const auto add = [&](const Placed& placed, const std::optional<Expression>& part) {
    const auto value = part ? placed.integerValue(*part) : XMP_RT_ABSENT;
    if (value) numbers.push_back(*value);
    return value.has_value();
  };
  for (const auto& [range, format] : llvm::zip(shape.subscripts, space.distribution->directive.formats)) {
    numbers.push_back(static_cast<long>(format.kind));
    if (format.kind == Format::Kind::Gblock || !add(*space.declaration, range.first) ||
        !add(*space.declaration, range.second) || !add(*space.distribution, format.argument))
      return std::nullopt;
  }
  return numbers;
}

bool areLaidOutAlike(const Space& one, const Space& other) {
  if (&one == &other) return true;
  const auto numbers = layoutNumbersOf(one);
  return one.nodes == other.nodes && numbers && numbers == layoutNumbersOf(other);
}

}  // namespace

std::optional<std::pair<long, long>> Mapping::heldOffsets(const Placed& placed, const NestLoop& loop,
                                                          const DistributedArray& array,
                                                          const DistributedArray::Axis& axis) const {
  const Reference& on = placed.directive.on.value();
  if (axis.templateAxis != loop.axis || !areLaidOutAlike(resolve(placed, on), *array.with))
    return std::nullopt;
  const auto widened = [&](Expression Widths::* side) {
    return loop.widths != nullptr ? placed.integerValue(loop.widths->*side) : 0;
  };
  const auto shift = placed.integerValue(on.subscripts[loop.axis].first.value());
  const auto below = widened(&Widths::below);
  const auto above = widened(&Widths::above);
  if (!shift || !below || !above || !axis.offset) return std::nullopt;
  const long own = *shift - *axis.offset;
  return std::pair(own - axis.below.value_or(0) + std::max(*below, 0L),
                   own + axis.above.value_or(0) - std::max(*above, 0L));
}

void Mapping::findHeldSubscripts(const Placed& placed) try {
  for (const NestLoop& loop : nestOf(*this, placed)) {
    if (loop.axis < 0) continue;
    Offsets offsets(program_.context, loop);
    forEach<clang::ArraySubscriptExpr>(
        loop.statement->getBody(), [&](const clang::ArraySubscriptExpr* element) {
          const Subscripted use(element);
          const DistributedArray* array = find(use.base);
          if (array == nullptr || use.subscripts.size() > array->axes.size()) return;
          const DistributedArray::Axis& axis = array->axes[use.subscripts.size() - 1];

          const auto held = heldOffsets(placed, loop, *array, axis);
          if (held && offsets.of(element->getIdx()).isWithin(held->first, held->second))
            held_.insert(element->getIdx());
        });
  }
} catch (const UserError&) {
  return;  // It is reported when the loop is checked.
}

}  // namespace xmp
