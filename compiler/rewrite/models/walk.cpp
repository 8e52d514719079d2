#include "rewrite/models/walk.h"

#include <fmt/ranges.h>

#include "rewrite/models/uses.h"

namespace xmp::models {

using clang::Stmt;

void Walk::visit(const Stmt* statement, const Surroundings& around) {
  if (statement == nullptr) return;
  ModelConstructs::Directives directives = file_.constructs.before(statement);
  std::erase_if(directives, [&](const ModelDirective* each) {
    return !(each->model == Model::OpenMp ? options_.hostHasOpenMp : options_.openAcc) ||
           decode(each->where).isMacroID();
  });
  const auto* loop = dyn_cast<clang::ForStmt>(statement);
  if (loop != nullptr && directives.empty() && !around.isInLoop && around.offload != nullptr &&
      around.offload->is({"kernels"}))
    return visitBareLoop(loop, around);
  visit({statement, directives}, around);
}

void Walk::visit(const Rest& rest, const Surroundings& around) {
  if (rest.directives.empty()) return visitParts(rest.statement, around);
  const ModelDirective& directive = *rest.directives.front();
  const Rest inner{rest.statement, rest.directives.drop_front()};
  if (directive.is({"atomic", "critical"})) return visitAtomic(directive, inner, around);
  if (directive.model == Model::OpenMp)
    return directive.isHint() && options_.openMp ? visitData(directive, inner, around)
                                                 : visitOpenMp(directive, inner, around);
  if (directive.isOffload()) return visitCompute(directive, inner, around);
  directive.isLoop() ? visitOpenAccLoop(directive, inner, around) : visitData(directive, inner, around);
}

void Walk::visitParts(const Stmt* statement, Surroundings around) {
  const Placed* placed = file_.program.placedAt(statement);
  if (!isa<clang::AttributedStmt>(statement)) around.divided = nullptr;
  if (placed == nullptr) {
    for (const Stmt* part : partsOf(statement)) visit(part, around);
    return;
  }
  const Directive& directive = placed->directive;
  if (directive.name == "loop" && !directive.onCpuOnly && directive.privates.empty() && !around.isInLoop &&
      (directive.kind == Directive::Kind::Loop || !file_.constructs.before(placed->body).empty())) {
    around.divided = placed;
    if (directive.on)
      for (const Subscript& each : directive.on->subscripts)
        if (each.index) around.dividedIndices.insert(each.index->text);
  } else if (directive.isLoop()) {
    around.isInLoop = true;
  }
  visit(placed->body, around);
}

void Walk::visitAtomic(const ModelDirective& directive, const Rest& rest, const Surroundings& around) {
  const bool mayBeInKernel = around.isInLoop || (around.region == nullptr && !around.isForeign);
  const bool isUpdate = mayBeInKernel && file_.constructs.isUpdate(directive, rest.statement);
  if (isUpdate) planner_.addPragma(directive, Model::None, "device atomic");
  if (directive.model == Model::OpenAcc) {
    const ModelClause* kind = directive.find({"read", "write", "update", "capture"});
    planner_.addPragma(directive, Model::OpenMp, "atomic " + (kind != nullptr ? kind->name : ""));
  } else if (isUpdate) {
    planner_.keep(directive);
  }
  Surroundings inside = around;
  inside.isForeign = true;
  inside.obstacle = "it is in a 'critical' construct";
  visit(rest, inside);
}

void Walk::visitData(const ModelDirective& directive, const Rest& rest, Surroundings around) {
  planner_.erase(directive);
  std::vector<std::string> lent;
  for (const std::vector<Token>& item :
       directive.itemsOf({"use_device", "use_device_ptr", "use_device_addr"}))
    if (const clang::Expr* use = findName(file_.context, rest.statement, item[0].text);
        use != nullptr &&
        (item.size() > 1 || use->getType()->isPointerType() || use->getType()->isArrayType()))
      lent.push_back(spelled(item));
  // Our own loops take the host's addresses.
  const bool holdsDirectives =
      !rest.directives.empty() || llvm::any_of(file_.constructs.all, [&](const ModelDirective* each) {
        return isWithin(file_.context, each->where, rest.statement);
      });
  if (!lent.empty() && !holdsDirectives) {
    if (const ModelClause* condition = directive.find({"if"}))
      throw unsupported(condition->where, "an 'if' beside the use of device addresses");
    planner_.addPragma(directive, Model::None, fmt::format("device host_data ({})", fmt::join(lent, ", ")));
  }
  if (directive.model == Model::OpenAcc) around.data.push_back(&directive);
  visit(rest, around);
}

void Walk::addDeviceLoop(const ModelDirective& directive, const LoopSpelling& loop,
                         const Surroundings& around) {
  if (!planner_.makesLoops) throw NotAKernel{};
  planner_.addPragma(directive, Model::None, loop.deviceLoop(),
                     around.divided != nullptr ? around.divided->directive.where : 0);
  if (around.divided != nullptr) planner_.erase(*around.divided);
  ++planner_.plan.loops;
  if (const clang::VarDecl* total = loop.sharing.lostTotal)
    planner_.plan.remarks.push_back(
        {directive.where,
         fmt::format(
             "this loop updates only a copy of '{0}'; to keep the result, list '{0}' in a 'reduction'",
             nameOf(total))});
}

Surroundings Walk::insideLoop(Surroundings around, const LoopSpelling* loop) {
  around.isInLoop = true;
  if (loop != nullptr) around.privates.insert(loop->sharing.privates.begin(), loop->sharing.privates.end());
  return around;
}

}  // namespace xmp::models
