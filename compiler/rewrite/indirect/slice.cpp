#include "rewrite/indirect/slice.h"

#include "frontend/standard_types.h"
#include "rewrite/indirect/touches.h"

namespace xmp::indirect {
namespace {

/// How many of an array's dimensions select a record.
size_t recordAxesOf(const DistributedArray& array) {
  size_t axes = array.axes.size();
  while (axes > 0 && !array.axes[axes - 1].distributed && array.axes[axes - 1].isWhole()) --axes;
  return axes;
}

/// The member or the variable that an lvalue is, or is an element of. Null if it has no name.
const clang::ValueDecl* lastNameOf(const clang::Expr* lvalue) {
  const clang::Expr* base = Subscripted(lvalue).base;
  const std::optional<ContainerCall> call = containerCallOf(base);
  return call ? lastNameOf(call->object) : declarationOf(base);
}

/// Whether two types hold integers of one size, or pointers. A slice uses no real numbers.
bool mayOverlap(const clang::ASTContext& context, clang::QualType one, clang::QualType other) {
  one = context.getBaseElementType(one);
  other = context.getBaseElementType(other);
  if (other->isRecordType()) std::swap(one, other);
  if (const clang::RecordDecl* record = one->getAsRecordDecl())
    return llvm::any_of(fieldsOf(record), [&](const clang::FieldDecl* field) {
      return mayOverlap(context, field->getType(), other);
    });
  return !one->isFloatingType() && !other->isFloatingType() &&
         one->isPointerType() == other->isPointerType() && bytesOf(context, one) == bytesOf(context, other);
}

/// Whether a function only computes an integer, or finds one. `reads` is set if it uses memory of its
/// caller's.
bool isPure(const clang::FunctionDecl* function, bool& reads, std::set<const clang::FunctionDecl*>& seen) {
  if (!seen.insert(function).second) return true;
  return !contains(function->getBody(), [&](const clang::Stmt* each) {
    const auto* expr = dyn_cast<clang::Expr>(each);
    if (expr == nullptr) return isa<clang::AsmStmt>(each);
    if (const clang::Expr* target = assignedBy(expr)) {
      const clang::VarDecl* holder = Body::holderOf(target);
      return holder == nullptr || !holder->hasLocalStorage();
    }
    const clang::VarDecl* variable = variableOf(expr);
    const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
    reads |=
        isa<clang::ArraySubscriptExpr, clang::MemberExpr>(expr) || ownerUsedBy(expr) != nullptr ||
        containerCallOf(expr) || (unary != nullptr && unary->getOpcode() == clang::UO_Deref) ||
        (variable != nullptr && ((!variable->hasLocalStorage() && !variable->getType().isConstQualified()) ||
                                 (variable->getDeclContext() != function && variable->hasLocalStorage())));
    if (expr->getType()->isFloatingType() || isa<clang::CXXNewExpr, clang::CXXDeleteExpr>(expr)) return true;
    if (!isa<clang::CallExpr>(expr) || containerCallOf(expr) || ownerUsedBy(expr) != nullptr) return false;
    const clang::FunctionDecl* callee = calleeOf(expr);
    if (callee != nullptr && (callee->isNoReturn() || callee->hasAttr<clang::ConstAttr>())) return false;
    return definitionRunBy(expr) == nullptr || !isPure(definitionRunBy(expr), reads, seen);
  });
}

}  // namespace

const clang::Stmt* targetOf(const Body& body, const clang::Stmt* jump) {
  for (const auto& [each, child] : body.around(jump))
    if (isa<clang::BreakStmt, clang::ContinueStmt>(jump) &&
        (isLoop(each) || (isa<clang::BreakStmt>(jump) && isa<clang::SwitchStmt>(each))))
      return each;
  return nullptr;
}

std::vector<const clang::Expr*> loadedBy(const clang::Stmt* expr) {
  if (const auto* cast = dyn_cast<clang::CastExpr>(expr))
    return cast->getCastKind() == clang::CK_LValueToRValue ? std::vector{cast->getSubExpr()}
                                                           : std::vector<const clang::Expr*>();
  if (const clang::Expr* owner = ownerUsedBy(expr); owner != nullptr && !owner->getType()->isPointerType())
    return {owner};
  std::vector<const clang::Expr*> loaded;
  if (isa<clang::CallExpr, clang::CXXConstructExpr>(expr))
    for (const clang::Expr* argument : Arguments(llvm::cast<clang::Expr>(expr)).values)
      if (argument->isLValue() && !isa<clang::MaterializeTemporaryExpr>(argument->IgnoreParens()) &&
          (isa<clang::CXXConstructExpr>(expr) || argument->getType()->isScalarType()))
        loaded.push_back(argument);
  return loaded;
}

void Slice::add(const Slice& other) {
  variables.set_union(other.variables);
  tests.insert(other.tests.begin(), other.tests.end());
  forks.insert(other.forks.begin(), other.forks.end());
  jumps.insert(other.jumps.begin(), other.jumps.end());
  sources.insert(other.sources.begin(), other.sources.end());
  loads.insert(other.loads.begin(), other.loads.end());
  unseenCalls.insert(other.unseenCalls.begin(), other.unseenCalls.end());
  isCertain &= other.isCertain;
  isExact &= other.isExact;
  readsUnseen |= other.readsUnseen;
}

/// Each method adds what something needs to the slice, and returns false if it cannot be had.
class Slicer::Finder {
 public:
  Finder(const Slicer& slicer, const Access& access)
      : slicer_(slicer), body_(slicer.body_), access_(access) {}

