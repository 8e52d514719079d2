#include "sema/plain_loops.h"

#include "sema/nest.h"
#include "sema/reduced_structs.h"

namespace xmp {
namespace {

using clang::SourceLocation;

class LoopText {
 public:
  LoopText(const Placed& placed, Respelling& respelling) : placed_(placed), respelling_(respelling) {}

  void respell(const clang::CXXForRangeStmt* loop) const {
    const auto* first = dyn_cast_or_null<clang::VarDecl>(loop->getBeginStmt()->getSingleDecl());
    if (!isRandomAccess(first->getType()))
      throw UserError{
          at(loop->getRangeInit()),
          "a device loop needs a range whose elements can be reached by their positions, such as a vector"};
    if (!areInSight({loop->getForLoc(), loop->getColonLoc(), loop->getRParenLoc(),
                     loop->getLoopVarStmt()->getBeginLoc(), loop->getEndLoc()}))
      return;
    const std::string range =
        respelling_.text(loop->getColonLoc().getLocWithOffset(1), loop->getRParenLoc()).str();
    const clang::QualType type = loop->getRangeInit()->getType();
    const bool hasMembers = contains(
        first->getInit(), [](const clang::Stmt* each) { return isa<clang::CXXMemberCallExpr>(each); });
    const auto end = [&](const std::string& name) {
      if (type->isArrayType())
        return std::string(name == "begin" ? "xmp__range + 0"
                                           : "xmp__range + sizeof xmp__range / sizeof *xmp__range");
      return hasMembers ? "xmp__range." + name + "()" : name + "(xmp__range)";
    };
    const clang::ValueDecl* named = declarationOf(loop->getRangeInit());
    const std::string start = startNameFor(named != nullptr ? named : loop->getLoopVariable());
    replace(
        loop, loop->getRParenLoc(),
        fmt::format("{} auto&& xmp__range = {}; auto {} = {};",
                    loop->getInit() != nullptr ? sourceTextOf(placed_.context, loop->getInit()) + ";" : "",
                    range, start, end("begin")),
        end("end") + " - " + start,
        fmt::format("{} = {}[xmp__at];",
                    respelling_.text(loop->getLoopVarStmt()->getBeginLoc(), loop->getColonLoc()).str(),
                    start));
  }

  void respell(const clang::ForStmt* loop) const {
    const clang::VarDecl* iterator = counterOf(loop);
    if (iterator == nullptr || !isa<clang::DeclStmt>(loop->getInit()) ||
        !isRandomAccess(iterator->getType()) || loop->getCond() == nullptr || loop->getInc() == nullptr)
      return;
    const clang::Expr* test = loop->getCond()->IgnoreImplicit();
    const auto* rewritten = dyn_cast<clang::CXXRewrittenBinaryOperator>(test);
    const auto [comparison, operands] =
        rewritten != nullptr ? std::pair(clang::BinaryOperator::getOverloadedOperator(rewritten->getOpcode()),
                                         Operands{rewritten->getLHS(), rewritten->getRHS()})
                             : operationOf(test);
    const auto [step, stepped] = operationOf(loop->getInc()->IgnoreImplicit());
    const auto isIterator = [&](const clang::Expr* each) {
      return variableOf(each->IgnoreUnlessSpelledInSource()) == iterator;
    };
    if (step != clang::OO_PlusPlus || !isIterator(stepped[0]) ||
        (comparison != clang::OO_ExclaimEqual && comparison != clang::OO_Less) || !isIterator(operands[0]))
      throw UserError{at(loop),
                      fmt::format("expected the iterator to move up to an end, as in '{0} != end; ++{0}'",
                                  nameOf(iterator))};
    if (!areInSight({loop->getForLoc(), loop->getRParenLoc(), loop->getEndLoc()})) return;
    const std::string start = startNameFor(iterator);
    replace(loop, loop->getRParenLoc(),
            fmt::format("{0} __typeof__({1}) {2} = {1};", sourceTextOf(placed_.context, loop->getInit()),
                        nameOf(iterator), start),
            fmt::format("({}) - {}", sourceTextOf(placed_.context, operands[1]), start),
            fmt::format("__typeof__({0}) {1} = {0} + xmp__at;", start, nameOf(iterator)));
  }

