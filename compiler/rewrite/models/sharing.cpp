#include "rewrite/models/sharing.h"

#include <fmt/ranges.h>

#include "analysis/aliases.h"
#include "frontend/standard_types.h"
#include "rewrite/models/loop_form.h"
#include "rewrite/models/scratch.h"
#include "rewrite/models/uses.h"
#include "sema/nest.h"
#include "sema/update.h"
#include "support/reductions.h"

namespace xmp::models {
namespace {

using clang::Stmt;
using clang::VarDecl;

class Classifier {
 public:
  Classifier(const File& file, const ModelDirective* directive, const Stmt* loop, const Surroundings& around,
             bool isOfTeam)
      : file_(file), directive_(directive), loop_(loop), around_(around), isOfTeam_(isOfTeam) {}

  Sharing run(const std::vector<const VarDecl*>& indices) {
    if (directive_ != nullptr)
      for (const ModelClause& clause : directive_->clauses)
        for (const std::vector<Token>& item : clause.items) addListed(clause, item);
    if (around_.divided != nullptr)
      for (const ReductionItem& each : around_.divided->directive.reductions) {
        settled_.insert(each.item.object.tokens[0].text);
        for (const Item& location : each.locations) settled_.insert(location.object.tokens[0].text);
        if (!each.locations.empty()) refuse("it has a reduction with locations");
        const std::string name = each.item.object.text();
        if (!each.item.sections.empty() && (directive_ == nullptr || !directive_->lists({"reduction"}, name)))
          refuse(fmt::format("only its 'xmp loop' reduces '{}'", name));
        if (directive_ == nullptr || !directive_->lists({"reduction"}, name))
          result_.reductions.emplace_back(llvm::StringRef(spellingOf(each.op)).ltrim('f').str(), name);
      }
    // A kernel would find the member through `this`.
    if (isOfTeam_ && around_.isInTeam())
      for (const std::vector<Token>& item : around_.region->itemsOf({"private", "firstprivate", "reduction"}))
        if (llvm::isa_and_nonnull<clang::MemberExpr>(findName(context_, loop_, item[0].text)))
          refuse(fmt::format("each thread has its own copy of the member '{}'; use a local variable",
                             item[0].text));
    const std::vector<const VarDecl*> variables = outerVariablesOf(context_, loop_);
    for (const VarDecl* variable : variables)
      if (llvm::is_contained(indices, variable) && settled_.insert(nameOf(variable)).second)
        addIndex(variable);
    if (isOfTeam_)
      for (const VarDecl* variable : variables) addExtremum(variable);
    for (const VarDecl* variable : variables)
      if (settled_.insert(nameOf(variable)).second) addUnlisted(variable);
    if (isOfTeam_ && contains(loop_, [&](const Stmt* each) {
          return isa<clang::CXXThisExpr>(each) && isWithin(context_, at(each), loop_);
        }))
      result_.alike.emplace_back("this");
    return std::move(result_);
  }

 private:
  [[noreturn]] void refuse(const std::string& reason) const { throw NotAKernel{at(loop_), reason}; }
  bool isOpenAcc() const { return directive_ == nullptr || directive_->model == Model::OpenAcc; }
  /// Whether a program may count on which thread runs which iteration.
  bool isStatic() const {
    const ModelClause* schedule = directive_ != nullptr ? directive_->find({"schedule"}) : nullptr;
    return schedule != nullptr && schedule->argument().starts_with("static");
  }
  bool isScalar(const VarDecl* variable) const {
    return plainType(context_, variable->getType().getNonReferenceType())->isScalarType();
  }

