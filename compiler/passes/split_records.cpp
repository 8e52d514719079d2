#include "ir/build.h"
#include "passes/passes.h"

namespace xmp::ir {

void splitRecords(Kernel& kernel) {
  std::map<std::pair<const Variable*, std::vector<const Field*>>, Variable*> byPath;
  std::map<const Variable*, Block> declarations;
  const auto isLocalRecord = [](const Variable* variable) {
    return variable != nullptr && variable->role == Role::Local && variable->type.record != nullptr;
  };
  rewrite(kernel.body, [&](const Expr& expr) {
    if (!isLocalRecord(expr->variable)) return expr;
    Variable*& part = byPath[{expr->variable, expr->fields}];
    if (part == nullptr) {
      part = kernel.add({expr->variable->name, expr->type, Role::Local, expr->variable->dimensions});
      for (const Field* field : expr->fields) {
        part->name += "_" + field->name;
        for (const long extent : field->extents) part->dimensions.push_back({index(extent)});
      }
      declarations[expr->variable].push_back(declare(part));
    }
    Node node = *expr;
    node.variable = part;
    node.fields.clear();
    return make(std::move(node));
  });
  forEachBlock(kernel.body, [&](Block& block) {
    Block result;
    for (Stmt& statement : block) {
      if (isLocalRecord(statement.variable)) {
        append(result, declarations[statement.variable]);
      } else {
        result.push_back(std::move(statement));
      }
    }
    block = std::move(result);
  });
}

}  // namespace xmp::ir