  std::optional<Slice> run() {
    const bool isFound =
        llvm::all_of(access_.subscripts, [&](const clang::Expr* each) { return value(each); }) &&
        control(access_.expr, nullptr) && !slice_.sources.contains(&access_);
    if (!isFound) return std::nullopt;
    slice_.isExact &=
        llvm::none_of(slice_.loads, [&](const clang::Expr* each) { return slicer_.mayOverwrite(each); });
    slice_.isExact &=
        llvm::none_of(slice_.sources, [&](const Access* each) { return slicer_.mayOverwrite(each->expr); });
    slice_.isCertain &= slice_.isExact;
    return slice_;
  }

 private:
  /// Leaves the slice as it was, if that is all the same without it.
  bool attempt(const std::function<bool()>& action) {
    const Slice before = slice_;
    const auto sourcesBefore = [&](const Access* each) {
      return before.sources.contains(each) ||
             (slicer_.indices_.contains(each) && body_.precedes(each->expr, access_.expr));
    };
    if (action() && llvm::all_of(slice_.sources, sourcesBefore)) return true;
    slice_ = before;
    return false;
  }

  bool value(const clang::Stmt* code) {
    if (code == nullptr) return true;
    const auto* expr = dyn_cast<clang::Expr>(code);
    if (expr == nullptr || (expr->isPRValue() && expr->getType()->isFloatingType()) ||
        expr->getType().isVolatileQualified() || assignedBy(expr) != nullptr)
      return false;
    if (isa<clang::UnaryExprOrTypeTraitExpr>(expr))
      return !contains(
          expr, [&](const clang::Stmt* each) { return body_.declarationOf(variableOf(each)) != nullptr; });
    if (const auto* block = dyn_cast<clang::StmtExpr>(expr))
      return llvm::all_of(block->getSubStmt()->body(), [&](const clang::Stmt* each) {
        return isa<clang::DeclStmt>(each)
                   ? llvm::all_of(partsOf(each), [&](const clang::Stmt* part) { return value(part); })
                   : value(each);
      });
    if (const Access* access = slicer_.accessAt(expr); access != nullptr && access->isIndirect) {
      slice_.sources.insert(access);
      return llvm::all_of(access->subscripts, [&](const clang::Expr* each) { return value(each); });
    }
    if (const clang::VarDecl* variable = isa<clang::DeclRefExpr>(expr) ? variableOf(expr) : nullptr)
      return !body_.changes(variable) || define(variable);
    if (isa<clang::DeclRefExpr>(expr)) return !isa<clang::BindingDecl>(declarationOf(expr)) || binding(expr);
    if (!llvm::all_of(loadedBy(expr), [&](const clang::Expr* each) { return load(each); })) return false;
    if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr))
      return (test(choice) || fork(choice)) && value(choice->getTrueExpr()) && value(choice->getFalseExpr());
    if (isa<clang::CallExpr, clang::CXXConstructExpr>(expr) && !isHarmless(expr)) return false;
    return !isa<clang::LambdaExpr, clang::CXXNewExpr, clang::VAArgExpr, clang::AtomicExpr,
                clang::BinaryConditionalOperator>(expr) &&
           llvm::all_of(partsOf(expr), [&](const clang::Stmt* part) { return value(part); });
  }

  bool binding(const clang::Expr* name) {
    const auto* declared = llvm::cast<clang::BindingDecl>(declarationOf(name));
    const auto* whole = dyn_cast_or_null<clang::VarDecl>(declared->getDecomposedDecl());
    const auto isWritten = [&](const clang::Expr* each) { return touchesOf(body_, each).writes(); };
    return whole != nullptr && llvm::none_of(body_.mentionsOf(declared), isWritten) &&
           (!body_.changes(whole) || define(whole));
  }

  bool isHarmless(const clang::Expr* call) {
    if (const auto* made = dyn_cast<clang::CXXConstructExpr>(call))
      return made->getConstructor()->isTrivial();
    const clang::Expr* owner = ownerUsedBy(call);
    slice_.readsUnseen |= owner != nullptr && owner->getType()->isPointerType();
    if (owner != nullptr || containerCallOf(call)) return true;
    const clang::FunctionDecl* callee = calleeOf(call);
    if (callee == nullptr) return false;
    if (callee->hasAttr<clang::ConstAttr>()) return true;
    std::set<const clang::FunctionDecl*> seen;
    bool reads = false;
    if (definitionRunBy(call) == nullptr || !isPure(definitionRunBy(call), reads, seen)) return false;
    if (reads) slice_.unseenCalls.insert(call);
    slice_.readsUnseen |= reads;
    return true;
  }

  bool load(const clang::Expr* lvalue) {
    lvalue = unwrapped(lvalue->IgnoreParenImpCasts());
    if (const auto* choice = dyn_cast<clang::ConditionalOperator>(lvalue))
      return load(choice->getTrueExpr()) && load(choice->getFalseExpr());
    const clang::VarDecl* holder = Body::holderOf(lvalue);
    if ((holder != nullptr && body_.changes(holder)) || !lvalue->isGLValue() ||
        constantOf(body_.context, lvalue))
      return true;
    // `std::max` and its like return one of their arguments, which are loads themselves.
    if (isa<clang::CallExpr>(lvalue) && !containerCallOf(lvalue) && ownerUsedBy(lvalue) == nullptr)
      return true;
    const clang::ValueDecl* name = lastNameOf(lvalue);
    const bool isWritten = name != nullptr && !lvalue->getType()->isRecordType() &&
                           llvm::any_of(body_.stores, [&](const clang::Expr* each) {
                             return lastNameOf(each) == name &&
                                    body_.context.hasSameUnqualifiedType(each->getType(), lvalue->getType());
                           });
    slice_.readsUnseen |= lvalue->refersToBitField();
    slice_.loads.insert(lvalue);
    return !isWritten;
  }

  bool define(const clang::VarDecl* variable) {
    if (!slice_.variables.insert(variable)) return true;
    const std::vector<Body::Definition> definitions = body_.definitionsOf(variable);
    const clang::DeclStmt* declaration = body_.declarationOf(variable);
    if ((declaration != nullptr && !variable->hasLocalStorage() &&
         !variable->getType().isConstant(body_.context)) ||
        isSetUnseen(variable) || (declaration == nullptr && !isScratch(variable)))
      return false;
    // The variable of a range-based loop comes with that loop's test.
    if (const auto* loop = dyn_cast_or_null<clang::CXXForRangeStmt>(
            declaration != nullptr ? body_.parentOf(declaration) : nullptr);
        loop != nullptr && declaration == loop->getLoopVarStmt())
      return definitions.size() == 1 && test(loop);
    return llvm::all_of(definitions, [&](const Body::Definition& each) {
      if (each.target == nullptr) return value(each.value);
      return body_.isDiscarded(each.statement) && value(each.target) && value(each.value) &&
             control(each.statement, variable);
    });
  }

  /// Whether something other than its definitions may write it.
  bool isSetUnseen(const clang::VarDecl* variable) const {
    const std::vector<Body::Definition> definitions = body_.definitionsOf(variable);
    if (variable->getType()->isReferenceType()) {
      return llvm::any_of(body_.mentionsOf(variable), [&](const clang::Expr* each) {
        return variable->getType()->getPointeeType()->isScalarType() && touchesOf(body_, each).writes();
      });
    }
    return llvm::any_of(body_.mentionsOf(variable), [&](const clang::Expr* mention) {
      const bool isTarget = llvm::any_of(definitions, [&](const Body::Definition& each) {
        return each.target != nullptr && body_.encloses(each.target, mention);
      });
      return !isTarget && touchesOf(body_, mention).writes();
    });
  }

  /// Whether the loop sets a variable from outside before it reads it, so that the slice can have its own.
  bool isScratch(const clang::VarDecl* variable) {
    const std::vector<Body::Definition> definitions = body_.definitionsOf(variable);
    const auto sets = [&](const Body::Definition& each, const clang::Expr* mention, bool always) {
      const auto* binary = dyn_cast<clang::BinaryOperator>(each.statement);
      if (binary == nullptr || binary->getOpcode() != clang::BO_Assign) return false;
      if (body_.encloses(each.target, mention)) return true;
      const clang::Stmt* scope = each.statement;
      while (isa<clang::Expr>(body_.parentOf(scope))) scope = body_.parentOf(scope);
      const auto* loop = dyn_cast<clang::ForStmt>(body_.parentOf(scope));
      const bool leads =
          isa<clang::CompoundStmt>(body_.parentOf(scope)) || (loop != nullptr && loop->getInit() == scope);
      return body_.precedes(each.statement, mention) &&
             (!always || (leads && variable->getType()->isScalarType() &&
                          body_.encloses(body_.parentOf(scope), mention)));
    };
    const auto isSet = [&](bool always) {
      return llvm::all_of(body_.mentionsOf(variable), [&](const clang::Expr* mention) {
        return body_.encloses(body_.outermost, mention) &&
               llvm::any_of(definitions,
                            [&](const Body::Definition& each) { return sets(each, mention, always); });
      });
    };
    slice_.isExact &= isSet(true);
    return isSet(false);
  }

  bool test(const clang::Stmt* control) {
    if (slice_.tests.contains(control)) return true;
    if (slice_.forks.contains(control)) return false;
    const auto evaluate = [&] {
      slice_.tests.insert(control);
      const auto* range = dyn_cast<clang::CXXForRangeStmt>(control);
      if (range == nullptr) return value(conditionOf(control));
      const clang::Expr* elements = range->getRangeInit();
      const std::optional<Container> container = containerOf(elements->getType());
      return range->getInit() == nullptr && (container || elements->getType()->isArrayType()) &&
             elements->isLValue() && !range->getLoopVariable()->getType()->isFloatingType() &&
             value(elements) && (!container || container->kind == Container::Kind::Array || load(elements));
    };
    if (!isLoop(control)) return attempt(evaluate);
    // A loop's bounds may be worth a pass of their own.
    const Slice before = slice_;
    if (evaluate()) return true;
    slice_ = before;
    return false;
  }

  bool fork(const clang::Stmt* choice) {
    constexpr size_t kMostForks = 4;
    slice_.forks.insert(choice);
    slice_.isExact = false;
    return isa<clang::IfStmt, clang::ConditionalOperator>(choice) && slice_.forks.size() <= kMostForks;
  }

  /// What decides whether some code runs: the access, or else a definition of `variable`.
  bool control(const clang::Stmt* code, const clang::VarDecl* variable) {
    const clang::DeclStmt* declaration = variable != nullptr ? body_.declarationOf(variable) : nullptr;
    for (const auto& [each, child] : body_.around(code)) {
      if (declaration != nullptr && body_.encloses(each, declaration) && body_.parentOf(declaration) != each)
        break;
      if (const Placed* inner = body_.program.placedAt(each)) {
        if (!passesThrough(*inner)) return false;
        continue;
      }
      if (isa<clang::CXXTryStmt, clang::BinaryConditionalOperator, clang::GenericSelectionExpr>(each))
        return false;
      const auto* loop = dyn_cast<clang::ForStmt>(each);
      const bool isInHeader = body_.encloses(child, conditionOf(each));
      if (variable == nullptr && isLoop(each) &&
          (isInHeader || (loop != nullptr && child == loop->getInc())) && !isSteadyIn(each))
        return false;
      if ((conditionOf(each) == nullptr && loop == nullptr) || isInHeader ||
          (loop != nullptr && child == loop->getInit()))
        continue;
      if (!test(each)) {
        if (body_.isNestLoop(each) || each == body_.outermost) return false;
        // A variable that only this arm uses needs no fork.
        if (variable != nullptr && !isConfinedTo(variable, child) &&
            !(isa<clang::IfStmt>(each) && fork(each)))
          return false;
        if (variable != nullptr && isLoop(each) &&
            (declaration == nullptr || !body_.encloses(child, declaration)))
          return false;
        slice_.isCertain = false;
      }
      if (!jumpsWithin(each, code)) return false;
    }
    return true;
  }

  bool isConfinedTo(const clang::VarDecl* variable, const clang::Stmt* arm) const {
    return llvm::all_of(body_.mentionsOf(variable),
                        [&](const clang::Expr* each) { return body_.encloses(arm, each); });
  }

  /// The inspector repeats a plain loop's directive and the task of a general `on`, and can leave out
  /// `atomic`.
  bool passesThrough(const Placed& inner) {
    const Directive& directive = inner.directive;
    if (directive.kind == Directive::Kind::Atomic) return true;
    slice_.isExact = false;
    if (&inner == body_.dividing)
      return !contains(inner.marker, [&](const clang::Stmt* each) {
        const Access* access = slicer_.accessAt(each);
        // A directive's text cannot note what it loads.
        const auto* unary = dyn_cast<clang::UnaryOperator>(each);
        slice_.readsUnseen |= isa<clang::ArraySubscriptExpr, clang::MemberExpr>(each) ||
                              (each != inner.marker && isa<clang::CallExpr>(each)) ||
                              (unary != nullptr && unary->getOpcode() == clang::UO_Deref);
        return (access != nullptr && access->isIndirect) ||
               (body_.changes(variableOf(each)) && !define(variableOf(each)));
      });
    return directive.kind == Directive::Kind::Loop && directive.on &&
           llvm::all_of(llvm::drop_begin(inner.marker->arguments()), [&](const clang::Expr* each) {
             return !contains(each, [&](const clang::Stmt* part) {
               return body_.changes(variableOf(part));
             }) || !directive.reductions.empty();
           });
  }

  /// Whether the access has the same subscripts in all of a loop's iterations.
  bool isSteadyIn(const clang::Stmt* loop) const {
    const auto* counted = dyn_cast<clang::ForStmt>(loop);
    return !body_.isNestLoop(loop) && !contains(access_.expr, [&](const clang::Stmt* each) {
      return llvm::any_of(body_.definitionsOf(variableOf(each)), [&](const Body::Definition& definition) {
        return body_.encloses(loop, definition.statement) &&
               (counted == nullptr || !body_.encloses(counted->getInit(), definition.statement));
      });
    });
  }

  /// The jumps that may keep `code` from running, in one loop or switch.
  bool jumpsWithin(const clang::Stmt* target, const clang::Stmt* code) {
    for (const clang::Stmt* jump : body_.jumps) {
      const clang::Stmt* own = targetOf(body_, jump);
      if (isa<clang::GotoStmt, clang::IndirectGotoStmt>(jump)) slice_.isExact = false;
      const bool leavesNest = own == nullptr || (isa<clang::BreakStmt>(jump) && body_.isNestLoop(own));
      slice_.isCertain &= !leavesNest;
      if (leavesNest || own != target || slice_.jumps.contains(jump)) continue;
      const auto* loop = dyn_cast<clang::ForStmt>(target);
      const bool isBreak = isa<clang::BreakStmt>(jump);
      if (isLoop(target) && (!isBreak || !repeats(body_.context, target)) &&
          (body_.precedes(code, jump) || (loop != nullptr && body_.encloses(loop->getInc(), code))))
        continue;
      if (slice_.tests.contains(target) && attempt([&] { return take(jump, target); })) continue;
      slice_.isCertain = false;
      // What is set in the iterations that the loop skips would be set all the same.
      slice_.isExact &= code == access_.expr || (loop != nullptr && isCounterOf(loop, code));
      if (isBreak && repeats(body_.context, target) && slice_.tests.contains(target) &&
          !isa<clang::CXXForRangeStmt>(target) && (loop == nullptr || !countedLoopOf(body_.context, loop)))
        return false;
    }
    return true;
  }

  /// Whether `code` steps a loop's counter, and that means nothing after the loop.
  bool isCounterOf(const clang::ForStmt* loop, const clang::Stmt* code) const {
    return body_.encloses(loop->getInc(), code) && body_.encloses(loop, access_.expr);
  }

  bool take(const clang::Stmt* jump, const clang::Stmt* target) {
    slice_.jumps.insert(jump);
    for (const auto& [each, child] : body_.around(jump)) {
      if (each == target) break;
      if (isa<clang::Expr>(each) || (conditionOf(each) != nullptr && !test(each)) || !jumpsWithin(each, jump))
        return false;
    }
    return true;
  }

  const Slicer& slicer_;
  const Body& body_;
  const Access& access_;
  Slice slice_;
};

