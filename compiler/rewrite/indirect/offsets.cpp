#include "rewrite/indirect/offsets.h"

namespace xmp::indirect {
namespace {

struct Offset {
  const clang::Expr* name = nullptr;
  const clang::Expr* sum = nullptr;
  bool isLoaded = false;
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

std::vector<Offset> offsetsIn(const Body& body, const Slicer& slicer) {
  const auto isIndex = [&](const clang::Stmt* each) {
    return std::ranges::count(body.nest, variableOf(each), &NestLoop::index) > 0;
  };
  // As in `x + (i - first)`.
  const auto mayMakeLocal = [&](const clang::Stmt* each) {
    const auto* binary = dyn_cast<clang::BinaryOperator>(each);
    return (binary != nullptr && binary->getOpcode() == clang::BO_Sub &&
            !constantOf(body.context, binary->getRHS())) ||
           (binary != nullptr &&
            llvm::is_contained({clang::BO_Rem, clang::BO_Div, clang::BO_And}, binary->getOpcode())) ||
           isa<clang::CallExpr>(each);
  };
  std::vector<Offset> offsets;
  forEach<clang::Expr>(body.nest.back().statement->getBody(), [&](const clang::Expr* name) {
    const DistributedArray* array =
        isa<clang::DeclRefExpr, clang::MemberExpr>(name) ? body.mapping.find(name) : nullptr;
    if (array == nullptr || !array->axes.front().distributed || array->axes.front().fullShadow) return;
    const clang::Expr* sum = nullptr;
    for (const auto& [each, child] : body.around(name)) {
      const auto* binary = dyn_cast<clang::BinaryOperator>(each);
      if (binary != nullptr && binary->isAdditiveOp() && binary->getType()->isPointerType()) {
        sum = binary;
      } else if (!isa<clang::ParenExpr, clang::ImplicitCastExpr>(each)) {
        break;
      }
    }
    if (sum == nullptr || derivesFrom(body, sum, mayMakeLocal)) return;
    const bool isLoaded = slicer.comesFromMemory(sum);
    if (isLoaded || derivesFrom(body, sum, isIndex)) offsets.push_back({name, sum, isLoaded});
  });
  return offsets;
}

}  // namespace

std::vector<Edit> subscriptedOffsets(const Body& body, const Slicer& slicer, const Spelling& spelling) {
  std::vector<Edit> edits;
  for (const Offset& each : offsetsIn(body, slicer)) {
    if (each.isLoaded) continue;
    const clang::CharSourceRange range = spelling.rangeOf(each.sum->getSourceRange());
    const std::string subscript = spelling.of(each.sum, [&](const clang::Expr* part) {
      return part == each.name ? std::optional<std::string>("0") : std::nullopt;
    });
    edits.push_back(
        {range.getBegin(), range.getEnd(), fmt::format("(&{}[{}])", spelling.of(each.name), subscript)});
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
