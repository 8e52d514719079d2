#include "frontend/constant_math.h"

#include <fmt/core.h>

namespace xmp {

void ConstantMath::include(clang::Preprocessor& preprocessor) {
  std::string text = "#include <xmpdev/constant_math.h>\n";
  // <cmath> goes through these for floats and integers.
  if (preprocessor.getLangOpts().CPlusPlus)
    for (const char* name : {"sqrt", "cbrt", "exp", "log", "log2", "log10", "sin", "cos", "tan", "asin",
                             "acos", "atan", "floor", "ceil", "pow", "trunc", "round", "hypot", "atan2"})
      text += fmt::format("#define __builtin_{0} ::{0}\n#define __builtin_{0}f ::{0}f\n", name);
  preprocessor.setPredefines(preprocessor.getPredefines() + text);
}

void ConstantMath::note(clang::Decl* declaration) {
  const clang::SourceManager& sources = declaration->getASTContext().getSourceManager();
  if (auto* variable = dyn_cast<clang::VarDecl>(declaration); variable != nullptr && variable->hasInit() &&
                                                              !variable->isInvalidDecl() &&
                                                              !variable->getInit()->isValueDependent())
    variable->evaluateValue();
  if (!sources.getFilename(sources.getExpansionLoc(declaration->getLocation()))
           .ends_with("xmpdev/constant_math.h"))
    return;
  if (const auto* block = dyn_cast<clang::LinkageSpecDecl>(declaration))
    for (clang::Decl* each : block->decls()) note(each);
  auto* function = dyn_cast<clang::FunctionDecl>(declaration);
  // A library function's definition waits for its second declaration.
  if (function == nullptr || !function->hasBody() ||
      (function->isExternallyVisible() && function->doesThisDeclarationHaveABody()))
    return;
  functions_.push_back(function->getDefinition());
  functions_.back()->setConstexprKind(clang::ConstexprSpecKind::Constexpr);
}

void ConstantMath::finish() {
  for (clang::FunctionDecl* function : functions_) {
    function->setConstexprKind(clang::ConstexprSpecKind::Unspecified);
    if (function->isExternallyVisible()) function->setBody(nullptr);
  }
}

}  // namespace xmp
