#include "rewrite/indirect/offsets.h"

#include "rewrite/indirect/calls.h"

namespace xmp::indirect {
namespace {

struct Offset {
  const clang::Expr* name = nullptr;
  const clang::Expr* sum = nullptr;  ///< Null unless it can only be meant as a subscript.
};

/// Whether some code, or that which sets its variables, has a part of some kind.
bool derivesFrom(const Body& body, const clang::Stmt* code,
                 const std::function<bool(const clang::Stmt*)>& isOne,
                 std::set<const clang::VarDecl*> seen = {}) {
  return contains(code, [&](const clang::Stmt* each) {
    const clang::VarDecl* variable = isa<clang::DeclRefExpr>(each) ? variableOf(each) : nullptr;
    return isOne(each) ||
           (variable != nullptr && std::ranges::count(body.nest, variable, &NestLoop::index) == 0 &&
            seen.insert(variable).second &&
            llvm::any_of(body.definitionsOf(variable), [&](const Body::Definition& set) {
              return derivesFrom(body, set.value, isOne, seen);
            }));
  });
}

bool followsIndex(const Body& body, const clang::Stmt* code) {
  return derivesFrom(body, code, [&](const clang::Stmt* each) {
    return std::ranges::count(body.nest, variableOf(each), &NestLoop::index) > 0;
  });
}

/// As in `x + (i - first)`. Wrapping by the array's extent, or by the loop's bound, leaves an index global.
bool mayMakeLocal(const Body& body, const DistributedArray::Axis& axis, const clang::Stmt* step) {
  const auto* binary = dyn_cast<clang::BinaryOperator>(step);
  if (binary == nullptr) return isa<clang::CallExpr>(step);
  const clang::Expr* right = binary->getRHS();
  const std::optional<long> number = constantOf(body.context, right);
  const std::optional<long> extent = axis.extent;
  const auto isBound = [&](const NestLoop& loop) { return isSameObject(body.context, loop.bound, right); };
  switch (binary->getOpcode()) {
    case clang::BO_Sub: return !number && !followsIndex(body, right);
    case clang::BO_Rem: return number && extent ? number != extent : llvm::none_of(body.nest, isBound);
    case clang::BO_And: return !number || *number + 1 != extent;
    default: return binary->getOpcode() == clang::BO_Div;
  }
}

bool staysGlobal(const Body& body, const DistributedArray::Axis& axis, const clang::Expr* offset) {
  return !derivesFrom(body, offset, [&](const clang::Stmt* each) { return mayMakeLocal(body, axis, each); });
}

bool isDivided(const DistributedArray::Axis& axis) { return axis.distributed && !axis.fullShadow; }

/// A distributed array's name, or a subarray of it, as the address of the node's part.
struct Part {
  const clang::Expr* expr = nullptr;
  llvm::ArrayRef<DistributedArray::Axis> axes{};  ///< Those that are left. Empty if it is no such thing.