  void addListed(const ModelClause& clause, const std::vector<Token>& item) {
    const bool isReduction = clause.name == "reduction";
    if (!isReduction && !clause.name.ends_with("private")) return;
    const bool hasSection = llvm::any_of(item, [](const Token& each) { return each.text == ":"; });
    const std::string& name = item.size() > 2 && item[1].text == "::" ? item.back().text : item[0].text;
    const clang::Expr* use = findName(context_, loop_, name);
    settled_.insert(name);
    if (use == nullptr) return;
    const clang::QualType type = use->getType();
    const std::string text = hasSection && !isReduction && type->isArrayType() ? name : spelled(item);
    if (isReduction) return addReduction(clause, text, type, item.size() > 1 && item[1].text != "[");
    result_.exceedsOpenMp |= hasSection && text != name;
    const VarDecl* variable = variableOf(use);
    requirePlainCopies(name, type, variable,
                       clause.name != "firstprivate" && !directive_->lists({"firstprivate"}, name));
    if (clause.name == "private") return result_.privates.push_back(text);
    if (clause.name == "lastprivate")
      return (clause.modifier.empty() ? result_.lastPrivates : result_.lastAssigned).push_back(text);
    if (variable != nullptr && !hasSection && !mayWrite(loop_, variable) &&
        !directive_->lists({"lastprivate"}, name))
      return addRead(variable);
    if (variable == nullptr || hasSection || readsFirst(loop_, variable)) result_.carried = name;
    result_.firstPrivates.push_back(text);
    if (variable != nullptr) addRead(variable);
  }

  /// A kernel's copies are bytes, which no constructor has set if they `areNew`.
  void requirePlainCopies(const std::string& name, clang::QualType type, const VarDecl* variable,
                          bool areNew) const {
    const bool isOnlyRead = !areNew && variable != nullptr && containerOf(type) && !mayWrite(loop_, variable);
    if ((!isOnlyRead && !type.isTriviallyCopyableType(context_)) ||
        (areNew && isConstructed(type) && (variable == nullptr || readsFirst(loop_, variable))))
      refuse(fmt::format(
          "each thread's '{}' needs its constructor or its assignment operator; declare it in the loop",
          name));
  }

  bool isConstructed(clang::QualType type) const {
    const clang::CXXRecordDecl* record =
        context_.getBaseElementType(type.getNonReferenceType())->getAsCXXRecordDecl();
    return record != nullptr && record->hasDefinition() && record->hasNonTrivialDefaultConstructor();
  }

  void addReduction(const ModelClause& clause, const std::string& item, clang::QualType type, bool isMember) {
    while (type->isPointerType() || type->isArrayType())
      type = clang::QualType(type->getPointeeOrArrayElementType(), 0);
    constexpr std::array kOperators{"+", "-", "*", "max", "min", "&", "|", "^", "&&", "||"};
    if (clause.modifier.find(',') != std::string::npos) refuse(fmt::format("it has '{}'", clause.text()));
    if (!llvm::is_contained(kOperators, clause.modifier) ||
        (!isMember && !plainType(context_, type)->isArithmeticType()))
      refuse(fmt::format("the reduction of '{}' is not one of numbers by a built-in operator", item));
    const std::string op = clause.modifier == "-" ? "+" : clause.modifier;
    result_.exceedsOpenMp |= isMember || type->isRecordType();
    // gcc adds truth values as bytes.
    result_.reductions.emplace_back(type->isBooleanType() && op == "+" ? "||" : op, item);
  }

  /// That of a `simd` loop gets its last value.
  void addIndex(const VarDecl* index) {
    if (isOpenAcc() && needsProof(directive_, around_)) return;
    if (!directive_->is({"simd"}) || !isReadLater(index)) return result_.privates.push_back(nameOf(index));
    result_.lastPrivates.push_back(nameOf(index));
  }

  void addRead(const VarDecl* variable) {
    // A general kernel would find it by its symbol.
    if (isOfTeam_ && variable->isFileVarDecl() && isOwn(variable))
      refuse(fmt::format("each thread has its own copy of the global '{}'; use a local variable",
                         nameOf(variable)));
    const bool isOwnFunctions = variable->getParentFunctionOrMethod() == around_.function;
    if (isOfTeam_ && !variable->isUsableInConstantExpressions(context_) &&
        (isOwn(variable) ||
         (variable->hasLocalStorage() && (!isOwnFunctions || variable->getType()->isReferenceType()) &&
          (!around_.isInTeam() || isWithin(context_, at(variable), around_.regionBody)))))
      result_.alike.push_back(nameOf(variable));
  }

