#include "host/loop_reductions.h"

#include "kernel/reduction_ops.h"

namespace xmp {

std::vector<std::string> iterationNumbersOf(const Unit& unit, const Placed& placed,
                                            const std::vector<NestLoop>& nest) {
  std::vector<std::string> numbers;
  forEach<clang::ForStmt>(placed.body, [&](const clang::ForStmt* each) {
    const auto loop =
        unit.isWithin(at(nest.back().statement), each) ? countedLoopOf(unit.context, each) : std::nullopt;
    if (loop) numbers.push_back((loop->descending ? "-(long)" : "(long)") + nameOf(loop->index));
  });
  return numbers;
}

LoopReductions::LoopReductions(Unit& unit, const Mapping& mapping, const Placed& placed,
                               const std::vector<NestLoop>& nest, const std::string& name)
    : unit_(unit), mapping_(mapping), placed_(placed), name_(name) {
  const std::vector<ReductionItem>& all = placed.directive.reductions;
  if (all.empty()) return;
  counters_ = iterationNumbersOf(unit, placed, nest);
  std::vector<std::string> texts;
  std::string startsFromNan;
  for (const bool isLocated : {false, true})
    for (const ReductionItem& reduction : all) {
      if (reduction.locations.empty() == isLocated) continue;
      Storage storage = sizedStorageOf(unit, mapping, placed, reduction.item);
      const std::string variable = reduction.item.object.text();
      if (llvm::count_if(
              all, [&](const ReductionItem& other) { return other.item.object.text() == variable; }) > 1)
        throw UserError{reduction.item.object.where(),
                        fmt::format("'{}' is in more than one reduction", variable)};
      if (const DistributedArray* array = mapping.find(Subscripted(placed[reduction.item.object]).base);
          array != nullptr && placed.parent == nullptr && !array->isEverywhere() && placed.function->isMain())
        throw UserError{
            reduction.item.object.where(),
            fmt::format("the nodes hold different parts of '{}', so a loop cannot reduce it", variable)};
      const std::string locations = isLocated ? locationsOf(reduction, storage) : "0";
      if (!isLocated) copyIn += copy(reduction.item, storage).second;
      startsFromNan += nanStartText(reduction, storage, texts.size());
      texts.push_back(reductionText(unit, placed, reduction, storage, nestedAxes(reduction.item), locations));
    }
  list = name + "_reductions";
  declarations += fmt::format("\n  xmp_rt_reduction {}[] __attribute__((unused)) = {{{}}};{}", list,
                              fmt::join(texts, ", "), startsFromNan);
  if (tracking.empty()) return;
  declarations += fmt::format("\n  long {}_iteration[{}] = {{0}};", name, counters_.size());
  for (const auto& [depth, counter] : llvm::enumerate(counters_))
    tracking += fmt::format(" {}_iteration[{}] = {};", name, depth, counter);
}

/// A NaN from before the loop stands for "none yet" if the updates replace it. Otherwise every node keeps it.
std::string LoopReductions::nanStartText(const ReductionItem& reduction, const Storage& storage,
                                         size_t number) const {
  if ((reduction.op != XMP_RT_MAX && reduction.op != XMP_RT_MIN) ||
      (!storage.element->isRealFloatingType() && !unit_.isShared(placed_.function)))
    return "";
  const std::string entry = fmt::format("{}_reductions[{}]", name_, number);
  return fmt::format(
      "\n  const int {0}_from_nan{1} __attribute__((unused)) = xmp_rt_holds_nan(&{2}) && ({2}.op = "
      "XMP_RT_F{3}, 1);",
      name_, number, entry, ir::enumeratorOf(reduction.op));
}

/// The axes of `on` over which loop directives inside this one spread the updates of a variable.
unsigned LoopReductions::nestedAxes(const Item& item) const {
  const clang::VarDecl* variable = variableOf(Subscripted(placed_[item.object]).base);
  unsigned axes = 0;
  forEach<clang::IfStmt>(placed_.body, [&](const clang::IfStmt* each) {
    const Placed* inner = unit_.placedAt(each);
    if (inner == nullptr || !inner->directive.isLoop() || !inner->directive.on ||
        mentions(inner->marker, variable) || (variable != nullptr && !mentions(inner->body, variable)))
      return;
    for (const auto& [axis, subscript] : llvm::enumerate(inner->directive.on->subscripts))
      axes |= (subscript.index ? 1U : 0U) << axis;
  });
  return axes;
}

std::pair<std::string, std::string> LoopReductions::copy(const Item& item, Storage& storage) {
  if (!storage.isScalar) return {};
  const std::string variable = unit_.text(placed_, item.object);
  const std::string own = fmt::format("{}_result{}", name_, copies_++);
  declarations += fmt::format("\n  __typeof__({0}) {1} = {0};", variable, own);
  copyOut += fmt::format("\n  {} = {};", variable, own);
  storage.address = "&" + own;
  return {fmt::format("{} != {}", own, variable), fmt::format("\n  {} = {};", own, variable)};
}

/// Of equal values, the one from the first or last iteration wins, so a scalar's first location is that
/// iteration.
std::string LoopReductions::locationsOf(const ReductionItem& reduction, Storage& storage) {
  const std::string own = fmt::format("{}_locations{}", name_, tracked_++);
  auto [changed, update] = copy(reduction.item, storage);
  std::vector<std::string> values;
  if (storage.isScalar) {
    declarations += fmt::format("\n  long {}_when[{}] = {{XMP_RT_ABSENT}};", own, counters_.size());
    values.push_back(fmt::format("{{{}_when, {}, XMP_RT_I64}}", own, counters_.size()));
  }
  for (const Item& item : reduction.locations) {
    Storage location = sizedStorageOf(unit_, mapping_, placed_, item);
    const auto [differs, assignment] = copy(item, location);
    changed += differs.empty() || changed.empty() ? differs : " || " + differs;
    update += assignment;
    values.push_back("{" + valuesText(unit_, placed_, item, location, reduction.op) + "}");
  }
  declarations += fmt::format(
      "\n  const xmp_rt_values {0}_list[] = {{{1}}};\n  const xmp_rt_locations {0} = {{{2:d}, {3}, "
      "{0}_list}};",
      own, fmt::join(values, ", "), reduction.keepsLast, values.size());
  if (storage.isScalar) {
    update = fmt::format(" if ({}) {{{} __builtin_memcpy({}_when, {}_iteration, sizeof {}_when); }}", changed,
                         update, own, name_, own);
    tracking += update;
  }
  copyIn += update;
  return "&" + own;
}

}  // namespace xmp
