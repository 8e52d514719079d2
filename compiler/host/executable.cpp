#include "host/executable.h"

#include "host/gmove.h"
#include "host/operands.h"

namespace xmp {
namespace {

class Executable {
 public:
  Executable(Unit& unit, const Mapping& mapping, const Placed& placed)
      : unit_(unit), mapping_(mapping), placed_(placed), directive_(placed.directive) {}

  std::string code() {
    switch (directive_.kind) {
      case Directive::Kind::Task: return task();
      case Directive::Kind::Replicate: return replicate();
      case Directive::Kind::Reflect: return forEachOf(directive_.items, &Executable::reflect);
      case Directive::Kind::Reduction: return forEachOf(directive_.reductions, &Executable::reduce);
      case Directive::Kind::Bcast: return forEachOf(directive_.items, &Executable::broadcast);
      case Directive::Kind::Barrier:
        return fmt::format("xmp_rt_barrier({}, {});", site(), nodes(directive_.on));
      case Directive::Kind::ReplicateSync:
        return sync("in", directive_.syncIn) + sync("out", directive_.syncOut);
      case Directive::Kind::Allocate: return allocate();
      case Directive::Kind::ResetWeight: return resetWeight();
      case Directive::Kind::Gmove: return gmoveText(unit_, mapping_, placed_);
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
    return reference ? "&(const xmp_rt_reference)" + referenceText(unit_, mapping_, placed_, *reference)
                     : "0";
  }

  std::string memory(const Item& item) const {
    const Storage storage = storageOf(unit_, mapping_, placed_, item);
    return fmt::format("{{{}, {}, 0}}", storage.address, storage.bytes.empty() ? "-1" : storage.bytes);
  }

  /// A variable whose cleanup ends the construct however control leaves it.
  std::string scoped(const std::string& construct, const std::string& arguments, bool isConditional) {
    const std::string name = unit_.freshName(construct);
    unit_.source.after(placed_.body, " }");
    return fmt::format(
        "{{ __attribute__((cleanup(xmp_rt_{0}_end), unused)) const int {1} = xmp_rt_{0}_begin({2});{3}",
        construct, name, arguments, isConditional ? fmt::format(" if (!{}) {{}} else", name) : "");
  }

  std::string task() { return scoped("task", fmt::format("{}, {}", site(), nodes(directive_.on)), true); }

  std::string replicate() {
    std::vector<std::string> items(directive_.items.size());
    llvm::transform(directive_.items, items.begin(), [&](const Item& item) { return memory(item); });
    return scoped("replicate", fmt::format("{}, {}", items.size(), arrayLiteral("xmp_rt_memory", items)),
                  false);
  }

  /// A function's own variable is replicated until its block ends, and any other for good.
  std::string allocate() {
    std::string text;
    for (const Item& item : directive_.items) {
      const clang::VarDecl* variable = variableOf(Subscripted(placed_[item.object]).base);
      if (storageOf(unit_, mapping_, placed_, item).bytes.empty())
        throw UserError{item.object.where(),
                        fmt::format("the length of '{0}' is unknown; write a section such as '{0}[0:n]'",
                                    item.object.text())};
      if (variable == nullptr)
        throw unsupported(item.object.where(), "a struct's member in 'device allocate'");
      text += variable->hasLocalStorage()
                  ? fmt::format(
                        " __attribute__((cleanup(xmp_rt_replicate_end), unused)) const int {} = "
                        "xmp_rt_replicate_begin(1, &(const xmp_rt_memory){});",
                        unit_.freshName("allocate"), memory(item))
                  : fmt::format(" xmp_rt_allocate((xmp_rt_memory){});", memory(item));
    }
    if (placed_.function != nullptr) return ";" + text;
    const std::string function = unit_.freshName("allocate");
    unit_.startUp += fmt::format("  {}();\n", function);
    return fmt::format("static void {}(void) {{{} }}", function, text);
  }

  std::string resetWeight() {
    requireShare(unit_, placed_, directive_.ratio.value(), "weight");
    return fmt::format("xmp_rt_reset_weight({}, {});", site(), directive_.ratio->text());
  }

  std::string sync(const char* direction, const std::vector<Item>& items) const {
    std::string text;
    for (const Item& item : items)
      text += fmt::format("\n  xmp_rt_sync_{}((xmp_rt_memory){});", direction, memory(item));
    return text;
  }

  std::string reflect(const Item& item) {
    const DistributedArray* array = mapping_.find(variableOf(placed_[item.object]));
    const Location where = item.object.where();
    if (!item.sections.empty()) throw UserError{item.sections[0].where, "'reflect' takes whole arrays"};
    if (array == nullptr || array->shadow == nullptr)
      throw UserError{where, fmt::format("'{}' has no shadow", item.object.text())};
    if (!directive_.widths.empty() && directive_.widths.size() != array->axes.size())
      throw UserError{directive_.widths[0].widths.where,
                      fmt::format("expected a width for each of the {} dimensions of '{}'",
                                  array->axes.size(), item.object.text())};
    std::vector<std::string> widths;
    for (const auto& [periodic, given] : directive_.widths)
      widths.push_back(fmt::format("{{{}, {}, {:d}}}", unit_.integerText(placed_, given.first.value()),
                                   unit_.integerText(placed_, given.second.value_or(given.first.value())),
                                   periodic));
    return fmt::format("xmp_rt_reflect({}, {}, {}, {:d}, {:d}); ", site(), array->descriptor,
                       arrayLiteral("xmp_rt_width", widths), directive_.orthogonal,
                       unit_.leavesDataAbroad(placed_));
  }

  std::string reduce(const ReductionItem& reduction) {
    const Storage storage = sizedStorageOf(unit_, mapping_, placed_, reduction.item);
    return fmt::format("xmp_rt_reduce({}, &(const xmp_rt_reduction){}, {}); ", site(),
                       reductionText(unit_, placed_, reduction, storage, 0), nodes(directive_.on));
  }

  std::string broadcast(const Item& item) {
    const Storage storage = sizedStorageOf(unit_, mapping_, placed_, item);
    return fmt::format("xmp_rt_bcast({}, (xmp_rt_memory){{{}, {}, {}}}, {}, {}); ", site(), storage.address,
                       storage.bytes, labelOf(unit_, placed_, item, storage), nodes(directive_.from),
                       nodes(directive_.on));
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