  Part(const Mapping& mapping, const clang::Expr* code) : expr(code->IgnoreParenImpCasts()) {
    const Subscripted use(expr);
    if (const DistributedArray* array = mapping.find(use.base);
        array != nullptr && use.subscripts.size() < array->axes.size())
      axes = llvm::ArrayRef(array->axes).drop_front(use.subscripts.size());
    if (llvm::none_of(axes, isDivided)) axes = {};
  }
};

/// Whether a subscript of a dimension comes from the index that runs along it.
bool runsAlong(const Body& body, const DistributedArray::Axis& axis, const clang::Expr* subscript) {
  return isDivided(axis) && staysGlobal(body, axis, subscript) &&
         derivesFrom(body, subscript, [&](const clang::Stmt* each) {
           return llvm::any_of(body.nest, [&](const NestLoop& loop) {
             return loop.axis == axis.templateAxis && loop.index == variableOf(each);
           });
         });
}

/// Whether code that is written elsewhere in the loop would mean the same there.
bool meansSameAnywhere(const Body& body, const clang::Expr* code) {
  return !code->HasSideEffects(body.context) && !contains(code, [&](const clang::Stmt* each) {
    const clang::VarDecl* variable = isa<clang::DeclRefExpr>(each) ? variableOf(each) : nullptr;
    if (variable == nullptr) return false;
    bool isHidden = false;
    forEach<clang::DeclStmt>(body.outermost, [&](const clang::DeclStmt* declarations) {
      for (const clang::Decl* other : declarations->decls())
        isHidden |= other != variable &&
                    identifierOf(dyn_cast<clang::NamedDecl>(other)) == identifierOf(variable) &&
                    isBefore(body.context, at(code), at(other));
    });
    const bool isCounter = llvm::any_of(body.around(code), [&](const auto& outer) {
      return isa<clang::ForStmt>(outer.first) &&
             xmp::counterOf(llvm::cast<clang::ForStmt>(outer.first)) == variable;
    });
    return isHidden || (!isCounter && body.definitionsOf(variable).size() >
                                          (body.declarationOf(variable) != nullptr ? 1 : 0));
  });
}

/// What a pointer is declared with in the loop, through other such pointers, if nothing changes it there.
const clang::Expr* soleValueOf(const Body& body, const clang::Expr* pointer) {
  const clang::VarDecl* variable =
      isa<clang::DeclRefExpr>(pointer->IgnoreParenImpCasts()) ? variableOf(pointer) : nullptr;
  if (variable == nullptr || !variable->getType()->isPointerType() ||
      body.declarationOf(variable) == nullptr || body.mapping.firstOf(variable) != nullptr ||
      body.definitionsOf(variable).size() != 1 || !variable->hasInit())
    return pointer;
  return soleValueOf(body, variable->getInit());
}

using Axes = llvm::ArrayRef<DistributedArray::Axis>;

bool takesGlobalSubscript(const Body& body, const clang::Expr* use, Axes axes) {
  for (const auto& [outer, child] : body.around(use)) {
    if (isa<clang::ParenExpr, clang::ImplicitCastExpr>(outer)) continue;
    const auto* element = dyn_cast<clang::ArraySubscriptExpr>(outer);
    const auto* sum = dyn_cast<clang::BinaryOperator>(outer);
    const clang::Expr* subscript = element != nullptr && element->getBase() == child ? element->getIdx()
                                   : sum != nullptr && sum->isAdditiveOp() && sum->getLHS() == child
                                       ? sum->getRHS()
                                       : nullptr;
    if (subscript == nullptr || axes.empty()) break;
    if (runsAlong(body, axes.front(), subscript)) return true;
    if (element != nullptr) axes = axes.drop_front();
  }
  return false;
}

/// The dimensions of the node's part at whose start a pointer is sure to be, however it got there. `use` may
/// move it.
Axes partAt(const Body& body, const clang::Expr* pointer, const clang::Expr* use, int depth = 0) {
  constexpr int kDeepest = 6;
  pointer = pointer->IgnoreParenCasts();
  if (const Part part(body.mapping, pointer); !part.axes.empty() || depth > kDeepest) return part.axes;
  std::vector<const clang::Expr*> values;
  const clang::VarDecl* variable = isa<clang::DeclRefExpr>(pointer) ? variableOf(pointer) : nullptr;
  const auto* unary = dyn_cast<clang::UnaryOperator>(pointer);
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(pointer)) {
    values = {choice->getTrueExpr(), choice->getFalseExpr()};
  } else if (const auto* list = dyn_cast<clang::InitListExpr>(pointer)) {
    llvm::append_range(values, list->inits());
  } else if (const auto* row = dyn_cast<clang::ArraySubscriptExpr>(pointer)) {
    if (row->getType()->isPointerType()) values = {row->getBase()};
  } else if (unary != nullptr && unary->getOpcode() == clang::UO_Deref) {
    const auto* sum = dyn_cast<clang::BinaryOperator>(unary->getSubExpr()->IgnoreParens());
    const Axes whole =
        sum != nullptr && sum->isAdditiveOp() ? Part(body.mapping, sum->getLHS()).axes : Axes();
    if (whole.size() > 1 && whole.front().isWhole()) return whole.drop_front();
  } else if (variable != nullptr && variable->isLocalVarDecl() && body.mapping.firstOf(variable) == nullptr) {
    if (variable->hasInit()) values.push_back(variable->getInit());
    const bool isMoved = contains(body.placed.function->getBody(), [&](const clang::Stmt* each) {
      if (variableOf(addressTakenBy(each)) == variable) return true;
      const clang::Expr* target = each != use ? assignedBy(each) : nullptr;
      if (target == nullptr || !target->getType()->isPointerType() ||
          variableOf(Subscripted(target).base) != variable)
        return false;
      const auto* store = dyn_cast<clang::BinaryOperator>(each);
      if (store == nullptr || store->getOpcode() != clang::BO_Assign) return true;
      values.push_back(store->getRHS());
      return false;
    });
    if (isMoved) return {};
  }
  Axes axes;
  for (const clang::Expr* value : values)
    if (axes = partAt(body, value, use, depth + 1); axes.empty()) break;
  return axes;
}

/// Whether a function subscripts a pointer parameter with an integer one, and makes nothing local of that.
bool subscriptsWith(const clang::FunctionDecl* callee, const clang::VarDecl* pointer,
                    const clang::VarDecl* index) {
  const auto shifts = [&](const clang::Stmt* each) {
    const auto* binary = dyn_cast<clang::BinaryOperator>(each);
    return isa<clang::CallExpr>(each) ||
           (binary != nullptr && binary->getOpcode() != clang::BO_Mul &&
            binary->getOpcode() != clang::BO_Add &&
            (binary->getOpcode() != clang::BO_Sub || !constantOf(callee->getASTContext(), binary->getRHS())));
  };
  return !contains(callee->getBody(), [&](const clang::Stmt* each) {
    return variableOf(assignedBy(each)) == pointer || variableOf(assignedBy(each)) == index;
  }) && contains(callee->getBody(), [&](const clang::Stmt* each) {
    const auto* element = dyn_cast<clang::ArraySubscriptExpr>(each);
    return element != nullptr && variableOf(element->getBase()) == pointer &&
           mentions(element->getIdx(), index) && !contains(element->getIdx(), shifts);
  });
}

bool isSubscriptedGloballyIn(const Body& body, const clang::CallExpr* call,
                             const clang::FunctionDecl* callee) {
  const std::vector<const clang::Expr*> arguments = Arguments(call).values;
  for (const auto& [pointer, address] : llvm::zip(callee->parameters(), arguments)) {
    const Axes axes = body.mapping.firstOf(pointer) == nullptr ? partAt(body, address, nullptr) : Axes();
    for (const auto& [index, number] : llvm::zip(callee->parameters(), arguments))
      if (!axes.empty() && number->getType()->isIntegerType() && runsAlong(body, axes.front(), number) &&
          subscriptsWith(callee, pointer, index))
        return true;
  }
  return false;
}

/// Those that `namedParts` has left.
void refuseGlobalSubscripts(const Body& body, Reporter& reporter) {
  forEach<clang::Expr>(body.nest.back().statement->getBody(), [&](const clang::Expr* use) {
    const auto* element = dyn_cast<clang::ArraySubscriptExpr>(use);
    const auto* sum = dyn_cast<clang::BinaryOperator>(use);
    const bool isSum = sum != nullptr && sum->getType()->isPointerType() &&
                       (sum->getOpcode() == clang::BO_Add || sum->getOpcode() == clang::BO_AddAssign);
    if (element == nullptr && !isSum) return;
    const clang::Expr* pointer = isSum ? sum->getLHS() : element->getBase();
    // `offsetsIn` finds the rest.
    if (!Part(body.mapping, pointer->IgnoreParenCasts()).axes.empty() ||
        isa<clang::ConditionalOperator>(pointer->IgnoreParenCasts()))
      return;
    const auto* around = dyn_cast_or_null<clang::BinaryOperator>(body.userOf(use));
    if (isSum && around != nullptr && around->getOpcode() == clang::BO_Sub &&
        !constantOf(body.context, around->getRHS()))
      return;
    const Axes axes = partAt(body, pointer, use);
    if (axes.empty() || !runsAlong(body, axes.front(), isSum ? sum->getRHS() : element->getIdx())) return;
    reporter.attempt([&] {
      throw UserError{at(pointer), fmt::format("'{}' points to this node's part of a distributed array, so "
                                               "it takes no global subscript; align it, or name the array",
                                               sourceTextOf(body.context, pointer))};
    });
  });
}

std::vector<Offset> offsetsIn(const Body& body, const Slicer& slicer) {
  std::vector<Offset> offsets;
  forEach<clang::Expr>(body.nest.back().statement->getBody(), [&](const clang::Expr* name) {
    const Part part(body.mapping, name);
    if (part.expr != name || part.axes.empty() || !isDivided(part.axes.front())) return;
    const auto isGlobal = [&](const clang::Expr* offset) {
      if (isa<clang::ArraySubscriptExpr>(name)) {
        const auto* sum = dyn_cast<clang::BinaryOperator>(offset);
        const bool isFromName = sum != nullptr && sum->getLHS()->IgnoreParenImpCasts() == name;
        return runsAlong(body, part.axes.front(), isFromName ? sum->getRHS() : offset);
      }
      return staysGlobal(body, part.axes.front(), offset) &&
             (slicer.comesFromMemory(offset) || followsIndex(body, offset));
    };
    const clang::Expr* sum = nullptr;
    bool isDisguised = false;  // By a cast or a choice.
    for (const auto& [each, child] : body.around(name)) {
      const auto* binary = dyn_cast<clang::BinaryOperator>(each);
      const auto* element = dyn_cast<clang::ArraySubscriptExpr>(each);
      const auto* outer = dyn_cast<clang::Expr>(each);
      if (element != nullptr && (isDisguised || (sum != nullptr && !isGlobal(sum))) &&
          isGlobal(element->getIdx()))
        return offsets.push_back({name, nullptr});
      if (binary != nullptr && binary->isAdditiveOp() && binary->getType()->isPointerType() && !isDisguised) {
        sum = binary;
      } else if (isa<clang::ExplicitCastExpr, clang::ConditionalOperator>(each) &&
                 outer->getType()->isPointerType() && sum == nullptr) {
        isDisguised = true;
      } else if (!isa<clang::ParenExpr, clang::ImplicitCastExpr>(each)) {
        break;
      }
    }
    if (sum != nullptr && isGlobal(sum))
      offsets.push_back(
          {name, !isa<clang::ArraySubscriptExpr>(name) && slicer.comesFromMemory(sum) ? nullptr : sum});
  });
  return offsets;
}

}  // namespace