  /// Whether each thread, team or gang that comes to the loop has its own.
  bool isOwn(const VarDecl* variable) const {
    const bool isAutomatic = variable->hasLocalStorage() && !variable->getType()->isReferenceType();
    if (isOfTeam_ && !around_.isInTeam())
      return isAutomatic && variable->getParentFunctionOrMethod() == around_.function;
    if (around_.region == nullptr || around_.region == directive_) return false;
    return (isAutomatic && isWithin(context_, at(variable), around_.regionBody)) ||
           around_.region->lists({"private", "firstprivate", "reduction"}, nameOf(variable));
  }

  /// The code in which an own variable lives.
  const Stmt* scopeOf(const VarDecl* variable) const {
    if (around_.region != nullptr && around_.region->lists({"private", "firstprivate"}, nameOf(variable)))
      return around_.regionBody;
    return around_.copied.contains(variable) ? around_.offloadBody : around_.function->getBody();
  }

  bool isReadLater(const VarDecl* variable) const {
    const Stmt* scope = scopeOf(variable);
    const bool isCopy = scope != around_.function->getBody();
    if (isCopy && countMentions(scope, variable) == countMentions(loop_, variable)) return false;
    const auto* loop = dyn_cast<clang::ForStmt>(loop_);
    return loop == nullptr ||
           (!isCopy && (!variable->hasLocalStorage() || variable->getType()->isReferenceType() ||
                        variable->getParentFunctionOrMethod() != around_.function)) ||
           isAddressKept(file_.program, variable, loop_) ||
           file_.liveness.readAfter(around_.function, loop, variable) != nullptr ||
           (around_.region != nullptr && around_.region->lists({"reduction"}, nameOf(variable)));
  }

  /// How often the statements of the constructs inside the loop that satisfy a test name a variable.
  long mentionsUnder(const Stmt* code, const VarDecl* variable,
                     const std::function<bool(const ModelDirective&, const Stmt*)>& counts) const {
    if (code == nullptr) return 0;
    if (code != loop_ && llvm::any_of(file_.constructs.before(code),
                                      [&](const ModelDirective* each) { return counts(*each, code); }))
      return countMentions(code, variable);
    long sum = 0;
    for (const Stmt* part : partsOf(code)) sum += mentionsUnder(part, variable, counts);
    return sum;
  }

  void addExtremum(const VarDecl* variable) {
    const std::optional<Extremum> extremum =
        isOwn(variable) ? extremumOf(context_, loop_, variable) : std::nullopt;
    const auto isFree = [&](const VarDecl* each) { return isOwn(each) && !settled_.contains(nameOf(each)); };
    if (!extremum || extremum->locations.empty() || isStatic() || !isFree(variable) ||
        !llvm::all_of(extremum->locations, isFree))
      return;
    Sharing::Items locations;
    for (const VarDecl* each : extremum->locations) settled_.insert(locations.emplace_back(nameOf(each)));
    settled_.insert(nameOf(variable));
    result_.reductions.emplace_back(extremum->op,
                                    fmt::format("{}/{}/", nameOf(variable), fmt::join(locations, ", ")));
  }

