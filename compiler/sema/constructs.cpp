#include "sema/constructs.h"
#include "sema/double_reductions.h"
#include "sema/spawns.h"
#include "sema/update.h"

namespace xmp {
namespace {

std::vector<Operand> integersOf(const Placed& placed, const std::vector<Expression>& expressions) {
  std::vector<Operand> operands;
  for (const Expression& each : expressions) operands.push_back(placed.integer(each));
  return operands;
}

class ConstructCheck {
 public:
  ConstructCheck(const Program& program, const Mapping& mapping, Reporter& reporter, const Placed& placed)
      : program_(program),
        mapping_(mapping),
        reporter_(reporter),
        placed_(placed),
        directive_(placed.directive) {}

  decltype(Construct::details) details() const {
    using Kind = Directive::Kind;
    switch (directive_.kind) {
      case Kind::Task: return construct::Task{isEvaluatedEarly(placed_)};
      case Kind::Tasks: return tasks();
      case Kind::TemplateFix: return construct::TemplateFix{mapping_.spacesOf(placed_).at(0)};
      case Kind::ReduceShadow:
      case Kind::Reflect: return reflect();
      case Kind::Reduction: return reduction();
      case Kind::Bcast: return bcast();
      case Kind::Barrier: return construct::Barrier();
      case Kind::WaitAsync: return construct::WaitAsync();
      case Kind::Gmove: return gmoveOf(mapping_, placed_);
      case Kind::Replicate: return construct::Replicate{itemsOf(directive_.items)};
      case Kind::Allocate: return allocate();
      case Kind::HostData: return hostData();
      case Kind::ReplicateSync:
        return construct::ReplicateSync{itemsOf(directive_.syncIn), itemsOf(directive_.syncOut)};
      case Kind::ResetWeight:
        requireShare(placed_, directive_.ratio.value(), "weight");
        return construct::ResetWeight{placed_.operand(*directive_.ratio)};
      case Kind::Image: requireNodeArray(); return construct::Image();
      case Kind::Coarray: return coarrays();
      case Kind::Post:
      case Kind::Wait: return construct::Post{placed_.integer(directive_.tag)};
      case Kind::Lock:
      case Kind::Unlock: return lock();
      case Kind::Atomic: updateOf(placed_.context, placed_.body); return construct::Nothing();
      case Kind::Spawn: spawnedCall(placed_); return construct::Nothing();
      default: throw std::logic_error("not an executable directive");
    }
  }

 private:
  std::vector<Storage> itemsOf(const std::vector<Item>& items) const {
    std::vector<Storage> storages;
    for (const Item& item : items) storages.push_back(storageOf(mapping_, placed_, item));
    return storages;
  }

  /// Whether a task's `on` is evaluated where its `tasks` starts, which it can be unless it needs a later
  /// declaration.
  bool isEvaluatedEarly(const Placed& task) const {
    const Placed* group = task.parent;
    const auto isInner = [&](const clang::Stmt* each) {
      return variableOf(each) != nullptr && isWithin(program_.context, at(variableOf(each)), group->body);
    };
    if (task.directive.kind != Directive::Kind::Task || group == nullptr ||
        group->directive.kind != Directive::Kind::Tasks)
      return false;
    const Reference& on = task.directive.on.value();
    return (task.block == group->body || task.statement == group->body) && !contains(task.marker, isInner) &&
           (on.isExecutingSet() ||
            isBefore(program_.context, mapping_.resolve(task, on).declaration->directive.where,
                     group->directive.where));
  }

  construct::Tasks tasks() const {
    construct::Tasks result;
    forEach<clang::IfStmt>(placed_.body, [&](const clang::IfStmt* each) {
      const Placed* task = program_.placedAt(each);
      if (task != nullptr && task->parent == &placed_ && isEvaluatedEarly(*task))
        result.early.emplace_back(task, mapping_.nodesOf(*task, task->directive.on).value());
    });
    return result;
  }

  construct::Reflect reflect() const {
    const bool sums = directive_.kind == Directive::Kind::ReduceShadow;
    for (const Item& item : directive_.items) {
      const DistributedArray* array = mapping_.find(placed_[item.object]);
      const Location where = item.object.where();
      if (!item.sections.empty())
        throw UserError{item.sections[0].where, fmt::format("'{}' takes whole arrays", directive_.name)};
      if (array == nullptr || array->shadow == nullptr)
        throw UserError{where, fmt::format("'{}' has no shadow", item.object.text())};
      if (!directive_.widths.empty() && directive_.widths.size() != array->axes.size())
        throw UserError{directive_.widths[0].below.where(),
                        fmt::format("expected a width for each of the {} dimensions of '{}'",
                                    array->axes.size(), item.object.text())};
      for (const DistributedArray::Axis& axis : array->axes)
        if (sums && axis.fullShadow && axis.distributed && array->with->axes[axis.templateAxis].isCyclic)
          throw unsupported(where, "'reduce_shadow' over a cyclic dimension's shadow");
      if (sums) requireReducible(placed_, storageOf(mapping_, placed_, item), XMP_RT_SUM);
    }
    construct::Reflect result{itemsOf(directive_.items), {}, program_.leavesDataOnDevices(placed_)};
    for (const auto& [periodic, below, above] : directive_.widths)
      result.widths.push_back({placed_.integer(below), placed_.integer(above), periodic});
    return result;
  }

