#include "rewrite/own_pages.h"

#include "analysis/changes.h"
#include "frontend/standard_types.h"
#include "rewrite/arrays/declarations.h"

namespace xmp {
namespace {

/// The last token of a definition's declarator. Invalid unless an attribute can follow it.
clang::SourceLocation declaratorEndOf(const clang::VarDecl* defined) {
  const clang::ASTContext& context = defined->getASTContext();
  const clang::SourceLocation end = defined->DeclaratorDecl::getSourceRange().getEnd();
  if (end.isMacroID() || defined->isInline() || defined->hasAttr<clang::SectionAttr>() ||
      defined->hasAttr<clang::AsmLabelAttr>() ||
      context.getBaseElementType(defined->getType()).isConstQualified())
    return {};
  const auto next = clang::Lexer::findNextToken(end, context.getSourceManager(), context.getLangOpts());
  return next && !next->isOneOf(clang::tok::r_paren, clang::tok::l_square) ? end : clang::SourceLocation();
}

const clang::VarDecl* definitionOf(const clang::VarDecl* variable) {
  for (const clang::VarDecl* each : variable->redecls())
    if (each->isThisDeclarationADefinition() == clang::VarDecl::Definition) return each;
  for (const clang::VarDecl* each : variable->redecls())
    if (each->isThisDeclarationADefinition() == clang::VarDecl::TentativeDefinition)
      return each->getActingDefinition();
  return nullptr;
}

/// A null pointer to a member has bits set, as has an object with virtual functions.
bool hasZeroOfNoBits(const clang::ASTContext& context, clang::QualType type) {
  type = context.getBaseElementType(type);
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr) return !type->isMemberPointerType();
  const clang::CXXRecordDecl* cxx = type->getAsCXXRecordDecl();
  return (cxx == nullptr || !cxx->isDynamicClass()) &&
         llvm::all_of(fieldsOf(record), [&](const clang::FieldDecl* each) {
           return hasZeroOfNoBits(context, each->getType());
         });
}

bool startsAsZeros(const clang::VarDecl* defined) {
  const clang::ASTContext& context = defined->getASTContext();
  return hasZeroOfNoBits(context, defined->getType()) &&
         (defined->getInit() == nullptr || isAllZero(context, defined->getInit()));
}

/// Whether an initialiser lists a constant other than zero, so that its variable is in the file in any case.
bool listsData(const clang::ASTContext& context, const clang::Expr* init) {
  init = unwrapped(init);
  if (isa<clang::InitListExpr>(init))
    return llvm::any_of(partsOf(init), [&](const clang::Stmt* each) {
      return each != nullptr && listsData(context, llvm::cast<clang::Expr>(each));
    });
  return (isa<clang::StringLiteral>(init) ||
          (init->getType()->isScalarType() && init->isEvaluatable(context))) &&
         !isAllZero(context, init);
}

void putOnOwnPages(host::Editor& editor, const clang::VarDecl* defined, long offset) {
  const std::string section = fmt::format("{}, {}", startsAsZeros(defined) ? "bss" : "data", at(defined));
  editor.source.around(declaratorEndOf(defined), "", fmt::format(" XMP_RT_OWN_PAGES({})", section));
  editor.printer.addToPrologue(host::line(fmt::format("XMP_RT_PAGES({}, {})", section, offset)));
}

/// Whether the linker takes it as the variable's only definition, and the user has said nothing of its place.
bool isOrdinaryDefinition(const clang::VarDecl* defined, const TranslationOptions& options) {
  const clang::SourceManager& sources = defined->getASTContext().getSourceManager();
  const auto* function = dyn_cast_or_null<clang::FunctionDecl>(defined->getParentFunctionOrMethod());
  const bool isRedeclared = defined->getFirstDecl() != defined->getMostRecentDecl();
  const auto isHarmless = [&](const clang::Attr* each) {
    // The stricter of two alignments holds, but declarations may have to agree on theirs.
    return isa<clang::UnusedAttr, clang::UsedAttr, clang::VisibilityAttr>(each) ||
           (isa<clang::AlignedAttr>(each) && !isRedeclared);
  };
  const auto isPlain = [&](const clang::VarDecl* each) {
    return llvm::all_of(each->attrs(), isHarmless) &&
           (each == defined || each->isThisDeclarationADefinition() == clang::VarDecl::DeclarationOnly);
  };
  return llvm::all_of(defined->redecls(), isPlain) && !isa<clang::DecompositionDecl>(defined) &&
         defined->getTLSKind() == clang::VarDecl::TLS_None &&
         defined->getTemplateSpecializationKind() == clang::TSK_Undeclared &&
         (function == nullptr ||
          (!function->isInlined() && function->getTemplatedKind() == clang::FunctionDecl::TK_NonTemplate)) &&
         (!options.hasCommonSymbols || defined->hasInit() || !defined->isExternallyVisible()) &&
         // Not every header can be rewritten.
         sources.isWrittenInMainFile(defined->DeclaratorDecl::getSourceRange().getEnd());
}

/// The definitions of the arrays and structs that have static storage.
llvm::SetVector<const clang::VarDecl*> staticAggregatesOf(const Program& program) {
  llvm::SetVector<const clang::VarDecl*> found;
  const auto add = [&](const clang::Decl* declaration) {
    const auto* variable = dyn_cast<clang::VarDecl>(declaration);
    const clang::VarDecl* defined =
        variable != nullptr && variable->hasGlobalStorage() ? definitionOf(variable) : nullptr;
    if (defined != nullptr && isAggregate(defined) && !defined->getType()->isIncompleteType())
      found.insert(defined);
  };
  llvm::for_each(program.globals, add);
  for (const clang::FunctionDecl* function : program.functions)
    forEach<clang::DeclStmt>(function->getBody(),
                             [&](const clang::DeclStmt* each) { llvm::for_each(each->decls(), add); });
  return found;
}

bool isCoarray(const Program& program, const clang::VarDecl* variable) {
  return llvm::any_of(program.directives, [&](const Placed& placed) {
    return placed.directive.kind == Directive::Kind::Coarray &&
           llvm::any_of(placed.directive.items,
                        [&](const Item& item) { return variableOf(placed[item.object]) == variable; });
  });
}

}  // namespace