  void addUnlisted(const VarDecl* variable) {
    const std::string name = nameOf(variable);
    const long privateInside =
        mentionsUnder(loop_, variable, [&](const ModelDirective& inner, const Stmt* statement) {
          const auto* loop = dyn_cast<clang::ForStmt>(statement);
          return inner.lists({"private"}, name)
                     ? !variable->getType()->isPointerType() || inner.model == Model::OpenMp
                     : inner.isLoop() && loop != nullptr && counterOf(loop) == variable;
        });
    if (privateInside == countMentions(loop_, variable)) {
      requirePlainCopies(name, variable->getType().getNonReferenceType(), variable, true);
      return result_.privates.push_back(name);
    }
    if (!isOpenAcc() && mentionsUnder(loop_, variable, [&](const ModelDirective& inner, const Stmt*) {
                          return inner.lists({"private"}, name);
                        }) > 0)
      refuse(fmt::format("'{}' is private in only a part of it", name));
    if (const std::optional<long> rows =
            isOfTeam_ && !isStatic() ? scratchRowsOf(file_, around_.function, variable) : std::nullopt)
      return result_.privates.push_back(fmt::format("{}[0:{}]", name, *rows));
    const bool isAtomic =
        mentionsUnder(loop_, variable, [&](const ModelDirective& inner, const Stmt* statement) {
          return inner.is({"atomic", "critical"}) && isTargetOf(inner, statement, variable);
        }) > 0;
    if (!mayWrite(loop_, variable) || isAtomic) return addRead(variable);
    const bool isInner = isOpenAcc() && directive_ != nullptr && directive_->has({"worker", "vector"}) &&
                         !directive_->has({"gang"});
    if (isScalar(variable) ? isOwn(variable) || isOpenAcc() : isOwn(variable) && !isInner)
      return addOwn(variable);
    addRead(variable);
    if (!isScalar(variable) || !assigns(loop_, variable)) return;
    if (readsFirst(loop_, variable))
      refuse(fmt::format("its iterations update '{}', which they share", name));
    (isReadLater(variable) ? result_.lastAssigned : result_.privates).push_back(name);
  }

  bool isTargetOf(const ModelDirective& atomic, const Stmt* statement, const VarDecl* variable) const {
    const std::optional<Update> update = plainUpdateOf(context_, statement);
    if (update) return holderOf(update->target) == variable;
    // Any of its variables may be the one that threads share.
    return !atomic.has({"read", "write"}) && assigns(statement, variable) &&
           (atomic.is({"critical"}) || readsFirst(statement, variable));
  }

  void addOwn(const VarDecl* variable) {
    const std::string name = nameOf(variable);
    const bool isOfClass = variable->getType().getNonReferenceType()->isRecordType();
    std::string op = reductionOperatorOf(context_, loop_, variable);
    if (around_.region != nullptr && isOpenAcc() && readsFirst(loop_, variable))
      for (const ModelClause& clause : around_.region->clauses)
        if (clause.name == "reduction" &&
            llvm::any_of(clause.items, [&](const auto& item) { return item[0].text == name; }))
          op = clause.modifier == "-" ? "+" : clause.modifier;
    // A kernel checks the updates of its reductions, and the team's own loop needs no clause.
    if (op.empty() && isOfTeam_ && mayBeSumOfParts(variable)) op = "+";
    const bool isTemporary = isUsedOnlyHere(variable) ||
                             (isScalar(variable) && !readsFirst(loop_, variable) && !isReadLater(variable));
    if (isOfTeam_ && !isTemporary && mayTellThreadsApart(variable, op))
      refuse(fmt::format("the program may count on which iterations change each thread's '{}'", name));
    if (!op.empty()) {
      if (around_.copied.contains(variable) && !isReadLater(variable) && isa<clang::ForStmt>(loop_) &&
          file_.liveness.readAfter(around_.function, llvm::cast<clang::ForStmt>(loop_), variable) != nullptr)
        result_.lostTotal = variable;
      result_.exceedsOpenMp |= isOfClass;
      result_.reductions.emplace_back(op, name);
    } else if (!isScalar(variable)) {
      addOwnAggregate(variable);
    } else if (!readsFirst(loop_, variable) || isUsedOnlyHere(variable)) {
      result_.exceedsOpenMp |= isOfClass && isReadLater(variable);
      (isReadLater(variable) ? result_.lastAssigned : result_.privates).push_back(name);
    } else if (isOpenAcc() && !assigns(loop_, variable) && !isOwn(variable) &&
               !around_.copied.contains(variable) && !isOfClass) {
      // The gangs share it, and only pass its address on.
    } else if (isOpenAcc() && !needsProof(directive_, around_) && !isReadLater(variable)) {
      result_.firstPrivates.push_back(name);
    } else {
      refuse(fmt::format("it carries '{}' from one iteration to the next", name));
    }
  }

