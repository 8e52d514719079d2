#include "rewrite/models/loop_form.h"

#include <llvm/ADT/StringExtras.h>

#include "rewrite/models/constants.h"
#include "rewrite/models/uses.h"
#include "sema/nest.h"

namespace xmp::models {
namespace {

using clang::Stmt;
using clang::VarDecl;

const clang::ForStmt* tightLoopIn(const Stmt* body) {
  const auto* block = dyn_cast<clang::CompoundStmt>(body);
  return block != nullptr && block->size() == 1 ? tightLoopIn(block->body_front())
                                                : dyn_cast<clang::ForStmt>(body);
}

/// A count that is not understood is taken as 1, which leaves the inner loops in order.
size_t collapsedBy(const ModelDirective* directive, const Stmt* loop, const Surroundings& around) {
  const ModelClause* clause = directive != nullptr ? directive->find({"collapse", "tile"}) : nullptr;
  if (clause != nullptr && clause->name == "tile") return clause->items.size();
  if (clause == nullptr || clause->items.size() != 1 || !clause->modifier.empty()) return 1;
  return std::max(constantIn(clause->items[0], around.function, loop).value_or(1), 1L);
}

bool assertsIndependence(const ModelDirective& inner, const ModelDirective& outer,
                         const Surroundings& around) {
  return (inner.isLoop() || inner.name() == "simd") && !inner.has({"seq", "safelen", "lastprivate"}) &&
         (inner.model == Model::OpenMp || !needsProof(&inner, around)) &&
         llvm::all_of(inner.itemsOf({"reduction"}), [&](const std::vector<Token>& item) {
           return outer.lists({"reduction"}, item[0].text);
         });
}

/// Calls `visit` with the body of each function of this file that some code may call by name.
void forEachCallee(const File& file, const Stmt* code, std::set<const Stmt*>& seen,
                   const std::function<void(const Stmt*)>& visit) {
  forEach<clang::Expr>(code, [&](const clang::Expr* each) {
    const auto* construction = dyn_cast<clang::CXXConstructExpr>(each);
    const auto* lambda = dyn_cast<clang::LambdaExpr>(each);
    const clang::FunctionDecl* callee = construction != nullptr ? construction->getConstructor()
                                        : lambda != nullptr     ? lambda->getCallOperator()
                                                                : calleeOf(each);
    const Stmt* body = callee != nullptr ? callee->getBody() : nullptr;
    if (body == nullptr || !seen.insert(body).second) return;
    if (!isInSystemHeader(file.context, body->getBeginLoc())) visit(body);
    forEachCallee(file, body, seen, visit);
  });
}

void requireHarmlessCallees(const File& file, const Stmt* code) {
  std::set<const Stmt*> seen;
  forEachCallee(file, code, seen, [&](const Stmt* body) {
    if (const auto use = file.constructs.threadUseIn(body))
      throw NotAKernel{use->where, "a function that it calls " + use->reason};
  });
}

/// Whether a call's result only serves to pick out the first thread, which may run every iteration.
bool onlyFindsFirstThread(const File& file, const Stmt* loop, const Stmt* call) {
  const VarDecl* holder = nullptr;
  forEach<clang::DeclStmt>(loop, [&](const clang::DeclStmt* each) {
    const auto* variable = each->isSingleDecl() ? dyn_cast<VarDecl>(each->getSingleDecl()) : nullptr;
    if (variable != nullptr && variable->hasInit() && variable->getInit()->IgnoreParenImpCasts() == call)
      holder = variable;
  });
  long tests = 0;
  forEach<clang::IfStmt>(loop, [&](const clang::IfStmt* choice) {
    forEach<clang::BinaryOperator>(
        choice->getElse() == nullptr ? choice->getCond() : nullptr, [&](const clang::BinaryOperator* test) {
          const clang::Expr* left = test->getLHS()->IgnoreParenImpCasts();
          tests += test->getOpcode() == clang::BO_EQ && constantOf(file.context, test->getRHS()) == 0 &&
                           (holder != nullptr ? variableOf(left) == holder : left == call)
                       ? 1
                       : 0;
        });
  });
  return identifierOf(calleeOf(call)) == "omp_get_thread_num" &&
         tests == (holder != nullptr ? countMentions(loop, holder) : 1);
}

/// The variable that an element is taken from, with the subscripts on the way.
std::pair<const clang::ValueDecl*, std::vector<const clang::Expr*>> elementOf(const clang::Expr* expr) {
  if (const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(expr->IgnoreParenImpCasts());
      call != nullptr && call->getOperator() == clang::OO_Subscript) {
    auto element = elementOf(call->getArg(0));
    element.second.push_back(call->getArg(1));
    return element;
  }
  const Subscripted use(expr);
  return {declarationOf(use.base), use.subscripts};
}

}  // namespace

Nest nestOf(const File& file, const ModelDirective* directive, const Stmt* loop, const Surroundings& around) {
  const auto* current = dyn_cast<clang::ForStmt>(loop);
  const VarDecl* counter = current != nullptr ? counterOf(current) : nullptr;
  if (isa<clang::CXXForRangeStmt>(loop) ||
      (counter != nullptr && !counter->getType()->isIntegerType() &&
       isa<clang::DeclStmt>(current->getInit()) && !counter->getType()->isRealType()))
    return {};
  Nest nest{{}, collapsedBy(directive, loop, around), 0};
  for (size_t wanted = nest.collapsed; current != nullptr; current = tightLoopIn(current->getBody())) {
    if (const ModelConstructs::Directives inner = file.constructs.before(current);
        nest.independent == wanted) {
      if (directive == nullptr || needsProof(directive, around) || inner.size() != 1 ||
          !assertsIndependence(*inner[0], *directive, around))
        break;
      wanted += collapsedBy(inner[0], current, around);
    }
    const std::optional<NestLoop> counted = countedLoopOf(file.context, current);
    if (!counted) break;
    nest.indices.push_back(counted->index);
    ++nest.independent;
  }
  if (nest.independent == 0)
    throw NotAKernel{at(loop), "it does not count an integer up or down to a fixed bound"};
  if (!jumpsOutOf(file.context, {*countedLoopOf(file.context, llvm::cast<clang::ForStmt>(loop))}).empty())
    throw NotAKernel{at(loop), "control may jump out of it"};
  if (around.divided == nullptr && around.dividedIndices.contains(nameOf(nest.indices[0])))
    throw NotAKernel{at(loop),
                     "an 'xmp loop' further out divides it; put this directive right after that one"};
  nest.collapsed = std::min(nest.collapsed, nest.independent);
  return nest;
}

bool needsProof(const ModelDirective* directive, const Surroundings& around) {
  if (directive == nullptr) return true;
  return directive->model == Model::OpenAcc &&
         (directive->has({"auto"}) ||
          (around.offload != nullptr && around.offload->is({"kernels"}) && !directive->has({"independent"})));
}

bool looksIndependent(const File& file, const Stmt* loop) {
  const auto* counted = dyn_cast<clang::ForStmt>(loop);
  if (counted == nullptr || counterOf(counted) == nullptr) return false;
  std::set<const VarDecl*> moving{counterOf(counted)};
  const auto moves = [&](const Stmt* code) {
    return contains(code, [&](const Stmt* each) {
      return isa<clang::DeclRefExpr>(each) && moving.contains(variableOf(each));
    });
  };
  std::vector<const clang::Expr*> written;
  std::vector<const clang::Expr*> used;
  std::set<const clang::Expr*> rows;
  forEach<Stmt>(counted->getBody(), [&](const Stmt* each) {
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(each))
      for (const clang::Decl* declaration : declarations->decls())
        if (const auto* variable = dyn_cast<VarDecl>(declaration);
            variable != nullptr && moves(variable->getInit()))
          moving.insert(variable);
    const clang::Expr* target = assignedBy(each);
    if (variableOf(target) != nullptr && moves(each)) moving.insert(variableOf(target));
    while (target != nullptr && isa<clang::MemberExpr>(target->IgnoreParenImpCasts()))
      target = takenFrom(target->IgnoreParenImpCasts());
    if (target != nullptr && !elementOf(target).second.empty()) written.push_back(target);
    if (const auto* element = dyn_cast<clang::Expr>(each);
        isa<clang::ArraySubscriptExpr, clang::CXXOperatorCallExpr>(each) &&
        !elementOf(element).second.empty()) {
      if (!rows.contains(element)) used.push_back(element);
      rows.insert(isa<clang::CallExpr>(each)
                      ? llvm::cast<clang::CallExpr>(each)->getArg(0)->IgnoreParenImpCasts()
                      : takenFrom(element));
    }
  });
  return llvm::all_of(written, [&](const clang::Expr* write) {
    const auto [array, subscripts] = elementOf(write);
    if (array != nullptr && isWithin(file.context, at(array), loop)) return true;
    return llvm::all_of(used, [&, array = array, &subscripts = subscripts](const clang::Expr* other) {
      const auto [otherArray, others] = elementOf(other);
      return otherArray != array || llvm::any_of(llvm::zip(subscripts, others), [&](const auto& pair) {
               return moves(std::get<0>(pair)) &&
                      isSameObject(file.context, std::get<0>(pair), std::get<1>(pair));
             });
    });
  });
}

