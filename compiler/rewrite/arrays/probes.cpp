#include "rewrite/arrays/probes.h"

#include <clang/AST/ASTLambda.h>
#include <clang/Lex/Lexer.h>
#include <llvm/Support/SaveAndRestore.h>

#include "analysis/changes.h"
#include "frontend/standard_types.h"
#include "rewrite/arrays/builtin_calls.h"
#include "sema/nest.h"

namespace xmp {
namespace {

using namespace host;
using clang::Expr;
/// The wrap of an element, after those of its subscripts.
using Probe = std::vector<Probes::Wrap>;

/// The subscripts and members that lead to an lvalue within one object.
struct Path {
  std::string spelling;
  std::vector<const Expr*> subscripts;
  std::vector<Long> extents;
  std::vector<clang::SourceLocation> joints;
  const Expr* root = nullptr;  ///< The variable, or the pointer or container whose value is used.
  bool isByPointer = false;
  bool isOdd = false;  ///< Its address cannot be taken.
  const DistributedArray* array = nullptr;
  const Expr* arrayName = nullptr;
  size_t firstAligned = 0;
};

class ProbePlanner {
 public:
  ProbePlanner(const Program& program, const Mapping& mapping, const Escapes& escapes, Source& source,
               Reporter& reporter)
      : program_(program), mapping_(mapping), escapes_(escapes), source_(source), reporter_(reporter) {}

  std::vector<Probe> probes;

  /// `manner` is how the statement is used, if it is an lvalue. Absent: only its address is.
  void visit(const clang::Stmt* statement, std::optional<int> manner = 0) {
    if (statement == nullptr || isLeftAlone(statement)) return;
    const llvm::SaveAndRestore concurrent(isInOpenMp_, isInOpenMp_ || program_.followsOpenMp(statement));
    if (const Placed* placed = program_.placedAt(statement)) return visitConstruct(*placed);
    if (const auto* loop = dyn_cast<clang::ForStmt>(statement); loop != nullptr && hasRewrittenHeader(loop))
      return visit(loop->getBody());
    if (const auto* loop = dyn_cast<clang::CXXForRangeStmt>(statement)) {
      visit(loop->getRangeInit());
      return visit(loop->getBody());
    }
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement)) {
      for (const clang::Decl* each : declarations->decls())
        if (const auto* variable = dyn_cast<clang::VarDecl>(each);
            variable != nullptr && variable->hasLocalStorage() && !variable->isConstexpr())
          visit(variable->getInit(),
                variable->getType().getNonReferenceType().isConstQualified() ? XMP_RT_READS : 0);
      return;
    }
    if (const auto* assignment = dyn_cast<clang::BinaryOperator>(statement);
        assignment != nullptr && mayMoveTarget(assignment))
      return visit(assignment->getRHS());
    const auto* expr = dyn_cast<Expr>(statement);
    if (expr != nullptr && expr->isLValue() &&
        (isStep(expr) || (isReference(expr) && manner.value_or(0) != 0)))
      return visitPath(expr, manner);
    visitParts(statement, manner);
  }

  void visitParts(const clang::Stmt* statement, std::optional<int> manner) {
    for (const clang::Stmt* part : partsOf(statement)) visit(part, mannerOf(part, statement, manner));
  }

 private:
  bool isLeftAlone(const clang::Stmt* statement) const {
    const auto* call = dyn_cast<clang::CallExpr>(statement);
    return isa<clang::UnaryExprOrTypeTraitExpr, clang::ConstantExpr, clang::CXXNoexceptExpr,
               clang::CXXTypeidExpr, clang::CXXDefaultArgExpr, clang::CXXDefaultInitExpr, clang::LambdaExpr,
               clang::AsmStmt, clang::GenericSelectionExpr, clang::BinaryConditionalOperator>(statement) ||
           (isa<Expr>(statement) && program_.followsOpenMp(statement)) ||
           (call != nullptr && (isBuiltinCall(call) || call->isUnevaluatedBuiltinCall(program_.context)));
  }

  /// g++ finds the target of `a[n] = next()` before the call, but after it once a probe gives the target a
  /// side effect.
  bool mayMoveTarget(const clang::BinaryOperator* assignment) const {
    const auto* call = dyn_cast<clang::CallExpr>(unwrapped(assignment->getRHS()));
    if (!program_.isCxx || assignment->getOpcode() != clang::BO_Assign || call == nullptr ||
        call->getBuiltinCallee() != 0)
      return false;
    const Functions none;
    const Changes changes(program_, escapes_, none, {call});
    return contains(assignment->getLHS(), [&](const clang::Stmt* each) {
      const auto* read = dyn_cast<clang::ImplicitCastExpr>(each);
      if (read == nullptr || read->getCastKind() != clang::CK_LValueToRValue) return false;
      const clang::ValueDecl* declaration = declarationOf(read->getSubExpr());
      return declaration != nullptr && !changes.spares(declaration);
    });
  }

