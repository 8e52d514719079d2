#include "schedule/cpu/jam.h"

#include "ir/build.h"
#include "schedule/cpu/varying.h"

namespace xmp::ir {
namespace {

/// One of the jammed iterations.
struct Copy {
  Expr index;
  std::map<const Variable*, Variable*> variables;
};

Block instantiate(const Stmt& statement, const Variable* index, const Copy& copy) {
  Block block{statement};
  rewrite(block, substituting({{index, copy.index}}));
  rewrite(block, renaming(copy.variables));
  forEachBlock(block, [&](Block& inner) {
    for (Stmt& each : inner)
      if (copy.variables.contains(each.variable)) each.variable = copy.variables.at(each.variable);
  });
  return block;
}

Block interleave(const Block& block, const Varying& varying, const Variable* index,
                 const std::vector<Copy>& copies) {
  Block out;
  for (const Stmt& statement : block) {
    const bool differs = varying.variables().contains(statement.variable) || varying(statement.target) ||
                         varying(statement.value) || varying.diverges(statement);
    if (differs) {
      for (const Copy& copy : copies) append(out, instantiate(statement, index, copy));
    } else {
      Stmt& shared = out.emplace_back(statement);
      shared.body = interleave(statement.body, varying, index, copies);
      shared.otherwise = interleave(statement.otherwise, varying, index, copies);
    }
  }
  return out;
}

}  // namespace

Block jam(Accumulators& accumulators, const Block& body, Variable* index, int count, const Expr& distance) {
  const Varying varying(body, index, true);
  std::vector<Copy> copies(count);
  for (int number = 0; number < count; ++number) {
    Copy& copy = copies[number];
    copy.index = advanced(index, ir::index(number) * distance);
    forEachNode(body, [&](const Expr& expr) {
      Variable* variable = expr->variable;
      if (number > 0 && variable != index && varying.variables().contains(variable) &&
          (variable->role == Role::Local || variable->role == Role::Index) &&
          !copy.variables.contains(variable))
        copy.variables[variable] = accumulators.copy(variable, variable->type);
    });
  }
  return interleave(body, varying, index, copies);
}

}  // namespace xmp::ir
