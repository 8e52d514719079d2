#include "outline/emit.h"

#include <clang/AST/GlobalDecl.h>
#include <clang/Basic/CodeGenOptions.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/IR/Module.h>

#include "frontend/standard_types.h"
#include "general/member_markers.h"
#include "outline/order.h"
#include "sema/model_constructs.h"
#include "sema/privates.h"
#include "sema/update.h"

namespace xmp::outline {
namespace {

/// Null if a kernel cannot make it atomic.
clang::Stmt* atomicFor(Syntax& syntax, const clang::Stmt* statement) {
  const std::optional<Update> update = plainUpdateOf(syntax.context, statement);
  if (!update) return nullptr;
  const clang::QualType type = update->target->getType().getUnqualifiedType();
  const bool isReal = type->isRealFloatingType();
  const bool compares = update->op >= XMP_RT_MAX;
  if (!type->isRealType() || type->isBooleanType() || bytesOf(syntax.context, type) > 8 ||
      update->target->refersToBitField() || update->op == XMP_RT_PRODUCT ||
      (update->operand != nullptr && !isReal &&
       (update->operand->getType()->isRealFloatingType() ||
        (compares && !syntax.context.hasSameUnqualifiedType(update->operand->getType(), type)))))
    return nullptr;
  clang::Expr* call =
      syntax.call(general::kUpdateMarker, type,
                  {syntax.addressOf(update->target),
                   syntax.converted(update->operand != nullptr ? update->operand : syntax.number(1), type),
                   syntax.number(update->op), syntax.number(update->subtracts ? 1 : 0),
                   syntax.number(type->isSignedIntegerOrEnumerationType() ? 1 : 0),
                   syntax.number(update->capturesNew ? 1 : 0)},
                  statement->getBeginLoc());
  if (update->captured == nullptr) return call;
  const clang::QualType result = update->captured->getType();
  return clang::BinaryOperator::Create(
      syntax.context, const_cast<clang::Expr*>(update->captured), syntax.converted(call, result),
      clang::BO_Assign, result, syntax.context.getLangOpts().CPlusPlus ? clang::VK_LValue : clang::VK_PRValue,
      clang::OK_Ordinary, statement->getBeginLoc(), {});
}

/// The calls that tell of the loop's variables and clauses.
std::vector<clang::Stmt*> markersOf(Syntax& syntax, const OutlinedLoop& outlined) {
  const Placed& placed = outlined.loop.placed;
  clang::ASTContext& context = syntax.context;
  std::vector<clang::Stmt*> markers;
  const auto mark = [&](const char* name, llvm::ArrayRef<clang::Expr*> arguments) {
    markers.push_back(syntax.call(name, context.VoidTy, arguments));
  };
  const auto part = [&](const std::optional<Expression>& given) {
    return given ? syntax.converted(placed[*given], context.LongTy) : syntax.number(0);
  };
  for (const auto& [number, variable] : llvm::enumerate(outlined.outline.variables))
    if (const clang::QualType type = outlined.types[number];
        variable.sharing != general::Outline::Variable::Sharing::Copied && !variable.isReduced &&
        !type->isIncompleteType() && !type->isFunctionType())
      mark(general::kVariableMarker,
           {syntax.number(static_cast<long>(number)),
            syntax.addressOf(syntax.nameOf(outlined.variables[number], type)), syntax.sizeOf(type)});
  for (const auto* items : {&placed.directive.privates, &placed.directive.firstPrivates})
    for (const Item& item : *items) {
      const clang::Expr* object = placed[item.object];
      const bool isPointee = !item.sections.empty() && object->getType()->isPointerType();
      if (variableOf(object) == nullptr)
        mark(general::kVariableMarker, {syntax.number(isPointee || items == &placed.directive.firstPrivates ||
                                                              needsItsValue(placed, item)
                                                          ? general::kFirstPrivateMember
                                                          : general::kPrivateMember),
                                        syntax.addressOf(object), syntax.sizeOf(object->getType())});
      if (isPointee)
        mark(general::kSectionMarker,
             {syntax.addressOf(object), part(item.sections[0].first), part(item.sections[0].second),
              syntax.sizeOf(object->getType()->getPointeeType()),
              syntax.number(items == &placed.directive.firstPrivates ? 1 : 0)});
    }
  for (const auto& [number, reduction] : llvm::enumerate(placed.directive.reductions)) {
    const clang::Expr* object = placed[reduction.item.object];
    const clang::QualType type = plainType(context, object->getType());
    const std::optional<Container> container = type->isArrayType() ? std::nullopt : containerOf(type);
    const clang::QualType row = container               ? container->element
                                : type->isPointerType() ? type->getPointeeType()
                                : type->isArrayType()   ? context.getAsArrayType(type)->getElementType()
                                                        : type;
    mark(general::kReducedMarker,
         {syntax.number(static_cast<long>(number)), syntax.addressOf(object),
          syntax.number(container || type->isPointerType() ? 1 : 0),
          part(reduction.item.sections.empty() ? std::nullopt : reduction.item.sections[0].first),
          syntax.sizeOf(row)});
  }
  return markers;
}

/// A function of references to what the body takes from its own. The body names those until `syntax` undoes
/// that.
clang::FunctionDecl* bodyOf(Syntax& syntax, const Mapping& mapping, const OutlinedLoop& outlined) {
  clang::ASTContext& context = syntax.context;
  const clang::ForStmt* loop = outlined.loop.nest.front().statement;
  std::vector<clang::QualType> types;
  std::map<const clang::ValueDecl*, size_t> positions;
  for (const auto& [declaration, type, variable] :
       llvm::zip(outlined.variables, outlined.types, outlined.outline.variables)) {
    if (!variable.isParameter) continue;
    positions[declaration] = types.size();
    types.push_back(context.getLValueReferenceType(type.getCanonicalType()));
  }
  for (const clang::VariableArrayType* array : outlined.arrayTypes)
    types.push_back(context.getPointerType(clang::QualType(array, 0)));
  clang::FunctionDecl* function = syntax.function(general::kBodyPrefix + outlined.outline.symbol,
                                                  context.VoidTy, types, loop->getBeginLoc());
  function->addAttr(clang::UsedAttr::CreateImplicit(context));

  std::vector<clang::Stmt*> statements = markersOf(syntax, outlined);
  // `continue` needs a loop.
  clang::Expr* never = new (context) clang::CXXBoolLiteralExpr(false, context.BoolTy, {});
  statements.push_back(new (context)
                           clang::DoStmt(const_cast<clang::Stmt*>(loop->getBody()), never,
                                         loop->getBeginLoc(), loop->getEndLoc(), loop->getEndLoc()));
  function->setBody(
      clang::CompoundStmt::Create(context, statements, {}, loop->getBeginLoc(), loop->getEndLoc()));
  const std::function<clang::Stmt*(clang::Stmt*)> asParameter = [&](clang::Stmt* each) -> clang::Stmt* {
    if (const std::optional<Element> element = elementOf(mapping, each)) {
      const clang::QualType type = element->whole->getType();
      std::vector<clang::Expr*> arguments{
          syntax.converted(
              syntax.nameOf(function->getParamDecl(positions.at(declarationOf(element->use.base))),
                            context.VoidPtrTy),
              context.VoidPtrTy),
          syntax.sizeOf(type)};
      for (const auto& [axis, subscript] : llvm::zip(element->array->axes, element->use.subscripts))
        arguments.insert(arguments.end(), {syntax.converted(subscript, context.LongTy),
                                           syntax.number(axis.isWhole() ? 0 : 1)});
      clang::Expr* address =
          syntax.call(general::kElementMarker, context.getPointerType(type), arguments, each->getBeginLoc());
      syntax.replaceIn(address, asParameter);
      return clang::UnaryOperator::Create(context, address, clang::UO_Deref, type, clang::VK_LValue,
                                          clang::OK_Ordinary, each->getBeginLoc(), false, {});
    }
    const auto* name = dyn_cast<clang::DeclRefExpr>(each);
    if (name != nullptr ? name->isNonOdrUse() == clang::NOUR_Constant : !isa<clang::CXXThisExpr>(each))
      return nullptr;
    const auto position = positions.find(name != nullptr ? declarationOf(name) : nullptr);
    if (position == positions.end()) return nullptr;
    const clang::QualType type = llvm::cast<clang::Expr>(each)->getType();
    clang::Expr* parameter =
        syntax.nameOf(function->getParamDecl(position->second), type, each->getBeginLoc());
    return name != nullptr ? parameter : syntax.converted(parameter, type);
  };
  syntax.replaceIn(function->getBody(), asParameter);
  for (const clang::VariableArrayType* array : outlined.arrayTypes)
    syntax.replaceIn(array->getSizeExpr(), asParameter);
  // So do the types that the body makes.
  forEach<clang::Expr>(function->getBody(), [&](const clang::Expr* each) {
    for (clang::QualType type = each->getType(); type->isVariablyModifiedType() && !type->isFunctionType();
         type = type->isArrayType() ? context.getAsArrayType(type)->getElementType() : type->getPointeeType())
      if (const clang::VariableArrayType* array = context.getAsVariableArrayType(type))
        syntax.replaceIn(array->getSizeExpr(), asParameter);
  });
  return function;
}

clang::CodeGenOptions codeOptionsFor(const clang::CompilerInstance& compiler,
                                     const general::ExportOptions& options) {
  clang::CodeGenOptions chosen = compiler.getCodeGenOpts();
  // gcc assumes nothing of types below -O2.
  chosen.RelaxedAliasing = !options.hasStrictAliasing || chosen.OptimizationLevel < 2;
  chosen.OptimizationLevel = 2;
  chosen.setInlining(clang::CodeGenOptions::NormalInlining);
  chosen.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
  chosen.DebugCompilationDir = std::string(".");
  chosen.CXXCtorDtorAliases = false;
  // These mark each virtual call and table with its class.
  chosen.WholeProgramVTables = chosen.LTOUnit = true;
  chosen.setFiniteLoops(clang::CodeGenOptions::FiniteLoopsKind::Never);
  return chosen;
}

void annotate(llvm::Module& module, clang::CodeGenerator& generator, const Program& program,
              const Mapping& mapping, const ModelConstructs* models) {
  for (llvm::Function& function : module) {
    const auto* declaration =
        dyn_cast_or_null<clang::FunctionDecl>(generator.GetDeclForMangledName(function.getName()));
    if (declaration == nullptr || llvm::any_of(declaration->redecls(), [&](const clang::FunctionDecl* each) {
          return each->getBuiltinID() != 0 || isInSystemHeader(program.context, each->getLocation());
        }))
      function.addFnAttr(general::kSystemAttribute);
    else if (!function.hasFnAttribute(general::kOutlineAttribute) &&
             findDistributed(mapping, declaration->getBody()) != nullptr)
      function.addFnAttr(general::kRefusalAttribute, "uses a distributed array");
    else if (const auto use = models != nullptr && declaration->hasBody() &&
                                      !function.hasFnAttribute(general::kOutlineAttribute)
                                  ? models->threadUseIn(declaration->getBody())
                                  : std::nullopt)
      function.addFnAttr(general::kRefusalAttribute, use->reason);
    else if (const std::string what = disagreementIn(program.context, declaration->getBody()); !what.empty())
      function.addFnAttr(general::kRefusalAttribute, what);
  }
}

}  // namespace

general::Exported emitModule(const Parsed& parsed, const Program& program, const Mapping& mapping,
                             const std::vector<const OutlinedLoop*>& loops,
                             const general::ExportOptions& options) {
  clang::CompilerInstance& compiler = parsed.compiler;
  clang::DiagnosticsEngine diagnostics(new clang::DiagnosticIDs, new clang::DiagnosticOptions,
                                       new clang::IgnoringDiagConsumer);
  diagnostics.setSourceManager(&compiler.getSourceManager());
  llvm::LLVMContext context;
  const clang::CodeGenOptions chosen = codeOptionsFor(compiler, options);
  const std::unique_ptr<clang::CodeGenerator> generator(clang::CreateLLVMCodeGen(
      diagnostics, "xmpcc", &compiler.getVirtualFileSystem(), compiler.getHeaderSearchOpts(),
      compiler.getPreprocessorOpts(), chosen, context));
  generator->Initialize(parsed.context);

  std::optional<ModelConstructs> models;
  if (options.hasThreads) models.emplace(program, parsed.stream);
  Syntax syntax(parsed.context);
  for (const clang::FunctionDecl* function : program.functions)
    syntax.replaceIn(function->getBody(), [&](clang::Stmt* each) {
      const Placed* placed = program.placedAt(each);
      return placed != nullptr && placed->directive.kind == Directive::Kind::Atomic
                 ? atomicFor(syntax, placed->body)
                 : nullptr;
    });
  const auto followHostOrder = [&](llvm::ArrayRef<const clang::FunctionDecl*> functions) {
    for (const clang::FunctionDecl* function : functions)
      if (options.reversesArguments && !function->isDependentContext())
        reverseArguments(syntax, function->getBody());
  };
  // Clang emits some functions at once and the rest at the end. Outlining needs the bodies as they were
  // written.
  const size_t before = syntax.changes();
  followHostOrder(program.functions);
  for (const auto& pass : parsed.declarations) pass(*generator);
  syntax.undoTo(before);
  for (const OutlinedLoop* loop : loops) {
    clang::FunctionDecl* outlined = bodyOf(syntax, mapping, *loop);
    followHostOrder(outlined);
    generator->HandleTopLevelDecl(clang::DeclGroupRef(outlined));
    syntax.undoTo(before);
    if (llvm::Function* body =
            generator->GetModule()->getFunction(general::kBodyPrefix + loop->outline.symbol))
      body->addFnAttr(general::kOutlineAttribute, general::textOf(loop->outline));
  }
  followHostOrder(program.functions);
  generator->HandleTranslationUnit(parsed.context);
  syntax.undoTo(before);
  if (diagnostics.hasErrorOccurred() || generator->GetModule() == nullptr) return {};
  annotate(*generator->GetModule(), *generator, program, mapping, models ? &*models : nullptr);
  return general::exportModule(*generator->GetModule(), options);
}

}  // namespace xmp::outline
