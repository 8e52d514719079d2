#include "sema/plain_loops.h"

#include <fmt/ranges.h>

#include "frontend/standard_types.h"
#include "sema/nest.h"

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
    replace(
        loop, loop->getRParenLoc(),
        fmt::format("{} auto&& xmp__range = {}; auto xmp__first = {};",
                    loop->getInit() != nullptr ? sourceTextOf(placed_.context, loop->getInit()) + ";" : "",
                    range, end("begin")),
        end("end"),
        fmt::format("{} = xmp__first[xmp__at];",
                    respelling_.text(loop->getLoopVarStmt()->getBeginLoc(), loop->getColonLoc()).str()));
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
    replace(loop, loop->getRParenLoc(),
            fmt::format("{0} __typeof__({1}) xmp__first = {1};",
                        sourceTextOf(placed_.context, loop->getInit()), nameOf(iterator)),
            "(" + sourceTextOf(placed_.context, operands[1]) + ")",
            fmt::format("__typeof__(xmp__first) {} = xmp__first + xmp__at;", nameOf(iterator)));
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
               const std::string& end, const std::string& element) const {
    const clang::SourceManager& sources = placed_.context.getSourceManager();
    const clang::LangOptions& language = placed_.context.getLangOpts();
    SourceLocation last = sources.getExpansionRange(loop->getEndLoc()).getEnd();
    if (const auto next = clang::Lexer::findNextToken(last, sources, language);
        next && next->is(clang::tok::semi))
      last = next->getLocation();
    last = clang::Lexer::getLocForEndOfToken(last, 0, sources, language);
    const SourceLocation directive = sources.getExpansionLoc(decode(placed_.directive.where));
    respelling_.replace(directive, directive,
                        fmt::format("{{ {} const long xmp__count = (long)({} - xmp__first);\n", before, end));
    respelling_.replace(loop->getBeginLoc(), parenthesis.getLocWithOffset(1),
                        "for (long xmp__at = 0; xmp__at < xmp__count; ++xmp__at) { " + element);
    respelling_.replace(last, last, " } }");
  }

  const Placed& placed_;
  Respelling& respelling_;
};

/// False if it holds anything but numbers that can be named.
bool addMembers(const clang::ASTContext& context, clang::QualType type, const std::string& path,
                std::vector<std::string>& paths) {
  const clang::QualType plain = plainType(context, type);
  if (context.getBaseElementType(plain)->isArithmeticType()) {
    paths.push_back(path);
    return true;
  }
  if (const auto* array = context.getAsConstantArrayType(type);
      array != nullptr && array->getZExtSize() <= 64) {
    for (uint64_t at = 0; at < array->getZExtSize(); ++at)
      if (!addMembers(context, array->getElementType(), fmt::format("{}[{}]", path, at), paths)) return false;
    return true;
  }
  return type->isStructureOrClassType() && !containerOf(type) &&
         llvm::all_of(fieldsOf(type->getAsRecordDecl()), [&](const clang::FieldDecl* field) {
           return field->getAccess() != clang::AS_private && field->getAccess() != clang::AS_protected &&
                  addMembers(context, field->getType(), path + "." + nameOf(field), paths);
         });
}

void respellStruct(const Placed& placed, const ReductionItem& reduction, Respelling& respelling) {
  const Expression& object = reduction.item.object;
  const clang::QualType type = placed[object]->getType();
  const SourceLocation first = decode(object.where());
  const SourceLocation last = decode(object.tokens.back().where);
  std::vector<std::string> paths;
  if (!plainType(placed.context, type)->isStructureOrClassType() || !reduction.item.sections.empty() ||
      !reduction.locations.empty() || !first.isFileID() || !last.isFileID() ||
      !addMembers(placed.context, type, spelled(object.tokens), paths) || paths.empty())
    return;
  respelling.replace(first, last.getLocWithOffset(static_cast<int>(object.tokens.back().text.size())),
                     fmt::format("{}", fmt::join(paths, ", ")));
}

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