 private:
  using Operands = std::vector<const clang::Expr*>;

  static std::pair<clang::OverloadedOperatorKind, Operands> operationOf(const clang::Expr* expr) {
    if (const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(expr))
      return {call->getOperator(), {call->arg_begin(), call->arg_end()}};
    if (const auto* binary = dyn_cast<clang::BinaryOperator>(expr))
      return {clang::BinaryOperator::getOverloadedOperator(binary->getOpcode()),
              {binary->getLHS(), binary->getRHS()}};
    const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
    return {
        unary != nullptr ? clang::UnaryOperator::getOverloadedOperator(unary->getOpcode()) : clang::OO_None,
        {unary != nullptr ? unary->getSubExpr() : nullptr}};
  }

  /// For the iterator that the loop subscripts. Messages and the report may show it, so it says whose it is.
  std::string startNameFor(const clang::NamedDecl* owner) const {
    std::string name = (identifierOf(owner).empty() ? "range" : nameOf(owner)) + "_begin";
    while (placed_.context.Idents.find(name) != placed_.context.Idents.end()) name += '_';
    return name;
  }

  bool isRandomAccess(clang::QualType iterator) const {
    const clang::CXXRecordDecl* record = iterator->getAsCXXRecordDecl();
    const auto subscripts = [&](const clang::CXXRecordDecl* each) {
      return !each->lookup(placed_.context.DeclarationNames.getCXXOperatorName(clang::OO_Subscript)).empty();
    };
    return iterator->isPointerType() ||
           (record != nullptr && (subscripts(record) || !record->forallBases(std::not_fn(subscripts))));
  }

  /// False after asking for a macro to be written out.
  bool areInSight(std::initializer_list<SourceLocation> joints) const {
    const auto* hidden = llvm::find_if(joints, std::mem_fn(&SourceLocation::isMacroID));
    return hidden == joints.end() || !respelling_.writeOut(*hidden);
  }

  void replace(const clang::Stmt* loop, SourceLocation parenthesis, const std::string& before,
               const std::string& count, const std::string& element) const {
    const clang::SourceManager& sources = placed_.context.getSourceManager();
    const clang::LangOptions& language = placed_.context.getLangOpts();
    SourceLocation last = sources.getExpansionRange(loop->getEndLoc()).getEnd();
    if (const auto next = clang::Lexer::findNextToken(last, sources, language);
        next && next->is(clang::tok::semi))
      last = next->getLocation();
    last = clang::Lexer::getLocForEndOfToken(last, 0, sources, language);
    const SourceLocation directive = sources.getExpansionLoc(decode(placed_.directive.where));
    respelling_.replace(directive, directive,
                        fmt::format("{{ {} const long xmp__count = (long)({});\n", before, count));
    respelling_.replace(loop->getBeginLoc(), parenthesis.getLocWithOffset(1),
                        "for (long xmp__at = 0; xmp__at < xmp__count; ++xmp__at) { " + element);
    respelling_.replace(last, last, " } }");
  }

  const Placed& placed_;
  Respelling& respelling_;
};

}  // namespace

void respellLoop(const Placed& placed, Respelling& respelling) {
  for (const ReductionItem& reduction : placed.directive.reductions)
    respellStruct(placed, reduction, respelling);
  if (placed.directive.kind != Directive::Kind::DeviceLoop) return;
  if (const auto* loop = dyn_cast<clang::CXXForRangeStmt>(placed.body))
    LoopText(placed, respelling).respell(loop);
  if (const auto* loop = dyn_cast<clang::ForStmt>(placed.body)) LoopText(placed, respelling).respell(loop);
}

}  // namespace xmp
