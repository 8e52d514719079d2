#include "kernel/passes.h"
#include "lower/lowering.h"

namespace xmp {

using ir::index;
using ir::Role;

LoweredLoop lowerLoop(const Unit& unit, const Mapping& mapping, const Placed& placed,
                      const std::vector<NestLoop>& nest) {
  return Lowering(unit, mapping, placed, nest).run();
}

Lowering::Lowering(const Unit& unit, const Mapping& mapping, const Placed& placed,
                   const std::vector<NestLoop>& nest)
    : unit_(unit), context_(unit.context), mapping_(mapping), placed_(placed), nest_(nest) {}

LoweredLoop Lowering::run() {
  kernel_.first = kernel_.add({"first", ir::kIndex, Role::Value});
  kernel_.end = kernel_.add({"end", ir::kIndex, Role::Value});
  bindClauses();
  kernel_.body.push_back(nestLoop(nest_.front()));
  for (ir::Variable* variable : undeclared_) ir::declareInIteration(kernel_, variable);
  return std::move(result_);
}

const clang::VarDecl* Lowering::listedVariable(const Item& item) {
  const clang::VarDecl* variable = variableOf(placed_[item.object]);
  const Location where = item.object.where();
  if (variable == nullptr) throw unsupported(where, "a member or an element in a device loop's clause");
  if (mapping_.find(variable) != nullptr)
    throw UserError{where, fmt::format("'{}' is distributed", nameOf(variable))};
  if (variables_.contains(variable) || innerPointers_.contains(variable))
    throw UserError{where, fmt::format("'{}' is in more than one clause", nameOf(variable))};
  return variable;
}

void Lowering::bindClauses() {
  const Directive& directive = placed_.directive;
  for (const ReductionItem& reduction : directive.reductions) bindReduction(reduction);
  for (const Item& item : llvm::concat<const Item>(directive.privates, directive.firstPrivates))
    if (!item.sections.empty())
      throw UserError{item.sections[0].where, "only whole variables can be private"};
  for (const Item& item : directive.privates) {
    const clang::VarDecl* variable = listedVariable(item);
    if (variable->getType()->isPointerType()) {
      innerPointers_.insert(variable);
    } else {
      blockOf(
          [&] { variables_[variable] = local(nameOf(variable), variable->getType(), item.object.where()); });
      undeclared_.push_back(variables_[variable]);
    }
  }
  for (const Item& item : directive.firstPrivates) listedVariable(item);
}

void Lowering::bindReduction(const ReductionItem& reduction) {
  const Item& item = reduction.item;
  const clang::VarDecl* declaration = listedVariable(item);
  ir::Variable* variable = capture(declaration, item.object.where());
  variable->role = Role::Reduction;
  variable->op = reduction.op;
  if (variable->dimensions.empty()) return;

  auto& [extent, lower] = variable->dimensions[0];
  const auto number = [&](const Expression& expression) {
    const auto known = unit_.integerValue(placed_, expression);
    return known ? index(*known)
                 : hostValue(variable->name + "_section", {nullptr, unit_.integerText(placed_, expression)});
  };
  if (const auto* parameter = dyn_cast<clang::ParmVarDecl>(declaration))
    if (const auto* declared = context_.getAsConstantArrayType(parameter->getOriginalType()))
      extent = index(declared->getSExtSize());
  if (item.sections.empty()) return;
  const Subscript& section = item.sections[0];
  lower = section.first ? number(*section.first) : index(0);
  extent = section.second ? number(*section.second) : extent - lower;
}

ir::Stmt Lowering::nestLoop(const NestLoop& loop) {
  const Location where = at(loop.statement);
  ir::Variable* counter =
      kernel_.add({nameOf(loop.index), typeOf(loop.index->getType(), where), Role::Index});
  ir::Stmt header = ir::forLoop(counter, ir::ref(kernel_.first), ir::ref(kernel_.end),
                                index(std::abs(loop.constantStep.value_or(1))), {});
  header.independent = true;
  header.where = where;
  if (&loop != &nest_.front()) {
    innerBounds(loop, header);
  } else if (!loop.constantStep) {
    header.step = ir::ref(result_.step = kernel_.add({"step", ir::kIndex, Role::Value}));
  } else if (const auto from = constantOf(context_, loop.from), bound = constantOf(context_, loop.bound);
             from && bound && !loop.isCyclic) {
    const long beyond = loop.inclusive ? 0 : 1;
    kernel_.constantRange =
        loop.descending ? std::pair(*bound + beyond, *from) : std::pair(*from, *bound - beyond);
  }
  variables_[loop.index] = counter;
  const clang::Stmt* body = loop.statement->getBody();
  const auto lowerBody = [&] { return &loop == &nest_.back() ? withFirstPrivates(body) : loopBody(body, 0); };
  if (loop.isCyclic) {
    countOwnIndices(loop, header, lowerBody);
  } else {
    header.body = lowerBody();
  }
  return header;
}

/// Every iteration starts from the outer value, which is all that OpenMP lets one assume.
ir::Block Lowering::withFirstPrivates(const clang::Stmt* body) {
  const Location where = at(body);
  std::vector<std::pair<const clang::VarDecl*, Place>> originals;
  return blockOf([&] {
    for (const Item& item : placed_.directive.firstPrivates) {
      const clang::Expr* name = placed_[item.object];
      const clang::VarDecl* variable = variableOf(name);
      if (variable->getType()->isPointerType()) {
        holdPointer(variable, nameOf(variable), pointerVariable(name), where);
        innerPointers_.insert(variable);
      } else {
        originals.emplace_back(variable, place(name));
        variables_[variable] = local(nameOf(variable), variable->getType(), where);
      }
    }
    ir::Block work = loopBody(body, 0);
    const ir::Variables changed = ir::changedBy(work);
    for (const auto& [variable, original] : originals) {
      if (changed.contains(variables_[variable])) {
        copy({variables_[variable]}, original, variable->getType(), where);
      } else {
        ir::rewrite(work, ir::renaming({{variables_[variable], original.variable}}));
      }
    }
    ir::append(*out_, std::move(work));
  });
}

/// The iterations are independent, so they may as well ascend.
void Lowering::innerBounds(const NestLoop& loop, ir::Stmt& header) {
  const ir::Expr from = ir::cast(ir::kIndex, value(loop.from));
  const ir::Expr bound = ir::cast(ir::kIndex, value(loop.bound));
  if (!loop.constantStep)
    header.step = value(loop.step) * index(loop.descending == loop.subtractsStep ? 1 : -1);
  header.from = from;
  header.to = bound + index(loop.inclusive ? 1 : 0);
  if (loop.descending) {
    header.from = bound + index(loop.inclusive ? 0 : 1);
    if (loop.constantStep != -1)
      header.from = header.from + ir::binary("%", ir::most(from - header.from, index(0)), header.step);
    header.to = from + index(1);
  }
  if (loop.axis < 0) return;
  const ir::Expr first = hostValue(nameOf(loop.index) + "_first", {nullptr, "first", loop.axis});
  const ir::Expr last = hostValue(nameOf(loop.index) + "_last", {nullptr, "last", loop.axis});
  const ir::Stmt skipped = ir::forLoop(header.variable, header.from, first, header.step, {});
  header.from = ir::constantOf(header.step) == 1 ? ir::most(header.from, first)
                                                 : header.from + (ir::trips(skipped) * header.step);
  header.to = ir::least(header.to, last + index(1));
}

ir::Expr Lowering::hostValue(const std::string& name, Binding binding) {
  ir::Variable* variable = kernel_.add({name, ir::kIndex, Role::Value});
  result_.bindings[variable] = std::move(binding);
  return ir::ref(variable);
}

std::vector<ir::Dimension> Lowering::outerDimensions(const clang::VarDecl* variable, Location where) {
  const std::string name = nameOf(variable);
  std::vector<ir::Dimension> dimensions;
  if (const DistributedArray* array = mapping_.find(variable)) {
    for (const auto& axis : array->axes) {
      const auto stored = [&](const char* member) {
        return hostValue(name + "_" + member,
                         {nullptr, fmt::format("{}->{}[{}]", array->descriptor, member, dimensions.size())});
      };
      const ir::Expr extent = axis.isWhole() && axis.extent ? index(*axis.extent) : stored("extent");
      dimensions.push_back({extent, axis.isWhole() ? nullptr : stored("lower")});
    }
    return dimensions;
  }
  const clang::QualType type = variable->getMostRecentDecl()->getType();
  auto extents = extentsOf(context_, type->isPointerType() ? type->getPointeeType() : type);
  if (type->isPointerType()) extents.insert(extents.begin(), std::nullopt);
  for (const auto& extent : extents) {
    if (dimensions.empty() && !extent && !type->isVariableArrayType()) {
      dimensions.push_back({nullptr});
    } else if (!extent && type->isPointerType() && type->getPointeeType()->isIncompleteType()) {
      throw NotAKernel{where, fmt::format("'{}' points to an array of unknown size", name)};
    } else {
      dimensions.push_back(
          {extent ? index(*extent)
                  : hostValue(name + "_extent", {nullptr, extentText(name, dimensions.size())})});
    }
  }
  return dimensions;
}

ir::Variable* Lowering::capture(const clang::VarDecl* variable, Location where) {
  constexpr long kMostValueBytes = 256;
  if (variables_.contains(variable)) return variables_[variable];
  if (variable->getTLSKind() != clang::VarDecl::TLS_None ||
      (variable->isLocalExternDecl() && !calls_.empty()))
    throw NotAKernel{
        where, fmt::format("'{}' is thread-local or declared 'extern' inside a function", nameOf(variable))};
  const clang::QualType type = variable->getType();
  const clang::QualType element =
      context_.getBaseElementType(type->isPointerType() ? type->getPointeeType() : type);
  ir::Variable made{nameOf(variable), typeOf(element, where), Role::Value, outerDimensions(variable, where)};
  if (!made.dimensions.empty() || made.type.bytes() > kMostValueBytes) made.role = Role::Memory;
  made.isPointer = !made.dimensions.empty() && !made.dimensions[0].extent;
  made.isDistributed = mapping_.find(variable) != nullptr;
  made.isBool = element->isBooleanType();
  ir::Variable* captured = variables_[variable] = kernel_.add(std::move(made));
  result_.bindings[captured] = {variable};
  return captured;
}

}  // namespace xmp