Slicer::Slicer(const Body& body) : body_(body) {
  forEach<clang::ArraySubscriptExpr>(body.outermost, [&](const clang::ArraySubscriptExpr* expr) {
    const Subscripted use(expr);
    const DistributedArray* array = body.mapping.find(use.base);
    if (array == nullptr || use.subscripts.size() != recordAxesOf(*array) || body.parentOf(expr) == nullptr)
      return;
    Access& access = accesses_.emplace_back(Access{expr, array, use.base, use.subscripts});
    byExpr_[expr] = &access;
    for (const auto& [axis, subscript] : llvm::zip(array->axes, use.subscripts)) {
      access.isIndirect |=
          body.mapping.mayStray(axis, subscript) && !axis.hasPartialShadow() && comesFromMemory(subscript);
    }
  });
  std::set<const Access*> indices;
  for (const Access& access : accesses_)
    if (const std::optional<Slice> slice = access.isIndirect ? sliceOf(access) : std::nullopt)
      indices.insert(slice->sources.begin(), slice->sources.end());
  indices_ = std::move(indices);
}

bool Slicer::comesFromMemory(const clang::Stmt* code, std::set<const clang::VarDecl*>& seen) const {
  return contains(code, [&](const clang::Stmt* each) {
    const clang::VarDecl* variable = isa<clang::DeclRefExpr>(each) ? variableOf(each) : nullptr;
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(each);
        name != nullptr && isa<clang::BindingDecl>(name->getDecl()))
      return true;
    if (variable != nullptr) {
      // The bounds of the distributed loops may come from anywhere.
      const bool isIndex =
          llvm::is_contained(llvm::map_range(body_.nest, std::mem_fn(&NestLoop::index)), variable);
      return !isIndex && seen.insert(variable).second &&
             llvm::any_of(body_.definitionsOf(variable), [&](const Body::Definition& definition) {
               return comesFromMemory(definition.value, seen);
             });
    }
    const auto* unary = dyn_cast<clang::UnaryOperator>(each);
    const auto* member = dyn_cast<clang::MemberExpr>(each);
    const auto* expr = dyn_cast<clang::Expr>(each);
    if (ownerUsedBy(each) != nullptr && expr->isLValue()) return true;
    if (const clang::FunctionDecl* callee = calleeOf(each) != nullptr ? definitionRunBy(expr) : nullptr) {
      bool reads = false;
      std::set<const clang::FunctionDecl*> functions;
      return containerCallOf(each) ? containerCallOf(each)->kind != ContainerCall::Kind::Size
                                   : isPure(callee, reads, functions) && reads;
    }
    return isa<clang::ArraySubscriptExpr>(each) ||
           (unary != nullptr && unary->getOpcode() == clang::UO_Deref) ||
           (member != nullptr && member->isArrow() &&
            contains(member, [&](const clang::Stmt* part) { return body_.changes(variableOf(part)); }));
  });
}

std::optional<Slice> Slicer::sliceOf(const Access& access) const { return Finder(*this, access).run(); }

bool Slicer::mayOverwrite(const clang::Expr* load) const {
  const clang::ASTContext& context = body_.context;
  const clang::VarDecl* holder = Body::holderOf(load);
  if (holder != nullptr && (holder->getType().isConstant(context) ||
                            (holder->hasLocalStorage() && holder->getType()->isScalarType())))
    return false;
  return body_.callsUnseen || llvm::any_of(body_.stores, [&](const clang::Expr* store) {
           const clang::VarDecl* target = Body::holderOf(store);
           return (holder == nullptr || target == nullptr || holder == target) &&
                  mayOverlap(context, load->getType(), store->getType());
         });
}

}  // namespace xmp::indirect