std::string teamConditionOf(const ModelDirective& directive) {
  std::vector<std::string> parts;
  if (directive.model == Model::OpenMp && directive.is({"parallel"}))
    for (const ModelClause& clause : directive.clauses) {
      if (clause.name == "if" && (clause.modifier.empty() || clause.modifier == "parallel"))
        parts.push_back("!!(" + clause.argument() + ")");
      if (clause.name == "num_threads")
        parts.push_back(clause.argument() == "1" ? "0" : "xmp_rt_asks_for_team(" + clause.argument() + ")");
    }
  return llvm::join(parts, " && ");
}

bool hasSideEffects(const ModelClause& clause) {
  return llvm::any_of(clause.items, [](const std::vector<Token>& item) {
    return llvm::any_of(
        item, [](const Token& each) { return llvm::is_contained({"++", "--", "=", "+=", "-="}, each.text); });
  });
}

void requireKnownClauses(const ModelDirective& directive) {
  constexpr std::array kKnown{
      "private",         "firstprivate", "lastprivate", "shared",  "default",     "reduction",
      "collapse",        "schedule",     "nowait",      "if",      "num_threads", "proc_bind",
      "order",           "safelen",      "simdlen",     "aligned", "nontemporal", "dist_schedule",
      "num_teams",       "thread_limit", "device",      "map",     "defaultmap",  "is_device_ptr",
      "has_device_addr", "depend",       "bind"};
  for (const ModelClause& clause : directive.clauses) {
    const std::string argument = clause.argument();
    if (!llvm::is_contained(kKnown, clause.name) || hasSideEffects(clause) ||
        (clause.name == "default" && argument != "shared" && argument != "none") ||
        (clause.name == "bind" && argument == "thread") ||
        (clause.name == "num_threads" && argument == "1") ||
        ((clause.name == "num_teams" || clause.name == "device") && !clause.modifier.empty()))
      throw NotAKernel{clause.where, fmt::format("it has '{}'", clause.text())};
  }
}