  /// A distributed array's parts can be combined only among nodes that hold the same one.
  void requireOnePart(const Item& item) const {
    const DistributedArray* array = mapping_.find(placed_[item.object]);
    if (array != nullptr && !directive_.on && placed_.parent == nullptr && placed_.function->isMain() &&
        !array->isEverywhere())
      throw UserError{item.object.where(), fmt::format("the nodes hold different parts of '{}'; name those "
                                                       "over which it is replicated in an 'on' clause",
                                                       item.object.text())};
  }

  construct::Reduction reduction() const {
    construct::Reduction result;
    for (const ReductionItem& each : directive_.reductions) {
      warnIfReducedTwice(program_, reporter_, placed_, each);
      for (const Item& item : each.locations) requireOnePart(item);
      requireOnePart(each.item);
      result.items.push_back(reducedOf(mapping_, placed_, each));
    }
    return result;
  }

  construct::Bcast bcast() const {
    std::vector<Storage> items;
    for (const Item& item : directive_.items) {
      requireOnePart(item);
      items.push_back(writtenStorageOf(mapping_, placed_, item));
    }
    return {items, mapping_.nodesOf(placed_, directive_.from)};
  }

  construct::Allocate allocate() const {
    construct::Allocate result{{itemsOf(directive_.items)}};
    for (const Storage& item : result.items)
      if (!item.hasSize()) throw unknownLength(item.object.where, item.object.text);
    return result;
  }

  construct::HostData hostData() const {
    construct::HostData result{{itemsOf(directive_.items)}};
    for (const Storage& item : result.items)
      if (item.isScalar()) throw UserError{item.object.where, "expected an array, a section or a container"};
    return result;
  }

  void requireNodeArray() const {
    if (directive_.on && !mapping_.resolve(placed_, *directive_.on).isNodes)
      throw UserError{directive_.on->name.where(), "expected a node array"};
  }

  construct::Coarrays coarrays() const {
    construct::Coarrays result{{}, integersOf(placed_, directive_.cosubscripts)};
    for (const Operand& extent : result.extents)
      if (extent.constant.value_or(1) < 1) throw UserError{extent.where, "expected an extent of at least 1"};
    for (const Item& item : directive_.items) {
      const clang::VarDecl* variable = result.variables.emplace_back(variableOf(placed_[item.object]));
      const Location where = item.object.where();
      if (variable == nullptr || variable->hasLocalStorage() || variable->isStaticLocal() ||
          variable->getTLSKind() != clang::VarDecl::TLS_None)
        throw UserError{where, "only a variable at file scope can be a coarray"};
      if (mapping_.firstOf(variable) != nullptr)
        throw UserError{where, "a distributed array cannot be a coarray"};
      if (!variable->getType().isTriviallyCopyableType(placed_.context))
        throw UserError{where, "a coarray's elements must be such as can be copied as bytes"};
    }
    requireNodeArray();
    return result;
  }

  construct::Lock lock() const {
    const Item& item = directive_.items[0];
    const clang::Expr* root = placed_[item.object];
    const clang::TypedefType* named = root->getType()->getAs<clang::TypedefType>();
    while (named != nullptr && identifierOf(named->getDecl()) != "xmp_lock_t")
      named = named->desugar()->getAs<clang::TypedefType>();
    for (root = Subscripted(root).base; const auto* member = dyn_cast<clang::MemberExpr>(root);)
      root = Subscripted(member->getBase()).base;
    if (named == nullptr || !item.sections.empty() || variableOf(root) == nullptr)
      throw UserError{item.object.where(),
                      "expected a coarray of the type 'xmp_lock_t', or an element of one"};
    const auto assigned = [&](const std::optional<Expression>& variable) {
      if (variable && (!placed_[*variable]->isLValue() || !placed_[*variable]->getType()->isIntegerType()))
        throw UserError{variable->where(), "expected a variable of the type 'int'"};
      return variable ? std::optional(placed_.operand(*variable)) : std::nullopt;
    };
    return {placed_.operand(item.object), variableOf(root), integersOf(placed_, directive_.cosubscripts),
            assigned(directive_.status), assigned(directive_.acquired)};
  }

  const Program& program_;
  const Mapping& mapping_;
  Reporter& reporter_;
  const Placed& placed_;
  const Directive& directive_;
};

}  // namespace

Construct constructOf(const Program& program, const Mapping& mapping, Reporter& reporter,
                      const Placed& placed) {
  const Directive& directive = placed.directive;
  if (llvm::isa_and_nonnull<clang::DeclStmt>(placed.body))
    throw UserError{at(placed.body),
                    fmt::format("a '{}' directive must be followed by a statement", directive.name)};
  return {placed, ConstructCheck(program, mapping, reporter, placed).details(),
          mapping.nodesOf(placed, directive.on), integersOf(placed, directive.asyncs)};
}

}  // namespace xmp