  /// Whether the program may use more of the threads' values than what they combine to, as a scan or a radix
  /// sort does. It then counts on the schedule, even if it names none. `op` is that of the variable's
  /// reduction.
  bool mayTellThreadsApart(const VarDecl* variable, const std::string& op) const {
    if (op == "max" || op == "min" || (op.empty() && (!isScalar(variable) || isFlag(variable))))
      return isStatic();
    return op.empty() ? !readsFirst(loop_, variable)
                      : isReadUncombined(scopeOf(variable), variable, op == "+");
  }

  bool isFlag(const VarDecl* variable) const {
    return !contains(loop_, [&](const Stmt* each) {
      return variableOf(assignedBy(each)) == variable &&
             (!isa<clang::BinaryOperator>(each) ||
              !llvm::cast<clang::BinaryOperator>(each)->getRHS()->isEvaluatable(context_));
    });
  }

  /// After the loop, other than to add to it, or to add it to shared data in a construct that tells the
  /// thread nothing.
  bool isReadUncombined(const Stmt* code, const VarDecl* variable, bool isSum) const {
    if (code == nullptr || code == loop_ || !mentions(code, variable) ||
        isBefore(context_, at(code->getEndLoc()), at(loop_)))
      return false;
    const bool isAround = isWithin(context_, at(loop_), code);
    if (around_.isInTeam() && !isAround && !isWithin(context_, at(code), around_.regionBody)) return false;
    const auto tellsThread = [&](const Stmt* each) {
      const VarDecl* target = holderOf(assignedBy(each));
      return target != nullptr && target != variable && isOwn(target) &&
             !contains(code, [&](const Stmt* part) {
               return isa<clang::ForStmt>(part) && counterOf(llvm::cast<clang::ForStmt>(part)) == target;
             });
    };
    for (const ModelDirective* each : file_.constructs.before(code)) {
      if (each->is({"atomic", "critical"}))
        return (isSum && !isOnlyAdded(context_, code, variable, loop_)) || contains(code, tellsThread) ||
               contains(code, [](const Stmt* part) {
                 return identifierOf(calleeOf(part)) == "omp_get_thread_num";
               });
    }
    if (!isAround && (!readsFirst(code, variable) || !reductionOperatorOf(context_, code, variable).empty()))
      return false;
    return isa<clang::DeclRefExpr>(code) || llvm::any_of(partsOf(code), [&](const Stmt* part) {
             return isReadUncombined(part, variable, isSum);
           });
  }

  /// A complex number, or a small struct of numbers, with a value from before the loop and a use after it.
  bool mayBeSumOfParts(const VarDecl* variable) const {
    constexpr long kMostBytes = 256;
    const clang::QualType type = plainType(context_, variable->getType());
    const bool isOfNumbers = type->isStructureOrClassType() && type.isTriviallyCopyableType(context_) &&
                             !holdsPointers(context_, type) && bytesOf(context_, type) <= kMostBytes;
    return (type->isAnyComplexType() || isOfNumbers) && readsFirst(loop_, variable) &&
           contains(scopeOf(variable), [&](const Stmt* each) {
             return isa<clang::DeclRefExpr>(each) && variableOf(each) == variable &&
                    isBefore(context_, at(loop_->getEndLoc()), at(each));
           });
  }

  bool hasFirstValue(const VarDecl* variable) const {
    if (scopeOf(variable) != around_.function->getBody())
      return around_.region == nullptr || !around_.region->lists({"private"}, nameOf(variable)) ||
             isConstructed(variable->getType());
    const auto* construction = dyn_cast_or_null<clang::CXXConstructExpr>(variable->getInit());
    return !variable->isLocalVarDecl() || !variable->hasLocalStorage() ||
           (variable->hasInit() && (construction == nullptr || construction->getNumArgs() > 0 ||
                                    !construction->getConstructor()->isTrivial()));
  }

