#include "sema/nest.h"

namespace xmp {
namespace {

using clang::BinaryOperator;

const BinaryOperator* binaryOf(const clang::Stmt* statement) {
  const auto* expr = dyn_cast_or_null<clang::Expr>(statement);
  return expr == nullptr ? nullptr : dyn_cast<BinaryOperator>(expr->IgnoreParenImpCasts());
}

bool readStep(NestLoop& loop) {
  const clang::Expr* increment =
      loop.statement->getInc() != nullptr ? unwrapped(loop.statement->getInc()) : nullptr;
  if (increment == nullptr || variableOf(assignedBy(increment->IgnoreParens())) != loop.index) return false;
  const BinaryOperator* change = binaryOf(increment);
  if (change == nullptr) {
    loop.subtractsStep = llvm::cast<clang::UnaryOperator>(increment->IgnoreParens())->isDecrementOp();
    return true;
  }
  if (change->getOpcode() == clang::BO_Assign) change = binaryOf(change->getRHS());
  if (change == nullptr) return false;
  const bool indexFirst = variableOf(change->getLHS()) == loop.index;
  const bool adds = change->getOpcode() == clang::BO_Add || change->getOpcode() == clang::BO_AddAssign;
  loop.subtractsStep = change->getOpcode() == clang::BO_Sub || change->getOpcode() == clang::BO_SubAssign;
  loop.step = indexFirst ? change->getRHS() : change->getLHS();
  return loop.step->getType()->isIntegerType() &&
         (indexFirst ? adds || loop.subtractsStep : adds && variableOf(change->getRHS()) == loop.index);
}

bool readTest(NestLoop& loop) {
  const BinaryOperator* test = binaryOf(loop.statement->getCond());
  if (test == nullptr || !test->isComparisonOp() || test->getOpcode() == clang::BO_EQ) return false;
  const bool indexFirst = variableOf(test->getLHS()) == loop.index;
  const auto op = indexFirst ? test->getOpcode() : BinaryOperator::reverseComparisonOp(test->getOpcode());
  loop.bound = indexFirst ? test->getRHS() : test->getLHS();
  loop.inclusive = op == clang::BO_LE || op == clang::BO_GE;
  loop.descending = op == clang::BO_NE ? loop.constantStep == -1 : op == clang::BO_GT || op == clang::BO_GE;
  return (indexFirst || variableOf(test->getRHS()) == loop.index) && loop.bound->getType()->isIntegerType() &&
         (op != clang::BO_NE || std::abs(loop.constantStep.value_or(0)) == 1);
}

void readWrapping(NestLoop& loop, const clang::ASTContext& context) {
  const clang::QualType type = loop.index->getType();
  const unsigned bits = context.getIntWidth(type);
  const bool isUnsigned = type->isUnsignedIntegerType();
  loop.mayWrap = binaryOf(loop.statement->getCond())->getOpcode() == clang::BO_NE &&
                 (isUnsigned || bits < context.getIntWidth(context.IntTy)) &&
                 !(isUnsigned && constantOf(context, loop.descending ? loop.bound : loop.from) == 0);
  clang::Expr::EvalResult bound;
  loop.endsAfterZero = loop.mayWrap && loop.descending && isUnsigned && !loop.bound->isValueDependent() &&
                       loop.bound->EvaluateAsInt(bound, context) && bound.Val.getInt().isMask(bits);
}

/// The bounds are evaluated apart from the iterations.
void requireFixed(const NestLoop& loop, const clang::Expr* part, const clang::ASTContext& context) {
  if (part == nullptr) return;
  if (part->HasSideEffects(context, /*IncludePossibleEffects=*/false) ||
      (part != loop.from && mentions(part, loop.index)))
    throw UserError{at(part),
                    "a distributed loop's bounds and step cannot have side effects or use its index"};
  forEach<clang::Stmt>(loop.statement->getBody(), [&](const clang::Stmt* each) {
    const clang::VarDecl* changed = variableOf(assignedBy(each));
    if (changed != nullptr && (changed == loop.index || mentions(part, changed)))
      throw UserError{at(each), fmt::format("the loop over '{}' cannot change '{}'", nameOf(loop.index),
                                            nameOf(changed))};
  });
}

NestLoop readLoop(const clang::ASTContext& context, const clang::ForStmt* statement) {
  NestLoop loop{statement, counterOf(statement)};
  const auto refuse = [&](const clang::Stmt* part, const char* expected) {
    throw UserError{at(part != nullptr ? part : statement), fmt::format("expected {}", expected)};
  };
  if (loop.index == nullptr || !loop.index->getType()->isIntegerType())
    refuse(statement->getInit(), "an integer index to be set, as in 'i = 0'");
  loop.declaresIndex = isa<clang::DeclStmt>(statement->getInit());
  loop.from = loop.declaresIndex ? loop.index->getInit() : binaryOf(statement->getInit())->getRHS();
  if (const auto* braces = dyn_cast<clang::InitListExpr>(loop.from)) {
    if (braces->getNumInits() != 1) refuse(braces, "a first value");
    loop.from = braces->getInit(0);
  }
  if (!readStep(loop))
    refuse(statement->getInc(), "the index to move by a fixed step, as in 'i++' or 'i += 2'");
  if (const auto size = loop.step != nullptr ? constantOf(context, loop.step) : 1)
    loop.constantStep = loop.subtractsStep ? -*size : *size;
  if (!readTest(loop))
    refuse(statement->getCond(), "the index to be compared with an integer bound, as in 'i < n'");
  if (loop.constantStep && (loop.descending ? *loop.constantStep >= 0 : *loop.constantStep <= 0))
    refuse(statement->getInc(), "the index to move toward its bound");
  readWrapping(loop, context);
  for (const clang::Expr* part : {loop.from, loop.bound, loop.step}) requireFixed(loop, part, context);
  return loop;
}

/// The loop that is all of a body, apart from declarations.
const clang::ForStmt* soleLoopOf(const clang::Stmt* body) {
  if (const auto* attributed = dyn_cast<clang::AttributedStmt>(body))
    return soleLoopOf(attributed->getSubStmt());
  const auto* block = dyn_cast<clang::CompoundStmt>(body);
  if (block == nullptr) return dyn_cast<clang::ForStmt>(body);
  const auto isWork = [](const clang::Stmt* each) { return !isa<clang::DeclStmt, clang::NullStmt>(each); };
  return llvm::count_if(block->body(), isWork) == 1 ? soleLoopOf(*llvm::find_if(block->body(), isWork))
                                                    : nullptr;
}

void findJumps(const clang::ASTContext& context, const clang::Stmt* statement, const clang::Stmt* loop,
               bool breakLeaves, std::vector<const clang::Stmt*>& jumps) {
  if (statement == nullptr) return;
  const auto* jump = dyn_cast<clang::GotoStmt>(statement);
  if (isa<clang::ReturnStmt, clang::IndirectGotoStmt>(statement) ||
      (breakLeaves && isa<clang::BreakStmt>(statement)) ||
      (jump != nullptr && !isWithin(context, at(jump->getLabel()->getStmt()), loop)))
    jumps.push_back(statement);
  breakLeaves &= !isLoop(statement) && !isa<clang::SwitchStmt>(statement);
  for (const clang::Stmt* child : partsOf(statement)) findJumps(context, child, loop, breakLeaves, jumps);
}

/// Those listed, else those in `on`. An index that is divided among nodes is independent, listed or not.
std::vector<Token> independentIndices(const Mapping& mapping, const Placed& placed) {
  const Directive& directive = placed.directive;
  std::vector<Token> indices = directive.indices;
  const clang::ForStmt* loop = soleLoopOf(placed.body);
  const long depth = directive.collapse ? placed.integerValue(*directive.collapse).value_or(0) : 0;
  if (directive.collapse && depth < 1)
    throw UserError{directive.collapse->where(), "expected a positive constant"};
  for (long level = 0; level < depth; ++level, loop = soleLoopOf(loop->getBody())) {
    if (loop == nullptr || counterOf(loop) == nullptr)
      throw UserError{directive.collapse->where(), fmt::format("expected {} tightly nested loops", depth)};
    indices.push_back({nameOf(counterOf(loop)), directive.collapse->where(), true});
  }
  if (!directive.on) return indices;
  for (const auto& [subscript, axis] :
       llvm::zip(directive.on->subscripts, mapping.resolve(placed, *directive.on).axes))
    if (subscript.index && (axis.distributed || directive.indices.empty()))
      indices.push_back(*subscript.index);
  return indices;
}

int axisOf(const Directive& directive, const std::string& index) {
  int axis = -1;
  if (!directive.on) return axis;
  for (const auto& [position, subscript] : llvm::enumerate(directive.on->subscripts)) {
    if (!subscript.index || subscript.index->text != index) continue;
    if (axis >= 0) throw UserError{subscript.where, fmt::format("'{}' subscripts two dimensions", index)};
    axis = static_cast<int>(position);
  }
  return axis;
}

}  // namespace

const clang::VarDecl* counterOf(const clang::ForStmt* loop) {
  if (const auto* declaration = dyn_cast_or_null<clang::DeclStmt>(loop->getInit())) {
    const auto* variable =
        declaration->isSingleDecl() ? dyn_cast<clang::VarDecl>(declaration->getSingleDecl()) : nullptr;
    return variable != nullptr && variable->hasInit() ? variable : nullptr;
  }
  const BinaryOperator* start = binaryOf(loop->getInit());
  return start != nullptr && start->getOpcode() == clang::BO_Assign ? variableOf(start->getLHS()) : nullptr;
}

std::optional<NestLoop> countedLoopOf(const clang::ASTContext& context, const clang::ForStmt* statement) {
  try {
    const NestLoop loop = readLoop(context, statement);
    return loop.endsAfterZero ? std::nullopt : std::optional(loop);
  } catch (const UserError&) {
    return std::nullopt;
  }
}

std::vector<NestLoop> nestOf(const Mapping& mapping, const Placed& placed) {
  const Directive& directive = placed.directive;
  const clang::ForStmt* statement = soleLoopOf(placed.body);
  if (statement == nullptr)
    throw UserError{directive.where,
                    fmt::format("a '{}' directive must be followed by a 'for' loop", directive.name)};
  if (directive.reshaping && directive.widths.size() != mapping.resolve(placed, *directive.on).rank)
    throw UserError{directive.where, fmt::format("expected a width for each of the {} dimensions of '{}'",
                                                 directive.on->subscripts.size(), directive.on->text())};
  std::vector<NestLoop> nest;
  std::vector<Token> missing = independentIndices(mapping, placed);
  if (missing.empty()) nest.push_back(readLoop(placed.context, statement));
  for (; !missing.empty(); statement = soleLoopOf(statement->getBody())) {
    if (statement == nullptr)
      throw UserError{
          missing[0].where,
          fmt::format("'{}' is not the index of a loop that is tightly nested under this directive",
                      missing[0].text)};
    const clang::VarDecl* counter = counterOf(statement);
    if (counter != nullptr &&
        std::erase_if(missing, [&](const Token& index) { return index.text == nameOf(counter); }) == 0)
      continue;
    nest.push_back(readLoop(placed.context, statement));
    const int axis = nest.back().axis = axisOf(directive, nameOf(counter));
    nest.back().isCyclic = axis >= 0 && mapping.resolve(placed, *directive.on).axes[axis].isCyclic;
    if (axis < 0 || !directive.reshaping) continue;
    const Widths& widths = directive.widths[axis];
    if (placed.integerValue(widths.below) == 0 && placed.integerValue(widths.above) == 0) continue;
    if (nest.back().isCyclic)
      throw UserError{widths.below.where(), "a cyclic dimension has no edges to widen; its width must be 0"};
    nest.back().widths = &widths;
  }
  if (directive.on && llvm::all_of(nest, [](const NestLoop& loop) { return loop.axis < 0; }))
    throw UserError{directive.on->name.where(),
                    fmt::format("no subscript of 'on' is the loop's index, '{}'", nameOf(nest[0].index))};
  for (const clang::Stmt* jump : jumpsOutOf(placed.context, nest))
    if (directive.kind == Directive::Kind::DeviceLoop || directive.reshaping ||
        isa<clang::IndirectGotoStmt>(jump))
      throw UserError{at(jump), "control cannot jump out of a distributed loop of this kind"};
  return nest;
}

std::vector<const clang::Stmt*> jumpsOutOf(const clang::ASTContext& context,
                                           const std::vector<NestLoop>& nest) {
  std::vector<const clang::Stmt*> jumps;
  const clang::Stmt* body = nest.back().statement->getBody();
  findJumps(context, body, body, true, jumps);
  return jumps;
}

}  // namespace xmp
