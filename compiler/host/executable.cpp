#include "host/executable.h"

#include "host/double_reductions.h"
#include "host/gmove.h"
#include "host/host_data.h"
#include "host/local_view.h"
#include "host/operands.h"
#include "host/spawns.h"
#include "host/update.h"

namespace xmp {
namespace {

class Executable {
 public:
  Executable(Unit& unit, const Mapping& mapping, const Placed& placed)
      : unit_(unit), mapping_(mapping), placed_(placed), directive_(placed.directive) {}

  std::string code() {
    switch (directive_.kind) {
      case Directive::Kind::Task: return task();
      case Directive::Kind::Tasks: return tasks();
      case Directive::Kind::TemplateFix: return mapping_.codeOf(placed_);
      case Directive::Kind::WaitAsync: return forEachOf(directive_.asyncs, &Executable::await);
      case Directive::Kind::Replicate: return replicate();
      case Directive::Kind::HostData: return hostData();
      case Directive::Kind::Atomic: updateOf(unit_.context, placed_.body); return "";
      case Directive::Kind::Spawn: spawnedCall(placed_); return "";
      case Directive::Kind::ReduceShadow:
      case Directive::Kind::Reflect: return forEachOf(directive_.items, &Executable::reflect);
      case Directive::Kind::Reduction: return forEachOf(directive_.reductions, &Executable::reduce);
      case Directive::Kind::Bcast: return forEachOf(directive_.items, &Executable::broadcast);
      case Directive::Kind::Barrier:
        return fmt::format("xmp_rt_barrier({}, {});", site(), nodes(directive_.on));
      case Directive::Kind::ReplicateSync:
        return "{" + sync("in", directive_.syncIn) + sync("out", directive_.syncOut) + " }";
      case Directive::Kind::Allocate: return allocate();
      case Directive::Kind::ResetWeight: return resetWeight();
      case Directive::Kind::Gmove: return gmoveText(unit_, mapping_, placed_);
      case Directive::Kind::Image:
        return scoped("images", site() + ", " + nodeArrayText(mapping_, placed_), false);
      case Directive::Kind::Coarray:
      case Directive::Kind::Post:
      case Directive::Kind::Wait:
      case Directive::Kind::Lock:
      case Directive::Kind::Unlock: return localViewText(unit_, mapping_, placed_);
      default: throw std::logic_error("not an executable directive");
    }
  }

 private:
  template <class Each>
  std::string forEachOf(const std::vector<Each>& list, std::string (Executable::*make)(const Each&)) {
    std::string text;
    for (const Each& each : list) text += (this->*make)(each);
    return "{ " + text + "}";
  }

  std::string site() { return unit_.siteOf(placed_); }

  std::string nodes(const std::optional<Reference>& reference) const {
    return nodesText(unit_, mapping_, placed_, reference);
  }

  std::string memory(const Item& item) const {
    const Storage storage = storageOf(unit_, mapping_, placed_, item);
    return fmt::format("{{{}, {}, 0, 0}}", storage.address, storage.bytes.empty() ? "-1" : storage.bytes);
  }

  /// A variable whose cleanup ends the construct however control leaves it.
  std::string scoped(const std::string& construct, const std::string& arguments, bool isConditional) {
    const std::string name = unit_.nameAt(construct, directive_.where);
    unit_.source.after(placed_.body, " }");
    return fmt::format(
        "{{ __attribute__((cleanup(xmp_rt_{0}_end), unused)) const int {1} = xmp_rt_{0}_begin({2});{3}",
        construct, name, arguments, isConditional ? fmt::format(" if (!{}) {{}} else", name) : "");
  }

  /// Whether a task's `on` is evaluated where its `tasks` starts, which it can be unless it needs a later
  /// declaration.
  bool isEvaluatedEarly(const Placed& task) const {
    const Placed* group = task.parent;
    const auto isInner = [&](const clang::Stmt* each) {
      return variableOf(each) != nullptr && unit_.isWithin(at(variableOf(each)), group->body);
    };
    if (task.directive.kind != Directive::Kind::Task || group == nullptr ||
        group->directive.kind != Directive::Kind::Tasks)
      return false;
    const Reference& on = task.directive.on.value();
    return (task.block == group->body || task.statement == group->body) && !contains(task.marker, isInner) &&
           (on.isExecutingSet() ||
            unit_.isBefore(mapping_.resolve(task, on).declaration->directive.where, group->directive.where));
  }

