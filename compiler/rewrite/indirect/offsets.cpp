#include "rewrite/indirect/offsets.h"

namespace xmp::indirect {
namespace {

struct Offset {
  const clang::Expr* name = nullptr;
  const clang::Expr* sum = nullptr;  ///< Null unless it can only be meant as a subscript.
};

/// Whether some code, or that which sets its variables, has a part of some kind.
bool derivesFrom(const Body& body, const clang::Stmt* code,
                 const std::function<bool(const clang::Stmt*)>& isOne,
                 std::set<const clang::VarDecl*> seen = {}) {
  return contains(code, [&](const clang::Stmt* each) {
    const clang::VarDecl* variable = isa<clang::DeclRefExpr>(each) ? variableOf(each) : nullptr;
    return isOne(each) ||
           (variable != nullptr && std::ranges::count(body.nest, variable, &NestLoop::index) == 0 &&
            seen.insert(variable).second &&
            llvm::any_of(body.definitionsOf(variable), [&](const Body::Definition& set) {
              return derivesFrom(body, set.value, isOne, seen);
            }));
  });
}

bool followsIndex(const Body& body, const clang::Stmt* code) {
  return derivesFrom(body, code, [&](const clang::Stmt* each) {
    return std::ranges::count(body.nest, variableOf(each), &NestLoop::index) > 0;
  });
}

/// As in `x + (i - first)`. Wrapping by the array's extent, or by the loop's bound, leaves an index global.
bool mayMakeLocal(const Body& body, const DistributedArray& array, const clang::Stmt* step) {
  const auto* binary = dyn_cast<clang::BinaryOperator>(step);
  if (binary == nullptr) return isa<clang::CallExpr>(step);
  const clang::Expr* right = binary->getRHS();
  const std::optional<long> number = constantOf(body.context, right);
  const std::optional<long> extent = array.axes.front().extent;
  const auto isBound = [&](const NestLoop& loop) { return isSameObject(body.context, loop.bound, right); };
  switch (binary->getOpcode()) {
    case clang::BO_Sub: return !number && !followsIndex(body, right);
    case clang::BO_Rem: return number && extent ? number != extent : llvm::none_of(body.nest, isBound);
    case clang::BO_And: return !number || *number + 1 != extent;
    default: return binary->getOpcode() == clang::BO_Div;
  }
}

std::vector<Offset> offsetsIn(const Body& body, const Slicer& slicer) {
  std::vector<Offset> offsets;
  forEach<clang::Expr>(body.nest.back().statement->getBody(), [&](const clang::Expr* name) {
    const DistributedArray* array =
        isa<clang::DeclRefExpr, clang::MemberExpr>(name) ? body.mapping.find(name) : nullptr;
    if (array == nullptr || !array->axes.front().distributed || array->axes.front().fullShadow) return;
    const auto isGlobal = [&](const clang::Expr* offset) {
      return !derivesFrom(body, offset, [&](const clang::Stmt* each) {
        return mayMakeLocal(body, *array, each);
      }) && (slicer.comesFromMemory(offset) || followsIndex(body, offset));
    };
    const clang::Expr* sum = nullptr;
    bool isDisguised = false;  // By a cast or a choice.
    for (const auto& [each, child] : body.around(name)) {
      const auto* binary = dyn_cast<clang::BinaryOperator>(each);
      const auto* element = dyn_cast<clang::ArraySubscriptExpr>(each);
      const auto* outer = dyn_cast<clang::Expr>(each);
      if (element != nullptr && (isDisguised || (sum != nullptr && !isGlobal(sum))) &&
          isGlobal(element->getIdx()))
        return offsets.push_back({name, nullptr});
      if (binary != nullptr && binary->isAdditiveOp() && binary->getType()->isPointerType() && !isDisguised) {
        sum = binary;
      } else if (isa<clang::ExplicitCastExpr, clang::ConditionalOperator>(each) &&
                 outer->getType()->isPointerType() && sum == nullptr) {
        isDisguised = true;
      } else if (!isa<clang::ParenExpr, clang::ImplicitCastExpr>(each)) {
        break;
      }
    }
    if (sum != nullptr && isGlobal(sum))
      offsets.push_back({name, slicer.comesFromMemory(sum) ? nullptr : sum});
  });
  return offsets;
}

}  // namespace

std::vector<Edit> subscriptedOffsets(const Body& body, const Slicer& slicer, const Spelling& spelling) {
  std::vector<Edit> edits;
  for (const Offset& each : offsetsIn(body, slicer)) {
    if (each.sum == nullptr) continue;
    // A row of a distributed array has no address of its own.
    const clang::Stmt* whole = each.sum;
    for (const auto& [outer, child] : body.around(each.sum)) {
      const auto* unary = dyn_cast<clang::UnaryOperator>(outer);
      if (unary != nullptr && unary->getOpcode() == clang::UO_Deref) whole = unary;
      if (!isa<clang::ParenExpr>(outer)) break;
    }
    const clang::CharSourceRange range = spelling.rangeOf(whole->getSourceRange());
    const std::string subscript = spelling.of(each.sum, [&](const clang::Expr* part) {
      return part == each.name ? std::optional<std::string>("0") : std::nullopt;
    });
    edits.push_back(
        {range.getBegin(), range.getEnd(),
         fmt::format("({}{}[{}])", whole == each.sum ? "&" : "", spelling.of(each.name), subscript)});
  }
  return edits;
}

void refuseLoadedOffsets(const Body& body, Reporter& reporter) {
  for (const Offset& each : offsetsIn(body, Slicer(body)))
    reporter.attempt([&] {
      throw UserError{
          at(each.name),
          fmt::format("'{0}' alone is the address of this node's part; for a global index write '&{0}[k]', "
                      "and for a local one set a pointer to '{0}' before the loop",
                      nameOf(declarationOf(each.name)))};
    });
}

}  // namespace xmp::indirect