std::vector<Edit> subscriptedOffsets(const Body& body, const Slicer& slicer, const Spelling& spelling) {
  std::vector<Edit> edits;
  for (const Offset& each : offsetsIn(body, slicer)) {
    if (each.sum == nullptr) continue;
    // A row of a distributed array has no address of its own.
    const clang::Stmt* whole = each.sum;
    for (const auto& [outer, child] : body.around(each.sum)) {
      const auto* unary = dyn_cast<clang::UnaryOperator>(outer);
      if (unary != nullptr && unary->getOpcode() == clang::UO_Deref) whole = unary;
      if (!isa<clang::ParenExpr>(outer)) break;
    }
    const clang::CharSourceRange range = spelling.rangeOf(whole->getSourceRange());
    const std::string subscript = spelling.of(each.sum, [&](const clang::Expr* part) {
      return part == each.name ? std::optional<std::string>("0") : std::nullopt;
    });
    edits.push_back(
        {range.getBegin(), range.getEnd(),
         fmt::format("({}{}[{}])", whole == each.sum ? "&" : "", spelling.of(each.name), subscript)});
  }
  return edits;
}

std::vector<Edit> namedParts(const Body& body, const Spelling& spelling) {
  std::vector<Edit> edits;
  const auto replace = [&](const clang::Stmt* code, const std::string& text) {
    const clang::CharSourceRange range = spelling.rangeOf(code->getSourceRange());
    edits.push_back({range.getBegin(), range.getEnd(), text});
  };
  forEach<clang::Expr>(body.nest.back().statement->getBody(), [&](const clang::Expr* each) {
    if (const auto* first = dyn_cast<clang::UnaryOperator>(each);
        first != nullptr && first->getOpcode() == clang::UO_Deref) {
      const Part whole(body.mapping, first->getSubExpr());
      if (whole.axes.size() > 1 && whole.axes.front().isWhole())
        replace(first, spelling.of(whole.expr) + "[0]");
    }
    if (!isa<clang::DeclRefExpr>(each) || soleValueOf(body, each) == each) return;
    const Part part(body.mapping, soleValueOf(body, each));
    // One global subscript shows what the others mean.
    const bool isGlobal = llvm::any_of(body.mentionsOf(variableOf(each)), [&](const clang::Expr* use) {
      return takesGlobalSubscript(body, use, part.axes);
    });
    if (!isGlobal || !meansSameAnywhere(body, part.expr)) return;
    replace(each, spelling.of(part.expr));
    const clang::VarDecl* pointer = variableOf(each);
    const clang::SourceLocation name =
        spelling.rangeOf({pointer->getLocation(), pointer->getLocation()}).getBegin();
    if (const Edit unused{name, name, kUnused};
        !pointer->hasAttr<clang::UnusedAttr>() && !llvm::is_contained(edits, unused))
      edits.push_back(unused);
  });
  // No kernel could hold the pointers that an earlier round has left unused.
  const auto isLeftOver = [&](const clang::Decl* each) {
    const auto* pointer = dyn_cast<clang::VarDecl>(each);
    return pointer != nullptr && pointer->getType()->isPointerType() && pointer->hasInit() &&
           body.mentionsOf(pointer).empty() && !pointer->getInit()->HasSideEffects(body.context) &&
           !Part(body.mapping, soleValueOf(body, pointer->getInit())).axes.empty();
  };
  if (edits.empty())
    forEach<clang::DeclStmt>(body.nest.back().statement->getBody(), [&](const clang::DeclStmt* each) {
      if (llvm::all_of(each->decls(), isLeftOver) &&
          llvm::isa_and_nonnull<clang::CompoundStmt>(body.parentOf(each)))
        replace(each, "");
    });
  return edits;
}