  void visitConstruct(const Placed& placed) {
    if (placed.directive.kind == Directive::Kind::HostData) return;
    const llvm::SaveAndRestore atomic(isAtomic_, placed.directive.kind == Directive::Kind::Atomic);
    if (placed.directive.isLoop())
      reporter_.attempt([&] {
        for (const NestLoop& loop : nestOf(mapping_, placed)) narrowed_.insert(loop.statement);
      });
    visit(placed.body);
  }

  bool hasRewrittenHeader(const clang::ForStmt* loop) const {
    return isInOpenMp_ || narrowed_.contains(loop);
  }

  std::optional<int> mannerOf(const clang::Stmt* part, const clang::Stmt* whole,
                              std::optional<int> own) const {
    const auto* expr = dyn_cast_or_null<Expr>(part);
    const auto* cast = dyn_cast<clang::CastExpr>(whole);
    const auto* binary = dyn_cast<clang::BinaryOperator>(whole);
    const auto* overloaded = dyn_cast<clang::CXXOperatorCallExpr>(whole);
    const bool assigns =
        overloaded != nullptr && overloaded->isAssignmentOp() && overloaded->getArg(0) == part;
    if (expr == nullptr || addressTakenBy(whole) != nullptr) return std::nullopt;
    if (assignedBy(whole) == part || assigns) {
      const bool isPlain = assigns ? overloaded->getOperator() == clang::OO_Equal
                                   : binary != nullptr && binary->getOpcode() == clang::BO_Assign;
      return XMP_RT_WRITES | (isPlain && !mentionsTarget(whole, expr) ? 0 : XMP_RT_READS);
    }
    if (cast != nullptr && cast->getCastKind() == clang::CK_LValueToRValue) return XMP_RT_READS;
    if (cast != nullptr && cast->getCastKind() == clang::CK_ToVoid) return std::nullopt;
    if (isa<clang::CallExpr, clang::CXXConstructExpr>(whole))
      return expr->getType().isConstQualified() && isInert(expr->getType()) ? XMP_RT_READS : 0;
    const auto* outer = dyn_cast<Expr>(whole);
    return outer != nullptr && outer->isGLValue() ? own : 0;
  }

  /// `x = x + y` updates, as `x += y` does.
  bool mentionsTarget(const clang::Stmt* assignment, const Expr* target) const {
    return contains(assignment, [&](const clang::Stmt* each) {
      return each != target && each->getStmtClass() == target->getStmtClass() &&
             isSameObject(program_.context, llvm::cast<Expr>(each), target);
    });
  }

  static bool isStep(const Expr* expr) {
    const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
    const auto* member = dyn_cast<clang::MemberExpr>(expr);
    return isa<clang::ArraySubscriptExpr>(expr) ||
           (unary != nullptr && unary->getOpcode() == clang::UO_Deref) ||
           (member != nullptr && isa<clang::FieldDecl>(member->getMemberDecl()) &&
            !member->isImplicitAccess()) ||
           (isa<clang::CXXOperatorCallExpr>(expr) && containerCallOf(expr));
  }

  /// A reference, a call that returns one, or a member of `*this`.
  static bool isReference(const Expr* expr) {
    const auto* member = dyn_cast<clang::MemberExpr>(expr);
    const auto* field = member != nullptr ? dyn_cast<clang::FieldDecl>(member->getMemberDecl()) : nullptr;
    if (field != nullptr) return !field->isBitField() && !field->getParent()->hasAttr<clang::PackedAttr>();
    if (isa<clang::DeclRefExpr>(expr))
      return variableOf(expr) != nullptr && variableOf(expr)->getType()->isLValueReferenceType();
    return isa<clang::CallExpr>(expr) && expr->isLValue() && !contains(expr, [&](const clang::Stmt* each) {
             return each != expr && isa<clang::CallExpr>(each) && each->getBeginLoc() == expr->getBeginLoc();
           });
  }

  std::string textOf(const Expr* expr) const {
    std::string text = sourceTextOf(program_.context, expr);
    std::erase(text, '@');
    return text;
  }

  /// Whether its text may be evaluated again.
  bool isSimple(const Expr* expr) const {
    return isPlainText(expr) && !contains(expr, [&](const clang::Stmt* each) {
             return assignedBy(each) != nullptr || (isa<clang::CallExpr>(each) && !containerCallOf(each)) ||
                    (each != expr && mapping_.find(dyn_cast<Expr>(each)) != nullptr);
           });
  }

