#include <fmt/core.h>

#include "ir/accesses.h"
#include "passes/passes.h"

namespace xmp::ir {
namespace {

void checkTaskWrite(const Expr& target) {
  const Variable& variable = *target->variable;
  if (variable.role == Role::Memory || (variable.role == Role::Value && !target->operands.empty()))
    throw NotAKernel{target->where,
                     fmt::format("a spawned call writes '{}', but may only read shared data, add to a "
                                 "reduction, or make a 'device atomic' update",
                                 variable.name)};
  if (variable.role == Role::Value)
    throw UserError{target->where,
                    fmt::format("spawned calls share '{0}' and write it; give the loop a clause such as "
                                "'reduction(+:{0})'",
                                variable.name)};
}

/// `own` is what the task declares, and `set` what the loop's iterations do.
void checkTaskUse(const Node& use, const Variables& own, const Variables& set) {
  const Variable& variable = *use.variable;
  if (own.contains(&variable) || variable.role == Role::Reduction || variable.role == Role::Task) return;
  if (variable.role == Role::Memory) return;
  if (set.contains(&variable) || variable.role == Role::Local)
    throw UserError{use.where, fmt::format("each iteration has its own '{}', which a spawned call cannot "
                                           "see; pass it as an argument",
                                           variable.name)};
}

/// A task's subscripts have no bounds, so no launch could tell that two pointers are apart.
void checkTaskRead(const Node& read, const Node& write) {
  const Variable& array = *read.variable;
  const Variable& written = *write.variable;
  if (&array == &written)
    throw NotAKernel{read.where,
                     fmt::format("a spawned call reads '{}', which the loop writes meanwhile", array.name)};
  const bool mayAlias =
      read.type.bytes() == 1 || write.type.bytes() == 1 ||
      (read.type.bytes() == write.type.bytes() && read.type.isReal() == write.type.isReal());
  if (mayAlias && (array.isPointer || written.isPointer) && !array.updated)
    throw NotAKernel{read.where, fmt::format("a spawned call reads '{}', which may overlap the '{}' that the "
                                             "loop writes meanwhile; write that in a loop of its own",
                                             array.name, written.name)};
}

}  // namespace

void checkTasks(Kernel& kernel) {
  const Variables set = changedBy(kernel.body);
  std::vector<Access> writes = accessesOf(kernel.body);
  std::erase_if(writes,
                [&](const Access& each) { return !each.written || !set.contains(each.ref->variable); });
  for (const Stmt& task : kernel.body.front().body) {
    if (!kernel.isTask(task)) continue;
    forEachStmt(task.body, [](const Stmt& each) {
      if (each.kind == Stmt::Kind::Assign) checkTaskWrite(each.target);
    });
  }
  for (const Stmt& task : kernel.body.front().body) {
    if (!kernel.isTask(task)) continue;
    const Variables own = declaredBy(task.body);
    forEachNode(task.body, [&](const Expr& use) {
      if (use->kind == Kind::Ref) checkTaskUse(*use, own, set);
    });
    for (const Access& read : accessesOf(task.body))
      for (const Access& write : writes) checkTaskRead(*read.ref, *write.ref);
  }
}

}  // namespace xmp::ir