bool passesPartAndIndex(const Body& body, const clang::CallExpr* call, const clang::FunctionDecl* callee) {
  const std::vector<const clang::Expr*> arguments = Arguments(call).values;
  return llvm::any_of(llvm::zip(callee->parameters(), arguments), [&](const auto& pair) {
    const auto& [parameter, argument] = pair;
    const Part part(body.mapping, soleValueOf(body, argument));
    return body.mapping.firstOf(parameter) == nullptr &&
           llvm::any_of(part.axes, [&](const DistributedArray::Axis& axis) {
             return llvm::any_of(arguments, [&](const clang::Expr* other) {
               return other->getType()->isIntegerType() && runsAlong(body, axis, other);
             });
           });
  });
}

void refuseLoadedOffsets(const Body& body, Reporter& reporter) {
  forEach<clang::CallExpr>(body.nest.back().statement->getBody(), [&](const clang::CallExpr* call) {
    const clang::FunctionDecl* callee = definitionRunBy(call);
    if (callee == nullptr || isInSystemHeader(body.context, callee->getLocation())) return;
    const UserError mistake{
        at(call), fmt::format("'{}' gets the address of this node's part, so it must align its parameter "
                              "before it uses a global subscript",
                              nameOf(callee))};
    if (isSubscriptedGloballyIn(body, call, callee))
      reporter.attempt([&] { throw UserError(mistake); });
    else if (passesPartAndIndex(body, call, callee))
      reporter.warn(Warning::Ownership, mistake);
  });
  refuseGlobalSubscripts(body, reporter);
  for (const Offset& each : offsetsIn(body, Slicer(body)))
    reporter.attempt([&] {
      throw UserError{
          at(each.name),
          fmt::format("'{0}' alone is the address of this node's part; for a global index write '&{0}[k]', "
                      "and for a local one set a pointer to '{0}' before the loop",
                      sourceTextOf(body.context, each.name))};
    });
}

}  // namespace xmp::indirect