  Path pathTo(const Expr* expr) const {
    expr = expr->IgnoreParenImpCasts();
    if (!isStep(expr)) return {textOf(expr), {}, {}, {expr->getEndLoc()}, expr, isReference(expr)};
    const auto* element = dyn_cast<clang::ArraySubscriptExpr>(expr);
    const auto* member = dyn_cast<clang::MemberExpr>(expr);
    const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(expr);
    const Expr* base = takenFrom(expr);
    if (base == nullptr)
      base = (call != nullptr ? call->getArg(0) : llvm::cast<clang::UnaryOperator>(expr)->getSubExpr())
                 ->IgnoreParenImpCasts();
    const bool staysWithin =
        member != nullptr ? !member->isArrow() : element != nullptr && base->getType()->isArrayType();
    Path path = staysWithin ? pathTo(base) : Path{textOf(base), {}, {}, {}, base, true};
    if (!staysWithin && isa<clang::BinaryOperator>(base)) path.spelling = "(" + path.spelling + ")";
    path.joints.push_back(expr->getEndLoc());
    if (member != nullptr) {
      const auto* field = llvm::cast<clang::FieldDecl>(member->getMemberDecl());
      path.spelling += (member->isArrow()                   ? "->"
                        : field->isAnonymousStructOrUnion() ? ""
                                                            : ".") +
                       nameOf(field);
      path.isOdd |= field->isBitField() || field->getParent()->hasAttr<clang::PackedAttr>() ||
                    field->getType()->isReferenceType();
    } else if (element != nullptr || call != nullptr) {
      addSubscript(path, base, element != nullptr ? element->getIdx() : call->getArg(1));
      path.isOdd |=
          base->getType()->isVectorType() || (element != nullptr && element->getRHS() != element->getIdx());
    } else {
      path.spelling.insert(0, "*");
    }
    return path;
  }

  void addSubscript(Path& path, const Expr* base, const Expr* subscript) const {
    if (const DistributedArray* array = mapping_.find(base)) {
      path.array = array;
      path.arrayName = base;
      path.firstAligned = path.subscripts.size();
    }
    const size_t axis = path.subscripts.size() - path.firstAligned;
    const auto* sized = program_.context.getAsConstantArrayType(base->getType());
    const Subscripted outer(base);
    Long extent = RT(XMP_RT_UNBOUNDED);
    if (path.array != nullptr && axis < path.array->axes.size()) {
      if (mapping_.mayWrap(path.array->axes[axis], subscript)) extent = RT(XMP_RT_MAY_WRAP);
    } else if (containerOf(base->getType())) {
      if (isSimple(base)) extent = sizeOfContainer(original(base));
    } else if (sized != nullptr) {
      if (!isFlexible(program_.context, base)) extent = sized->getSExtSize();
    } else if (base->getType()->isVariableArrayType() && isa<clang::DeclRefExpr>(outer.base)) {
      extent = extentOf(word(nameOf(declarationOf(outer.base))), outer.subscripts.size());
    }
    path.spelling += "[@]";
    path.subscripts.push_back(subscript);
    path.extents.push_back(extent);
  }

  void visitPath(const Expr* expr, std::optional<int> manner) {
    const Path path = pathTo(expr);
    const bool isProbed = manner && canProbe(expr, path);
    const std::string depth = std::to_string(depth_);
    {
      const llvm::SaveAndRestore deeper(depth_, depth_ + 1);
      for (const Expr* subscript : path.subscripts) visit(subscript);
      const bool isLoaded = path.isByPointer && path.root->getType()->isPointerType();
      if (path.root == expr) {
        visitParts(expr, 0);
      } else if (mapping_.find(path.root) == nullptr) {
        visit(path.root, isLoaded ? XMP_RT_READS : 0);
      }
    }
    if (!isProbed) return;
    const auto indices = own<long*>("index" + depth);
    const Code element = own("element" + depth);
    const auto described = own<xmp_rt_probe>("probe" + depth);
    Probe& probe = probes.emplace_back();
    for (const auto& [position, subscript] : llvm::enumerate(path.subscripts))
      probe.push_back({subscript, assign(indices[position], as<long>(hole()))});
    const bool isView = path.array != nullptr && !path.array->isOwned() && isSimple(path.arrayName);
    const auto facts = record<xmp_rt_probe>(
        MEMBER(site) = placeOf(program_.context, at(expr)), MEMBER(spelling) = literal(path.spelling),
        MEMBER(manner) =
            *manner | (isAtomic_ ? XMP_RT_ATOMICALLY : 0) | (path.isByPointer ? XMP_RT_BY_POINTER : 0),
        MEMBER(type) = enumerator(runtimeTypeOf(program_.context, expr->getType())),
        MEMBER(subscripts) = path.subscripts.size(), MEMBER(first_aligned) = path.firstAligned);
    probe.push_back(
        {expr,
         prefix("*",
                blockValue(
                    {declareZeros(indices, std::max<size_t>(path.subscripts.size(), 1)),
                     declare(word(program_.isCxx ? "auto" : "__auto_type"), element,
                             program_.isCxx ? call(word("__builtin_addressof"), {hole()}) : address(hole())),
                     declare(described, facts, {Traits::Linkage::Static, true}),
                     RT(xmp_rt_check_access)(
                         address(described), path.array != nullptr ? descriptorOf(*path.array) : nullptr,
                         isView ? as<long>(original(path.arrayName)) : 0, indices, list(path.extents),
                         as<long>(element), sizeOf(prefix("*", element))),
                     element}))});
  }

