#include "host/arrays.h"
#include "host/spawns.h"
#include "kernel/passes.h"
#include "lower/lowering.h"

namespace xmp {

using ir::index;
using ir::Role;

namespace {

ir::DeclaredLoop declaredLoopOf(const clang::ASTContext& context, const NestLoop& loop) {
  if (loop.isCyclic || loop.widths != nullptr) return {};
  const auto valueOf = [&](const clang::Expr* expr) -> std::optional<long> {
    clang::Expr::EvalResult result;
    if (!expr->EvaluateAsInt(result, context)) return std::nullopt;
    const llvm::APSInt& known = result.Val.getInt();
    return known < XMP_RT_FAR && known > -XMP_RT_FAR ? std::optional(known.getExtValue()) : std::nullopt;
  };
  const std::optional<long> from = valueOf(loop.from);
  std::optional<long> last = valueOf(loop.bound);
  if (last && !loop.inclusive) *last += loop.descending ? 1 : -1;
  return loop.descending ? ir::DeclaredLoop{nullptr, last, from} : ir::DeclaredLoop{nullptr, from, last};
}

}  // namespace

LoweredLoop lowerLoop(Unit& unit, const Mapping& mapping, const Placed& placed,
                      const std::vector<NestLoop>& nest, const LoweringChoices& choices) {
  try {
    return Lowering(unit, mapping, placed, nest, choices, false).run();
  } catch (const NotAKernel&) {
    return Lowering(unit, mapping, placed, nest, choices, true).run();
  }
}

Lowering::Lowering(Unit& unit, const Mapping& mapping, const Placed& placed,
                   const std::vector<NestLoop>& nest, const LoweringChoices& choices, bool inPieces)
    : unit_(unit),
      context_(unit.context),
      mapping_(mapping),
      placed_(placed),
      nest_(nest),
      choices_(choices),
      inPieces_(inPieces) {}

LoweredLoop Lowering::run() {
  kernel_.first = kernel_.add({"first", ir::kIndex, Role::Value});
  kernel_.end = kernel_.add({"end", ir::kIndex, Role::Value});
  kernel_.mayTestUses =
      choices_.kept.empty() && llvm::all_of(placed_.directive.reductions,
                                            [](const ReductionItem& each) { return each.locations.empty(); });
  kernel_.isDivided = placed_.directive.on.has_value();
  kernel_.wraps = context_.getLangOpts().isSignedOverflowDefined();
  steals_ = placed_.directive.schedule == XMP_RT_STEAL || findSpawn(unit_, placed_.body) != nullptr;
  bindClauses();
  kernel_.body.push_back(nestLoop(nest_.front()));
  if (steals_ || !tasks_.empty()) addTasks();
  for (ir::Variable* variable : undeclared_) ir::declareInIteration(kernel_, variable);
  return std::move(result_);
}

ir::Stmt Lowering::nestLoop(const NestLoop& loop) {
  const Location where = at(loop.statement);
  ir::Variable* counter =
      kernel_.add({nameOf(loop.index), typeOf(loop.index->getType(), where), Role::Index});
  ir::Stmt header = ir::forLoop(counter, ir::ref(kernel_.first), ir::ref(kernel_.end),
                                index(std::abs(loop.constantStep.value_or(1))), {});
  const auto isLocated = [](const ReductionItem& reduction) { return !reduction.locations.empty(); };
  header.independent = &loop == &nest_.front() || llvm::none_of(placed_.directive.reductions, isLocated);
  if (!header.independent && loop.descending)
    throw NotAKernel{where, "a kernel's reduction with locations needs its inner loops to ascend"};
  header.where = where;
  if (&loop != &nest_.front()) {
    innerBounds(loop, header);
  } else if (!loop.constantStep) {
    header.step = ir::ref(result_.step = kernel_.add({"step", ir::kIndex, Role::Value}));
  }
  // A ballot, a cost or a last value is found by the index itself.
  if (&loop == &nest_.front() && counter->type.bytes() == 8 && !kernel_.isDivided &&
      !placed_.directive.cost && llvm::none_of(placed_.directive.reductions, isLocated) &&
      choices_.kept.empty())
    kernel_.base = hostValue(counter->name + "_base", {nullptr, "xmp__base"})->variable;
  counter->isReversed = loop.descending;
  const size_t depth = kernel_.nest.size();
  kernel_.nest.push_back(declaredLoopOf(context_, loop));
  // A clause that lists an index says only what holds anyway.
  places_.erase(loop.index);
  variables_[loop.index] = counter;
  const clang::Stmt* body = loop.statement->getBody();
  const auto lowerPlain = [&] {
    return &loop == &nest_.back() ? withFirstPrivates(body) : loopBody(body, 0);
  };
  const auto lowerBody = [&] {
    if (&loop != &nest_.front()) return lowerPlain();
    outermost_ = ir::forLoop(header.variable, header.from, header.to, header.step, {});
    return withBallots(header, lowerPlain);
  };
  openNest_.push_back(&loop);
  if (loop.isCyclic) {
    countOwnIndices(loop, header, lowerBody);
  } else {
    header.body = lowerBody();
  }
  openNest_.pop_back();
  kernel_.nest[depth].index = header.variable;
  return header;
}

/// The iterations are independent, so they may as well ascend.
void Lowering::innerBounds(const NestLoop& loop, ir::Stmt& header) {
  const auto boxed = [&](const char* member) {
    return hostValue(nameOf(loop.index) + "_" + member, {nullptr, member, loop.axis});
  };
  const ir::Expr from = loop.widths != nullptr ? boxed("from") : ir::cast(ir::kIndex, value(loop.from));
  const ir::Expr bound = loop.widths != nullptr ? boxed("to") : ir::cast(ir::kIndex, value(loop.bound));
  const bool inclusive = loop.inclusive || loop.widths != nullptr;
  if (!loop.constantStep)
    header.step = value(loop.step) * index(loop.descending == loop.subtractsStep ? 1 : -1);
  header.from = from;
  header.to = bound + index(inclusive ? 1 : 0);
  if (loop.descending) {
    header.from = bound + index(inclusive ? 0 : 1);
    if (loop.constantStep != -1)
      header.from = header.from + ir::binary("%", ir::most(from - header.from, index(0)), header.step);
    header.to = from + index(1);
  }
  header.isUnsigned = loop.axis < 0 && typeOf(loop.bound->getType(), header.where).scalar == ir::Scalar::U64;
  if (loop.axis < 0) return;
  const ir::Expr first = boxed("first");
  const ir::Expr last = boxed("last");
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
  const clang::QualType type = variable->getMostRecentDecl()->getType();
  auto extents =
      extentsOf(context_, plainType(context_, type->isPointerType() ? type->getPointeeType() : type));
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

Place Lowering::distributed(const DistributedArray& array, const clang::Expr* name) {
  const Location where = at(name);
  const std::string own = nameOf(array.declaration);
  if (array.isLocal() &&
      !(array.scope->Encloses(placed_.function) && mapping_.isAvailable(array, placed_.directive.where)))
    throw NotAKernel{where, fmt::format("'{}' is aligned in another function", own)};
  std::string pointer;
  if (array.kind == DistributedArray::Kind::Pointer && name->getType()->isArrayType()) {
    if (calls_.empty()) pointer = own;
  } else if (array.kind == DistributedArray::Kind::Pointer) {
    const Place holder = place(name);
    const clang::VarDecl* variable = holder.object != nullptr ? holder.object->pointerVariable : nullptr;
    if (variable != nullptr && !pointers_.contains(variable) && !innerPointers_.contains(variable))
      pointer =
          "xmp_rt_load((long)" + unit_.addressOf(variable, placed_.function, placed_.directive.where) + ")";
    if (holder.object != nullptr && !holder.object->address.empty())
      pointer = "xmp_rt_load(" + holder.object->address + ")";
  } else if (array.kind == DistributedArray::Kind::Member) {
    const auto* access = llvm::cast<clang::MemberExpr>(name);
    const Place holder = access->isArrow() ? this->pointer(access->getBase()) : place(access->getBase());
    if (holder.object != nullptr && !holder.object->address.empty())
      pointer =
          "(" + addressOfMember(*holder.object, llvm::cast<clang::FieldDecl>(array.declaration), where) + ")";
  }
  if (!array.isOwned() && pointer.empty())
    throw NotAKernel{where, fmt::format("a kernel cannot tell which distributed array '{}' is", own)};
  const std::string bound = boundText(unit_, array, pointer, unit_.siteOf(placed_));
  Place& known = distributed_[bound];
  if (known.variable != nullptr) return known;

  const clang::QualType element = plainType(context_, array.element);
  ir::Variable made{own, typeOf(context_.getBaseElementType(element), where), Role::Memory};
  for (const auto& axis : array.axes) {
    const auto stored = [&](const char* member) {
      return hostValue(own + "_" + member,
                       {nullptr, fmt::format("{}->{}[{}]", bound, member, made.dimensions.size())});
    };
    const ir::Expr extent = axis.isWhole() && axis.extent ? index(*axis.extent) : stored("extent");
    ir::Dimension dimension{extent, axis.isWhole() ? nullptr : stored("lower")};
    if (axis.hasPartialShadow())
      dimension.shadow =
          shadowOf(array, axis,
                   axis.extent && array.isOwned()
                       ? index(*axis.extent)
                       : hostValue(own + "_period",
                                   {nullptr, fmt::format("{}->whole[{}]", bound, made.dimensions.size())}));
    if (axis.distributed && !axis.fullShadow) dimension.held = heldOf(array, axis);
    made.dimensions.push_back(dimension);
  }
  for (const auto& extent : extentsOf(context_, element)) made.dimensions.push_back({index(extent.value())});
  made.isDistributed = true;
  made.isPointer = !array.isOwned();
  made.isBool = element->isBooleanType();
  known = {kernel_.add(std::move(made))};
  result_.bindings[known.variable] = {.variable = array.isOwned() ? variableOf(name) : nullptr,
                                      .array = bound};
  return known;
}

ir::Shadow Lowering::shadowOf(const DistributedArray& array, const DistributedArray::Axis& axis,
                              ir::Expr period) {
  const std::optional<Reference>& on = placed_.directive.on;
  const auto loop = std::ranges::find(nest_, axis.templateAxis, &NestLoop::axis);
  if (!on || loop == nest_.end() || !variables_.contains(loop->index) ||
      &mapping_.resolve(placed_, *on) != array.with)
    return {std::move(period)};
  const std::optional<long> shift = unit_.integerValue(placed_, on->subscripts[loop->axis].first.value());
  if (!shift || !axis.offset || !axis.below || !axis.above) return {std::move(period)};
  return {std::move(period), variables_[loop->index], *shift - *axis.offset, *axis.below, *axis.above};
}

ir::Held Lowering::heldOf(const DistributedArray& array, const DistributedArray::Axis& axis) {
  const auto loop = std::ranges::find(nest_, axis.templateAxis, &NestLoop::axis);
  if (loop == nest_.end() || !variables_.contains(loop->index)) return {};
  if (axis.isCyclic) return {ownIndices_.contains(loop->index) ? ownIndices_[loop->index] : nullptr};
  const auto offsets = mapping_.heldOffsets(placed_, *loop, array, axis);
  return offsets ? ir::Held{variables_[loop->index], offsets->first, offsets->second} : ir::Held{};
}

ir::Variable* Lowering::capture(const clang::VarDecl* variable, Location where) {
  constexpr long kMostValueBytes = 256;
  if (variables_.contains(variable)) return variables_[variable];
  if (variable->getTLSKind() != clang::VarDecl::TLS_None ||
      (variable->isLocalExternDecl() && !calls_.empty()))
    throw NotAKernel{
        where, fmt::format("'{}' is thread-local or declared 'extern' inside a function", nameOf(variable))};
  if (variable->isStaticDataMember() && variable->getAccess() != clang::AS_public &&
      !unit_.isNameable(variable, placed_.function, placed_.directive.where))
    throw NotAKernel{where,
                     fmt::format("'{}' is a private static member of another class", nameOf(variable))};
  const clang::QualType type = variable->getType();
  const clang::QualType element =
      context_.getBaseElementType(plainType(context_, type->isPointerType() ? type->getPointeeType() : type));
  ir::Variable made{nameOf(variable), typeOf(element, where), Role::Value, outerDimensions(variable, where)};
  if (!made.dimensions.empty() || made.type.bytes() > kMostValueBytes) made.role = Role::Memory;
  made.isPointer = !made.dimensions.empty() && !made.dimensions[0].extent;

  made.isBool = element->isBooleanType();
  ir::Variable* captured = variables_[variable] = kernel_.add(std::move(made));
  result_.bindings[captured] = {variable};
  return captured;
}

}  // namespace xmp
