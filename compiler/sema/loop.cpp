#include "sema/loop.h"
#include "sema/spawns.h"
#include "sema/ties.h"

namespace xmp {
namespace {

void checkStealing(const Program& program, Reporter& reporter, const Placed& placed) {
  const Directive& directive = placed.directive;
  const Placed* spawn = findSpawn(program, placed.body);
  const auto saying = [&](Location where, const char* what) {
    return UserError{where, fmt::format("this loop's workers steal from each other, so {}", what),
                     spawn != nullptr ? spawn->directive.where : 0,
                     spawn != nullptr ? "it reaches this spawn" : ""};
  };
  if (spawn == nullptr && directive.schedule != XMP_RT_STEAL) return;
  if (directive.ratio) throw saying(directive.ratio->where(), "it cannot have a 'ratio'");
  if ((directive.schedule != XMP_RT_UNSCHEDULED && directive.schedule != XMP_RT_STEAL) || directive.cost ||
      !directive.threadCounts.empty())
    reporter.warn(Warning::IgnoredClause,
                  saying(directive.where, "another schedule, a 'cost' or 'map_threads' has no effect"));
}

void checkClauses(const Placed& placed, const std::vector<NestLoop>& nest) {
  const Directive& directive = placed.directive;
  if (directive.condition && !placed[*directive.condition]->getType()->isScalarType())
    throw UserError{directive.condition->where(), "expected a condition"};
  if (directive.ratio) requireShare(placed, *directive.ratio, "ratio");
  if (directive.chunk && placed.integerValue(*directive.chunk).value_or(1) < 1)
    throw UserError{directive.chunk->where(), "expected a chunk of at least 1"};
  for (const Item& item : llvm::concat<const Item>(directive.privates, directive.firstPrivates)) {
    const clang::QualType type = placed[item.object]->getType();
    if (!item.sections.empty() && type->isPointerType() && !item.sections[0].second)
      throw unknownLength(item.object.where(), item.object.text());
    const size_t rank = type->isPointerType() ? 1 + extentsOf(placed.context, type->getPointeeType()).size()
                                              : extentsOf(placed.context, type).size();
    if (item.sections.size() > std::max<size_t>(rank, 1))
      throw UserError{item.sections[std::max<size_t>(rank, 1)].where,
                      fmt::format("'{}' has no such dimension; a table of rows cannot be private, so declare "
                                  "the rows in the loop",
                                  item.object.text())};
  }
  long threads = 1;
  for (const auto& [index, count] : directive.threadCounts) {
    if (!constantOf(placed.context, placed[count]) || constantOf(placed.context, placed[count]) < 1)
      throw UserError{count.where(), "expected a positive constant"};
    threads *= std::min(constantOf(placed.context, placed[count]).value(), 2048L);
    if (threads > 1024) throw UserError{count.where(), "a device's block holds at most 1024 threads"};
    if (!contains(placed.body, [&, name = index.text](const clang::Stmt* each) {
          return isa<clang::ForStmt>(each) &&
                 identifierOf(counterOf(llvm::cast<clang::ForStmt>(each))) == name;
        }))
      throw UserError{index.where, fmt::format("'{}' is not the index of a loop of this nest", index.text)};
  }
  if (!directive.cost) return;
  if (!costOf(placed)->getType()->isRealType()) throw UserError{directive.cost->where(), "expected a number"};
  const std::string index = nameOf(nest.front().index);
  forEach<clang::DeclRefExpr>(costOf(placed), [&](const clang::DeclRefExpr* name) {
    const bool isCounter = name->getDecl()->getLocation() == decode(directive.where);
    if (isCounter && nameOf(name->getDecl()) != index)
      throw UserError{at(name), fmt::format("a cost is that of one value of '{}', so it cannot use '{}'",
                                            index, nameOf(name->getDecl()))};
  });
}

/// Looks into the functions that the loop calls too, as far as `seen` does not hold them.
void refuseSharedWords(const clang::Stmt* code, std::set<const clang::FunctionDecl*>& seen) {
  forEach<clang::CallExpr>(code, [&](const clang::CallExpr* call) {
    const clang::FunctionDecl* callee = calleeOf(call);
    const auto* method = dyn_cast_or_null<clang::CXXMethodDecl>(callee);
    if (method != nullptr && identifierOf(method->getParent()) == "_Bit_reference" && !method->isConst())
      throw UserError{at(call),
                      "iterations cannot write a 'std::vector<bool>', whose elements share words; use a "
                      "vector of 'char'"};
    if (callee != nullptr && !callee->isInStdNamespace() && seen.insert(callee).second)
      refuseSharedWords(callee->getBody(), seen);
  });
}

/// The axes of `on` over which loop directives inside this one spread the updates of a variable.
unsigned nestedAxesOf(const Program& program, const Placed& placed, const Item& item) {
  const clang::VarDecl* variable = variableOf(Subscripted(placed[item.object]).base);
  unsigned axes = 0;
  forEach<clang::IfStmt>(placed.body, [&](const clang::IfStmt* each) {
    const Placed* inner = program.placedAt(each);
    if (inner == nullptr || !inner->directive.isLoop() || !inner->directive.on ||
        mentions(inner->marker, variable) || (variable != nullptr && !mentions(inner->body, variable)))
      return;
    for (const auto& [axis, subscript] : llvm::enumerate(inner->directive.on->subscripts))
      axes |= (subscript.index ? 1U : 0U) << axis;
  });
  return axes;
}

/// Whether two items are different sections, which do not overlap as far as constants tell.
bool areApart(const Placed& placed, const Item& one, const Item& other) {
  if (&one == &other || one.sections.empty() || other.sections.empty()) return false;
  const auto precedes = [&](const Subscript& first, const Subscript& second) {
    const auto start = [&](const Subscript& each) {
      return each.first ? placed.integerValue(*each.first) : 0;
    };
    const std::optional<long> length = first.second ? placed.integerValue(*first.second) : XMP_RT_FAR;
    return !start(first) || !start(second) || !length ||
           start(first).value_or(0) + *length <= start(second).value_or(0);
  };
  return precedes(one.sections[0], other.sections[0]) || precedes(other.sections[0], one.sections[0]);
}

Loop::Reduction loopReductionOf(const Program& program, const Mapping& mapping, const Placed& placed,
                                const ReductionItem& reduction) {
  const Expression& object = reduction.item.object;
  Reduced reduced = reducedOf(mapping, placed, reduction);
  if (!reduction.keepsLast && !reduction.locations.empty())
    reduced.keepsLast = keepsLastTie(placed, nestOf(mapping, placed), reduction);
  if (llvm::count_if(placed.directive.reductions, [&](const ReductionItem& other) {
        return other.item.object.text() == object.text() && !areApart(placed, other.item, reduction.item);
      }) > 1)
    throw UserError{object.where(), fmt::format("'{}' is in more than one reduction", object.text())};
  if (const DistributedArray* array = mapping.find(Subscripted(placed[object]).base);
      array != nullptr && placed.parent == nullptr && !array->isEverywhere() && placed.function->isMain())
    throw UserError{
        object.where(),
        fmt::format("the nodes hold different parts of '{}', so a loop cannot reduce it", object.text())};
  return {reduced, nestedAxesOf(program, placed, reduction.item), reduction.isLocal};
}

}  // namespace

const clang::Expr* costOf(const Placed& placed) {
  const clang::CompoundStmt* block =
      llvm::cast<clang::StmtExpr>(placed[placed.directive.cost.value()])->getSubStmt();
  return llvm::cast<clang::Expr>(block->body_back())->IgnoreImplicit();
}

Loop loopOf(const Program& program, const Mapping& mapping, const OwnershipFacts& facts, Reporter& reporter,
            const Placed& placed) {
  Loop loop{placed, nestOf(mapping, placed), mapping.nodesOf(placed, placed.directive.on)};
  for (const ReductionItem& reduction : placed.directive.reductions)
    loop.reductions.push_back(loopReductionOf(program, mapping, placed, reduction));
  std::ranges::stable_partition(loop.reductions, [](const Reduced& each) { return each.locations.empty(); });
  loop.sharedTargets = checkOwnership(program, reporter, mapping, placed, loop.nest, facts);
  if (!loop.isOnDevices()) return loop;
  checkClauses(placed, loop.nest);
  checkStealing(program, reporter, placed);
  std::set<const clang::FunctionDecl*> seen;
  refuseSharedWords(placed.body, seen);
  return loop;
}

}  // namespace xmp
