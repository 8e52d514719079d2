// Which subscripts of distributed dimensions are sure to name an element that the node stores under that
// index. Host code looks all others up as it runs, however they are written.
#include "host/mapping.h"
#include "host/nest.h"

namespace xmp {
namespace {

/// A loop's index, `count` times, plus some number from `low` to `high`.
struct Offset {
  long count = 0, low = 0, high = 0;
};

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
      if (const auto* inner = dyn_cast<clang::ForStmt>(each)) noteCounter(inner);
    });
  }

  std::optional<Offset> of(const clang::Expr* expr) const {
    constexpr long kMost = 1 << 20;
    if (const auto value = constantOf(context_, expr))
      return -kMost < *value && *value < kMost ? std::optional(Offset{0, *value, *value}) : std::nullopt;
    expr = expr->IgnoreParenImpCasts();
    if (const auto counted = counterUses_.find(expr); counted != counterUses_.end()) return counted->second;
    if (const clang::VarDecl* variable = variableOf(expr)) return of(variable);
    const auto* sum = dyn_cast<clang::BinaryOperator>(expr);
    if (sum == nullptr || !sum->isAdditiveOp()) return std::nullopt;
    const auto left = of(sum->getLHS());
    const auto right = of(sum->getRHS());
    if (!left || !right) return std::nullopt;
    return sum->getOpcode() == clang::BO_Add
               ? Offset{left->count + right->count, left->low + right->low, left->high + right->high}
               : Offset{left->count - right->count, left->low - right->high, left->high - right->low};
  }

 private:
  std::optional<Offset> of(const clang::VarDecl* variable) const {
    if (variable == loop_.index) return Offset{1};
    const bool isName = locals_.contains(variable) && variable->hasLocalStorage() && variable->hasInit() &&
                        variable->getType()->isIntegerType() &&
                        context_.getIntWidth(variable->getType()) >= 32 && otherUses_.lookup(variable) == 0 &&
                        !mentions(variable->getInit(), variable);
    return isName ? of(variable->getInit()) : std::nullopt;
  }

  /// Notes the values of the counter of a loop such as `for (k = -2; k <= 2; k++)` in its body.
  void noteCounter(const clang::ForStmt* statement) {
    const std::optional<NestLoop> inner = countedLoopOf(context_, statement);
    const auto isFixed = [&](const clang::Expr* bound) {
      return constantOf(context_, bound) || !contains(bound, [&](const clang::Stmt* each) {
               return variableOf(each) != nullptr && variableOf(each) != loop_.index;
             });
    };
    if (!inner || !isFixed(inner->from) || !isFixed(inner->bound)) return;
    const auto from = of(inner->from);
    const auto to = of(inner->bound);
    if (!from || !to || from->count != to->count) return;
    const long gap = inner->inclusive ? 0 : 1;
    const Offset values = inner->descending ? Offset{to->count, to->low + gap, from->high}
                                            : Offset{to->count, from->low, to->high - gap};
    forEach<clang::DeclRefExpr>(statement->getBody(), [&](const clang::Expr* use) {
      if (variableOf(use) == inner->index) counterUses_[use] = values;
    });
  }

  const clang::ASTContext& context_;
  const NestLoop& loop_;
  std::set<const clang::Decl*> locals_;
  llvm::DenseMap<const clang::VarDecl*, int> otherUses_;  ///< Than reading it.
  std::map<const clang::Expr*, Offset> counterUses_;
};

/// The constants that decide which node owns each index of a template. Absent if some are not constant.
std::optional<std::vector<long>> layoutNumbersOf(const Unit& unit, const Space& space) {
  if (space.isNodes || space.isDeferred) return std::nullopt;
  const Reference& shape = *llvm::find_if(space.declaration->directive.objects,
                                          [&](const Reference& each) { return each.text() == space.name; });
  std::vector<long> numbers{shape.parenthesised ? 1 : 0};
  const auto add = [&](const Placed& placed, const std::optional<Expression>& part) {
    const auto value = part ? unit.integerValue(placed, *part) : XMP_RT_ABSENT;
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

bool areLaidOutAlike(const Unit& unit, const Space& one, const Space& other) {
  if (&one == &other) return true;
  const auto numbers = layoutNumbersOf(unit, one);
  return one.nodes == other.nodes && numbers && numbers == layoutNumbersOf(unit, other);
}

}  // namespace

std::optional<std::pair<long, long>> Mapping::heldOffsets(const Placed& placed, const NestLoop& loop,
                                                          const DistributedArray& array,
                                                          const DistributedArray::Axis& axis) const {
  const Reference& on = placed.directive.on.value();
  if (axis.templateAxis != loop.axis || !areLaidOutAlike(unit_, resolve(placed, on), *array.with))
    return std::nullopt;
  const auto widened = [&](Expression Widths::* side) {
    return loop.widths != nullptr ? unit_.integerValue(placed, loop.widths->*side) : 0;
  };
  const auto shift = unit_.integerValue(placed, on.subscripts[loop.axis].first.value());
  const auto below = widened(&Widths::below);
  const auto above = widened(&Widths::above);
  if (!shift || !below || !above || !axis.offset) return std::nullopt;
  const long own = *shift - *axis.offset;
  return std::pair(own - axis.below.value_or(0) + std::max(*below, 0L),
                   own + axis.above.value_or(0) - std::max(*above, 0L));
}

void Mapping::findHeldSubscripts(const Placed& placed) {
  for (const NestLoop& loop : nestOf(unit_, *this, placed)) {
    if (loop.axis < 0) continue;
    const Offsets offsets(unit_.context, loop);
    forEach<clang::ArraySubscriptExpr>(
        loop.statement->getBody(), [&](const clang::ArraySubscriptExpr* element) {
          const Subscripted use(element);
          const DistributedArray* array = find(use.base);
          if (array == nullptr || use.subscripts.size() > array->axes.size()) return;
          const DistributedArray::Axis& axis = array->axes[use.subscripts.size() - 1];
          const auto offset = offsets.of(element->getIdx());
          const auto held = heldOffsets(placed, loop, *array, axis);
          if (held && offset && offset->count == 1 && offset->low >= held->first &&
              offset->high <= held->second)
            held_.insert(element->getIdx());
        });
  }
}

void Mapping::findHeldSubscripts() {
  for (const Placed& placed : unit_.directives) {
    if (!placed.directive.isLoop() || !placed.directive.on || unit_.reporter.failed()) continue;
    try {
      findHeldSubscripts(placed);
    } catch (const UserError&) {
      continue;  // It is reported when the loop is rewritten.
    }
  }
}

}  // namespace xmp