  bool isUsedOnlyHere(const VarDecl* variable) const {
    return !hasFirstValue(variable) &&
           countMentions(scopeOf(variable), variable) == countMentions(loop_, variable);
  }

  /// It is scratch space, unless something uses what the loop leaves there.
  void addOwnAggregate(const VarDecl* variable) {
    const std::string name = nameOf(variable);
    const Stmt* scope = scopeOf(variable);
    const long here = countMentions(loop_, variable);
    const long inOtherLoops =
        mentionsUnder(scope, variable, [&](const ModelDirective& other, const Stmt* statement) {
          return other.isLoop() && !isWithin(context_, at(statement), loop_) &&
                 !isWithin(context_, at(loop_), statement) && isScratchIn(statement, variable);
        });
    long before = 0;
    forEach<clang::DeclRefExpr>(scope, [&](const clang::DeclRefExpr* each) {
      before += variableOf(each) == variable && isBefore(context_, at(each), at(loop_)) ? 1 : 0;
    });
    const bool repeats = contains(scope, [&](const Stmt* each) {
      return each != loop_ && isLoop(each) && isWithin(context_, at(loop_), each) &&
             !isWithin(context_, at(variable), each) && countMentions(each, variable) > here;
    });
    const long all = countMentions(scope, variable);
    const bool isUsedLater = around_.region != nullptr && around_.region->lists({"reduction"}, name);
    if (!variable->getType().isTriviallyCopyableType(context_))
      refuse(fmt::format(
          "each thread has its own '{}', which cannot be copied as bytes; declare it in the loop", name));
    if (!isUsedLater && here + inOtherLoops == all && (inOtherLoops == 0 || isScratchIn(loop_, variable))) {
      if (!hasFirstValue(variable)) return result_.privates.push_back(name);
    } else if (isUsedLater || here + before != all || repeats ||
               isAddressKept(file_.program, variable, loop_)) {
      refuse(fmt::format("what it leaves in each thread's '{}' may be used later", name));
    }
    // The kernel makes it private by itself, if no iteration reads what an earlier one has left.
    if (isOfTeam_ && here + before == countMentions(around_.function->getBody(), variable))
      return addRead(variable);
    result_.firstPrivates.push_back(name);
    result_.carried = name;
  }

  /// Whether a loop writes an array, and not by its own index.
  bool isScratchIn(const Stmt* loop, const VarDecl* variable) const {
    const VarDecl* index = isa<clang::ForStmt>(loop) ? counterOf(llvm::cast<clang::ForStmt>(loop)) : nullptr;
    return mayWrite(loop, variable) && !contains(loop, [&](const Stmt* each) {
             const auto* element = dyn_cast<clang::ArraySubscriptExpr>(each);
             return element != nullptr && holderOf(element) == variable && index != nullptr &&
                    mentions(element->getIdx(), index);
           });
  }

  const File& file_;
  const clang::ASTContext& context_ = file_.context;
  const ModelDirective* directive_;
  const Stmt* loop_;
  const Surroundings& around_;
  bool isOfTeam_;
  std::set<std::string> settled_;
  Sharing result_;
};

}  // namespace

std::string Sharing::clauses(bool forOpenMp) const {
  std::string text;
  const auto add = [&](const char* opening, const Items& items) {
    if (!items.empty()) text += fmt::format(" {}{})", opening, fmt::join(items, ", "));
  };
  add("private(", privates);
  add("firstprivate(", firstPrivates);
  add("lastprivate(", lastPrivates);
  add(forOpenMp ? "lastprivate(conditional: " : "lastprivate(", lastAssigned);
  if (!forOpenMp) add("__alike(", alike);
  return text;
}

Sharing sharingOf(const File& file, const ModelDirective* directive, const Stmt* loop,
                  const std::vector<const VarDecl*>& indices, const Surroundings& around, bool isOfTeam) {
  return Classifier(file, directive, loop, around, isOfTeam).run(indices);
}

}  // namespace xmp::models