  /// A temporary would end with the probe's own statement.
  bool canProbe(const Expr* expr, const Path& path) {
    const clang::QualType type = expr->getType();
    const auto isFleeting = [&](const clang::Stmt* each) {
      return isa<clang::CompoundLiteralExpr, clang::MaterializeTemporaryExpr, clang::StmtExpr,
                 clang::LambdaExpr>(each) ||
             (isa<clang::CallExpr>(each) && !containerCallOf(each) &&
              each->getBeginLoc() == expr->getBeginLoc() && !isReference(llvm::cast<Expr>(each)));
    };
    if (path.isOdd || type->isArrayType() || type->isFunctionType() || type->isIncompleteType() ||
        (path.subscripts.empty() && !path.isByPointer) || path.subscripts.size() > XMP_RT_MAX_SUBSCRIPTS ||
        contains(path.root, isFleeting) || (program_.isCxx && isConstant(expr)))
      return false;
    const auto touchesFold = [&](const Expr* each) {
      return source_.rangeOf(each) != each->getSourceRange();
    };
    if (touchesFold(expr) || llvm::any_of(path.subscripts, touchesFold)) return false;
    bool isPlain = source_.askForPlain(expr->getBeginLoc());
    for (const clang::SourceLocation joint : path.joints) isPlain &= source_.askForPlain(joint);
    return isPlain;
  }

  /// C++ may need it to be one.
  bool isConstant(const Expr* expr) const {
    clang::Expr::EvalResult result;
    return expr->getType().isConstQualified() && expr->EvaluateAsRValue(result, program_.context);
  }

  const Program& program_;
  const Mapping& mapping_;
  const Escapes& escapes_;
  Source& source_;
  Reporter& reporter_;
  std::set<const clang::ForStmt*> narrowed_;
  bool isAtomic_ = false;
  bool isInOpenMp_ = false;
  int depth_ = 0;
};

/// gcc cannot expand a pack that stands in a statement expression.
bool isInPackExpansion(const Program& program, const clang::FunctionDecl* function, const Expr* expr) {
  const clang::FunctionDecl* pattern = function->getTemplateInstantiationPattern();
  return pattern != nullptr && contains(pattern->getBody(), [&](const clang::Stmt* each) {
           return isa<clang::PackExpansionExpr, clang::CXXFoldExpr>(each) &&
                  isWithin(program.context, at(expr), each);
         });
}

}  // namespace

Probes::Probes(const Program& program, const Mapping& mapping, Editor& editor, Reporter& reporter)
    : editor_(editor), reporter_(reporter) {
  editor.printer.addToPrologue(line("#include <xmpdev/checks.h>"));
  editor.printer.addToPrologue(declare(RT(xmp_rt_is_checked), 1, kConstant));
  // A template has one text, so it gets the probes on which all of its instantiations agree.
  std::map<std::tuple<Location, Location, Code>, std::set<const clang::FunctionDecl*>> wanted;
  const Escapes escapes(program);
  for (const clang::FunctionDecl* function : program.functions) {
    if (function->isConstexpr() && !clang::isLambdaCallOperator(function)) continue;
    ProbePlanner planner(program, mapping, escapes, editor.source, reporter);
    if (isa<clang::CompoundStmt>(function->getBody())) planner.visit(function->getBody());
    for (const Probe& probe : planner.probes) {
      const auto& [expr, code] = probe.back();
      if (isInPackExpansion(program, function, expr)) continue;
      auto& instances = wanted[{at(expr->getBeginLoc()), at(expr->getEndLoc()), code}];
      if (instances.insert(function).second && instances.size() == program.instancesOf(function).size())
        for (const Wrap& wrap : probe) wraps_.emplace(wrap.expr, wrap);
    }
  }
}

void Probes::insertAround(const clang::Stmt* expr) {
  const auto [first, end] = wraps_.equal_range(expr);
  for (auto each = first; each != end; ++each)
    reporter_.attempt([&, &wrap = each->second] { editor_.surround(expr, wrap.code); });
  wraps_.erase(first, end);
}

}  // namespace xmp