  std::string task() {
    const std::string on =
        isEvaluatedEarly(placed_) ? "&" + unit_.nameAt("on", directive_.where) : nodes(directive_.on);
    return scoped("task", fmt::format("{}, {}, {:d}", site(), on, directive_.nocomm), true);
  }

  std::string tasks() {
    std::string text = "{";
    forEach<clang::IfStmt>(placed_.body, [&](const clang::IfStmt* each) {
      const Placed* task = unit_.placedAt(each);
      if (task != nullptr && task->parent == &placed_ && isEvaluatedEarly(*task))
        text += fmt::format("\n  const xmp_rt_reference {} = {};", unit_.nameAt("on", task->directive.where),
                            referenceText(unit_, mapping_, *task, task->directive.on.value()));
    });
    unit_.source.after(placed_.body, " }");
    return text;
  }

  std::string await(const Expression& id) {
    return fmt::format("xmp_rt_wait_async({}, {}, {}); ", site(), unit_.integerText(placed_, id),
                       nodes(directive_.on));
  }

  std::string replica(const Item& item) {
    const std::string origin = storageOf(unit_, mapping_, placed_, item).origin;
    return fmt::format("{{{}, {}}}", memory(item), origin.empty() ? "0" : origin);
  }

  std::string replicate() {
    std::vector<std::string> items(directive_.items.size());
    llvm::transform(directive_.items, items.begin(), [&](const Item& item) { return replica(item); });
    return scoped("replicate", fmt::format("{}, {}", items.size(), unit_.list("xmp_rt_replica", items)),
                  false);
  }

  std::string hostData() {
    std::vector<std::string> items;
    std::vector<std::string> uses;
    for (const Item& item : directive_.items) {
      const Storage storage = storageOf(unit_, mapping_, placed_, item);
      if (storage.isScalar)
        throw UserError{item.object.where(), "expected an array, a section or a container"};
      items.push_back(fmt::format("{{{}, {}, {}, 1}}", storage.address,
                                  storage.bytes.empty() ? "-1" : storage.bytes,
                                  labelOf(unit_, placed_, item, storage)));
      uses.emplace_back(storage.element.isConstQualified() ? "XMP_RT_READ" : "XMP_RT_WRITE");
    }
    redirectItems(unit_, placed_, unit_.nameAt("host_data", directive_.where));
    return scoped("host_data",
                  fmt::format("{}, {}, {}, {}", site(), items.size(), unit_.list("xmp_rt_memory", items),
                              unit_.list("xmp_rt_use", uses)),
                  false);
  }

  /// A function's own variable is replicated until its block ends, and any other for good.
  std::string allocate() {
    std::string text;
    for (const Item& item : directive_.items) {
      const clang::VarDecl* variable = variableOf(Subscripted(placed_[item.object]).base);
      if (storageOf(unit_, mapping_, placed_, item).bytes.empty())
        throw unknownLength(item.object.where(), item.object.text());
      if (variable == nullptr)
        throw unsupported(item.object.where(), "a struct's member in 'device allocate'");
      const std::string pointer = unit_.list("xmp_rt_replica", {replica(item)});
      text += variable->hasLocalStorage() ? fmt::format(
                                                " __attribute__((cleanup(xmp_rt_replicate_end), unused)) "
                                                "const int {} = xmp_rt_replicate_begin(1, {});",
                                                unit_.nameAt("allocate", item.object.where()), pointer)
                                          : fmt::format(" xmp_rt_allocate(*{});", pointer);
    }
    return placed_.function != nullptr ? ";" + text : unit_.atStart(placed_, text);
  }

  std::string resetWeight() {
    requireShare(unit_, placed_, directive_.ratio.value(), "weight");
    return fmt::format("xmp_rt_reset_weight({}, {});", site(), unit_.text(placed_, *directive_.ratio));
  }