void requireNoThreads(const File& file, const ModelDirective* directive, const Stmt* loop) {
  const ModelClause* schedule = directive != nullptr ? directive->find({"schedule"}) : nullptr;
  const auto isHarmless = [&](const Stmt* call) {
    return (schedule == nullptr || !schedule->argument().starts_with("static")) &&
           onlyFindsFirstThread(file, loop, call);
  };
  if (const auto use = file.constructs.threadUseIn(loop, true, isHarmless))
    throw NotAKernel{use->where, "it " + use->reason};
  requireHarmlessCallees(file, loop);
  forEach<Stmt>(loop, [&](const Stmt* each) {
    if (const Placed* placed = file.program.placedAt(each);
        placed != nullptr && placed->directive.kind != Directive::Kind::Atomic)
      throw NotAKernel{placed->directive.where,
                       fmt::format("it holds the directive 'xmp {}'", placed->directive.name)};
  });
}

void requireNoInquiries(const File& file, const Stmt* statement) {
  forEach<clang::CallExpr>(statement, [&](const clang::CallExpr* call) {
    if (const llvm::StringRef name = identifierOf(calleeOf(call));
        name.starts_with("omp_") && !name.starts_with("omp_get_wti"))
      throw NotAKernel{at(call), fmt::format("it calls '{}'", name.str())};
  });
  requireHarmlessCallees(file, statement);
}

}  // namespace xmp::models
