#include "sema/start_up.h"

#include "frontend/standard_types.h"

namespace xmp {
namespace {

bool runsCodeAtStart(const Program& program) {
  return llvm::any_of(program.globals,
                      [](const clang::VarDecl* each) {
                        return each->hasInit() && !each->hasConstantInitialization();
                      }) ||
         llvm::any_of(program.functions, [](const clang::FunctionDecl* each) {
           return each->hasAttr<clang::ConstructorAttr>();
         });
}

/// Whether it is a number of this C file's own that only ever has its first value.
bool isNeverSet(const Program& program, const clang::VarDecl* variable) {
  const auto maySet = [&](const clang::Stmt* code) {
    return contains(code, [&](const clang::Stmt* each) {
      return variableOf(assignedBy(each)) == variable || variableOf(addressTakenBy(each)) == variable ||
             (isa<clang::AsmStmt>(each) && mentions(each, variable));
    });
  };
  return !program.isCxx && !variable->isExternallyVisible() && variable->getType()->isArithmeticType() &&
         llvm::none_of(program.initialisers, maySet) &&
         llvm::none_of(program.functions,
                       [&](const clang::FunctionDecl* each) { return maySet(each->getBody()); });
}

bool needsConstructors(const Program& program, const clang::Expr* operand) {
  return !operand->isEvaluatable(program.context) && contains(operand, [&](const clang::Stmt* each) {
    if (isa<clang::CallExpr>(each))
      return !identifierOf(calleeOf(each)).starts_with("xmp_") || calleeOf(each)->hasBody();
    const clang::VarDecl* variable = variableOf(each);
    if (variable == nullptr || variable->hasLocalStorage()) return false;
    const clang::VarDecl* initialised = variable->getInitializingDeclaration();
    return initialised == nullptr || !initialised->hasInit() || !initialised->hasConstantInitialization() ||
           ((!variable->getType().isConstant(program.context) || variable->getType()->isPointerType()) &&
            runsCodeAtStart(program) && !isNeverSet(program, variable));
  });
}

std::vector<const clang::Expr*> valuesUsedBy(const Mapping& mapping, const Placed& placed) {
  std::vector<const clang::Expr*> values;
  for (const clang::Expr* argument : placed.marker->arguments()) {
    const clang::Expr* operand = operandOf(argument);
    const auto isItem = [&](const Item& item) { return placed[item.object] == operand; };
    if (mapping.firstOf(declarationOf(operand)) == nullptr && llvm::none_of(placed.directive.items, isItem))
      values.push_back(operand);
  }
  for (const DistributedArray& array : mapping.arrays()) {
    if (array.alignment != &placed || !array.hasVariableExtent) continue;
    for (const clang::Decl* declaration : array.declaration->redecls())
      for (const clang::ArrayTypeLoc brackets : bracketsOf(llvm::cast<clang::DeclaratorDecl>(declaration)))
        if (!brackets.isNull() && writtenExtent(brackets) != nullptr)
          values.push_back(writtenExtent(brackets));
  }
  return values;
}

}  // namespace

const Placed* firstLateDeclaration(const Program& program, const Mapping& mapping) {
  for (const Placed& placed : program.directives)
    if (placed.function == nullptr && placed.directive.kind != Directive::Kind::Allocate &&
        llvm::any_of(valuesUsedBy(mapping, placed),
                     [&](const clang::Expr* each) { return needsConstructors(program, each); }))
      return &placed;
  return nullptr;
}

}  // namespace xmp
