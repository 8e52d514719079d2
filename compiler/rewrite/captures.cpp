#include "rewrite/captures.h"

#include "host/values.h"

namespace xmp {
namespace {

/// The variables of ours that are declared outside a lambda, in a function, and that its body needs.
std::set<host::Code> descriptorsIn(const Program& program, const Mapping& mapping,
                                   const clang::LambdaExpr* lambda) {
  std::set<host::Code> needed;
  const auto addSpace = [&](const std::string& name, const clang::DeclContext* scope, Location where) {
    const Space* space = mapping.lookUp(name, scope, where);
    if (space != nullptr && space->declaration->function != nullptr &&
        !isWithin(program.context, space->declaration->directive.where, lambda))
      needed.insert(host::variableOf(*space));
  };
  const std::function<void(const clang::Stmt*)> visit = [&](const clang::Stmt* code) {
    forEach<clang::Expr>(code, [&](const clang::Expr* each) {
      if (const auto* inner = dyn_cast<clang::LambdaExpr>(each)) visit(inner->getBody());
      const DistributedArray* array = mapping.find(each);
      const auto* variable = array != nullptr ? dyn_cast<clang::VarDecl>(array->declaration) : nullptr;
      const bool isStatic = array != nullptr && array->isOwned() && variable->isStaticLocal();
      if (array != nullptr && array->isLocal() && !isStatic &&
          !isWithin(program.context, array->born, lambda) && mapping.isAvailable(*array, at(lambda)))
        needed.insert(host::variableOf(*array));
      if (identifierOf(calleeOf(each)) == kDescriptorOf)
        if (const auto* name = dyn_cast<clang::StringLiteral>(
                llvm::cast<clang::CallExpr>(each)->getArg(1)->IgnoreImpCasts()))
          addSpace(name->getString().str(), lambda->getCallOperator(), at(each));
      if (!isMarker(each)) return;
      const Directive& directive = program.directiveOf(llvm::cast<clang::CallExpr>(each));
      std::vector<std::optional<Reference>> references = directive.sources;
      references.insert(references.end(), {directive.on, directive.from});
      if (directive.kind == Directive::Kind::TemplateFix) references.emplace_back(directive.objects[0]);
      for (const auto& reference : references)
        if (reference) addSpace(reference->text(), lambda->getCallOperator(), directive.where);
    });
  };
  if (!lambda->isGenericLambda()) visit(lambda->getBody());
  if (lambda->isGenericLambda())
    for (const clang::FunctionDecl* each : lambda->getDependentCallOperator()->specializations())
      visit(each->getBody());
  return needed;
}

std::string captureText(Source& source, const Mapping& mapping, const clang::LambdaExpr* lambda,
                        const clang::LambdaCapture& capture, const clang::Expr* init) {
  if (capture.capturesThis()) return capture.getCaptureKind() == clang::LCK_StarThis ? "*this" : "this";
  if (!capture.capturesVariable())
    throw unsupported(at(lambda), "a device loop that calls a lambda with a variable-length array");
  const DistributedArray* array = mapping.owned(capture.getCapturedVar());
  return (capture.getCaptureKind() == clang::LCK_ByRef ? "&" : "") +
         (array != nullptr ? host::shapeName(array->declaration) : nameOf(capture.getCapturedVar())) +
         (lambda->isInitCapture(&capture) ? " = " + source.textOf(init) : "");
}

void rewriteLambda(const Program& program, const Mapping& mapping, const clang::LambdaExpr* lambda,
                   bool isInKernel, host::Editor& editor) {
  const bool hasDefault = lambda->getCaptureDefault() != clang::LCD_None;
  if (hasDefault && !isInKernel) return;
  std::vector<std::string> captures;
  if (hasDefault)
    for (const auto& [capture, init] : llvm::zip(lambda->captures(), lambda->capture_inits()))
      captures.push_back(captureText(editor.source, mapping, lambda, capture, init));
  for (const host::Code& each : descriptorsIn(program, mapping, lambda))
    captures.push_back(editor.printer.text(each));
  const std::string list = fmt::format("{}", fmt::join(captures, ", "));
  if (hasDefault) return editor.source.replace(lambda->getIntroducerRange(), "[" + list + "]");
  if (!captures.empty())
    editor.source.replace(lambda->getIntroducerRange().getEnd(),
                          (lambda->capture_size() > 0 ? ", " : "") + list + "]");
}

}  // namespace

void rewriteCaptures(const Program& program, const Mapping& mapping,
                     const std::set<const clang::CXXRecordDecl*>& inKernels, host::Editor& editor) {
  for (const clang::LambdaExpr* lambda : program.lambdas)
    editor.within(lambda->getCallOperator()->isTemplated() ? nullptr : lambda->getCallOperator(), [&] {
      rewriteLambda(program, mapping, lambda, inKernels.contains(lambda->getLambdaClass()), editor);
    });
}

}  // namespace xmp