bool giveOwnPages(host::Editor& editor, const clang::VarDecl* coarray) {
  const clang::VarDecl* defined = definitionOf(coarray);
  if (defined == nullptr || declaratorEndOf(defined).isInvalid()) return false;
  putOnOwnPages(editor, defined, 0);
  return true;
}

void giveArraysOwnPages(const Program& program, const Mapping& mapping, const RewrittenLoops& loops,
                        const TranslationOptions& options, host::Editor& editor) {
  constexpr long kFewestBytes = 8192;
  constexpr long kPageBytes = 4096;
  // Arrays that all started on a page would compete for the same sets of the cache.
  constexpr long kStaggerBytes = 9L * 64;
  // AddressSanitizer would no longer put its guards around them. And OpenMP's pragmas are not read here, so
  // with that word any variable may be thread-local.
  if (options.sanitizesAddresses || editor.source.hasIdentifier("threadprivate") ||
      program.directives.empty() || (options.isWholeProgram && loops.kernels.empty()))
    return;
  // Clang runs some constructors while it compiles, and what they store cannot go in a section of zeros.
  const bool zerosMayChange =
      options.hostIsClang &&
      (program.isCxx || llvm::any_of(program.functions, [](const clang::FunctionDecl* each) {
         return each->hasAttr<clang::ConstructorAttr>();
       }));
  const Escapes escapes(program);
  long offset = 0;
  for (const clang::VarDecl* defined : staticAggregatesOf(program)) {
    const clang::VarDecl* variable = defined->getCanonicalDecl();
    const bool isReached = loops.inKernels.contains(variable) || escapes.has(variable) ||
                           (variable->isExternallyVisible() && !options.isWholeProgram);
    if (!isReached || bytesOf(program.context, defined->getType()) < kFewestBytes ||
        mapping.firstOf(variable) != nullptr || isCoarray(program, variable) ||
        !isOrdinaryDefinition(defined, options) || declaratorEndOf(defined).isInvalid())
      continue;
    if (startsAsZeros(defined) ? zerosMayChange
                               : !defined->hasInit() || !listsData(program.context, defined->getInit()))
      continue;
    putOnOwnPages(editor, defined, offset);
    offset = (offset + kStaggerBytes) % kPageBytes;
  }
}

}  // namespace xmp