  std::string sync(const char* direction, const std::vector<Item>& items) const {
    std::string text;
    for (const Item& item : items)
      text += fmt::format("\n  xmp_rt_sync_{}(*{});", direction, unit_.list("xmp_rt_memory", {memory(item)}));
    return text;
  }

  std::string reflect(const Item& item) {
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
    std::vector<std::string> widths;
    for (const auto& [periodic, below, above] : directive_.widths)
      widths.push_back(fmt::format("{{{}, {}, {:d}}}", unit_.integerText(placed_, below),
                                   unit_.integerText(placed_, above), periodic));
    const bool sums = directive_.kind == Directive::Kind::ReduceShadow;
    for (const DistributedArray::Axis& axis : array->axes)
      if (sums && axis.fullShadow && axis.distributed && array->with->axes[axis.templateAxis].isCyclic)
        throw unsupported(where, "'reduce_shadow' over a cyclic dimension's shadow");
    return fmt::format(
        "xmp_rt_{}({}, {}, {}, {:d}, {}, {}); ", sums ? "reduce_shadow" : "reflect", site(),
        arrayText(unit_, placed_, *array, item.object), unit_.list("xmp_rt_width", widths),
        directive_.orthogonal,
        sums ? typeText(unit_, placed_, item, storageOf(unit_, mapping_, placed_, item), XMP_RT_SUM)
        : unit_.leavesDataAbroad(placed_) ? "1"
                                          : "0",
        asyncText(unit_, placed_));
  }

  /// A distributed array's parts can be combined only among nodes that hold the same one.
  Storage sharedStorage(const Item& item) {
    const DistributedArray* array = mapping_.find(placed_[item.object]);
    if (array != nullptr && !directive_.on && placed_.parent == nullptr && placed_.function->isMain() &&
        !array->isEverywhere())
      throw UserError{item.object.where(), fmt::format("the nodes hold different parts of '{}'; name those "
                                                       "over which it is replicated in an 'on' clause",
                                                       item.object.text())};
    return sizedStorageOf(unit_, mapping_, placed_, item);
  }

  std::string reduce(const ReductionItem& reduction) {
    warnIfReducedTwice(unit_, placed_, reduction);
    std::vector<std::string> list;
    for (const Item& item : reduction.locations)
      list.push_back("{" + valuesText(unit_, placed_, item, sharedStorage(item), reduction.op) + "}");
    const std::string locations =
        list.empty()
            ? "0"
            : unit_.list("xmp_rt_locations", {fmt::format("{{{:d}, {}, {}}}", reduction.keepsLast,
                                                          list.size(), unit_.list("xmp_rt_values", list))});
    return fmt::format(
        "xmp_rt_reduce({}, {}, {}, {}); ", site(),
        unit_.list("xmp_rt_reduction",
                   {reductionText(unit_, placed_, reduction, sharedStorage(reduction.item), 0, locations)}),
        nodes(directive_.on), asyncText(unit_, placed_));
  }

  std::string broadcast(const Item& item) {
    const Storage storage = sharedStorage(item);
    const std::string memory = fmt::format("{{{}, {}, {}, 0}}", storage.address, storage.bytes,
                                           labelOf(unit_, placed_, item, storage));
    return fmt::format("xmp_rt_bcast({}, *{}, {}, {}, {}); ", site(), unit_.list("xmp_rt_memory", {memory}),
                       nodes(directive_.from), nodes(directive_.on), asyncText(unit_, placed_));
  }

  Unit& unit_;
  const Mapping& mapping_;
  const Placed& placed_;
  const Directive& directive_;
};

}  // namespace

void rewriteExecutable(Unit& unit, const Mapping& mapping, const Placed& placed) {
  if (llvm::isa_and_nonnull<clang::DeclStmt>(placed.body))
    throw UserError{at(placed.body),
                    fmt::format("a '{}' directive must be followed by a statement", placed.directive.name)};
  unit.source.replaceDirective(placed.directive, Executable(unit, mapping, placed).code());
}

}  // namespace xmp
