#include "host/mapping.h"

namespace xmp {
namespace {

using enum Directive::Kind;

void requireRank(const Reference& reference, size_t rank) {
  if (reference.subscripts.size() != rank)
    throw UserError{reference.name.where(),
                    fmt::format("'{}' has {} dimension{}, but {} subscript{} given", reference.text(), rank,
                                rank == 1 ? "" : "s", reference.subscripts.size(),
                                reference.subscripts.size() == 1 ? " is" : "s are")};
}

void requireDistributed(const Reference& reference, const Space& space) {
  if (space.axes.empty())
    throw UserError{reference.name.where(), fmt::format("the template '{}' is not distributed", space.name),
                    space.declaration->directive.where, "it is declared here"};
}

std::string nodeExtents(const Unit& unit, const Placed& placed, const Reference& nodes) {
  std::vector<std::string> extents;
  for (const Subscript& extent : nodes.subscripts) {
    if (extent.isRange) throw UserError{extent.where, "expected a number of nodes or '*'"};
    if (extent.isStar && llvm::is_contained(extents, "XMP_RT_ABSENT"))
      throw unsupported(extent.where, "more than one '*' in a node array");
    extents.push_back(extent.first ? unit.integerText(placed, *extent.first) : "XMP_RT_ABSENT");
  }
  return fmt::format("{}", fmt::join(extents, ", "));
}

std::string templateBounds(const Unit& unit, const Placed& placed, const Reference& shape) {
  std::vector<std::string> bounds;
  for (const Subscript& range : shape.subscripts) {
    if (range.isWhole()) throw unsupported(range.where, "a template whose shape is fixed later");
    if (!range.first || range.step || (range.isRange && !range.second))
      throw UserError{range.where, shape.parenthesised ? "expected a size or 'lower:upper'"
                                                       : "expected a size or 'start:length'"};
    const std::string first = unit.integerText(placed, *range.first);
    const std::string lower = range.second ? first : std::to_string(shape.parenthesised ? 1 : 0);
    const std::string second = range.second ? unit.integerText(placed, *range.second) : first;
    bounds.push_back(shape.parenthesised ? fmt::format("{}, {}", lower, second)
                                         : fmt::format("{0}, {0} + {1} - 1", lower, second));
  }
  return fmt::format("{}", fmt::join(bounds, ", "));
}

std::string formatText(const Unit& unit, const Placed& placed, const Format& format) {
  constexpr std::array kNames{"WHOLE", "BLOCK", "CYCLIC", "GBLOCK"};
  std::string width = "XMP_RT_ABSENT";
  std::string sizes = "0";
  if (format.kind == Format::Kind::Gblock) {
    const clang::QualType type = placed[*format.argument]->getType();
    if ((!type->isArrayType() && !type->isPointerType()) ||
        !type->getPointeeOrArrayElementType()->isSpecificBuiltinType(clang::BuiltinType::Int) ||
        extentsOf(unit.context, type).size() > 1)
      throw UserError{format.argument->where(), "expected an array of 'int', with a size for each node"};
    sizes = format.argument->text();
    if (type->isArrayType() && !type->isIncompleteType()) width = extentText(sizes, 0);
  } else if (format.argument) {
    if (unit.integerValue(placed, *format.argument).value_or(1) < 1)
      throw UserError{format.argument->where(), "expected a width of at least 1"};
    width = unit.integerText(placed, *format.argument);
  }
  return fmt::format("{{XMP_RT_{}, {}, {}}}", kNames[static_cast<size_t>(format.kind)], width, sizes);
}

const clang::VarDecl* arrayOf(const Placed& placed, const Reference& object) {
  const clang::VarDecl* variable = variableOf(placed[object.name]);
  const Location where = object.name.where();
  if (variable != nullptr && variable->getType()->isPointerType())
    throw unsupported(where, "mapping a pointer or a parameter");
  if (variable == nullptr || !variable->getType()->isArrayType())
    throw UserError{where, fmt::format("'{}' is not an array", object.text())};
  if (object.parenthesised) throw UserError{where, "an array's subscripts go in square brackets"};
  if (variable->getTLSKind() != clang::VarDecl::TLS_None)
    throw unsupported(where, "mapping a thread-local array");
  if (placed.function != nullptr && !variable->hasLocalStorage() && !variable->isStaticLocal())
    throw unsupported(where, "mapping a file-scope array inside a function");
  if (placed[object.name]->getType()->isIncompleteType())
    throw UserError{where, fmt::format("the size of '{}' must be known here", object.text())};
  return variable;
}

}  // namespace

Mapping::Mapping(Unit& unit) : unit_(unit) {
  for (const Placed& placed : unit.directives) {
    const Directive::Kind kind = placed.directive.kind;
    for (const Reference& object : placed.directive.objects)
      unit.reporter.attempt([&] {
        if (kind == Nodes || kind == Template) code_[&placed] += declareSpace(placed, object);
        if (kind == Distribute) code_[&placed] += distribute(placed, object);
        if (kind == Align) align(placed, object);
        if (kind == Shadow) shadow(placed, object);
      });
  }
}

Space* Mapping::lookUp(const Placed& placed, const Reference& reference) const {
  const Location where = placed.directive.where;
  for (const auto& space : llvm::reverse(spaces_)) {
    const Placed& declaration = *space->declaration;
    if (space->name == reference.text() && !unit_.isBefore(where, declaration.directive.where) &&
        (declaration.block == nullptr || unit_.isWithin(where, declaration.block)))
      return space.get();
  }
  return nullptr;
}

Space& Mapping::require(const Placed& placed, const Reference& reference, bool nodes) const {
  Space* space = lookUp(placed, reference);
  if (space == nullptr || space->isNodes != nodes)
    throw UserError{reference.name.where(), fmt::format("there is no {} named '{}'",
                                                        nodes ? "node array" : "template", reference.text())};
  return *space;
}

const Space& Mapping::resolve(const Placed& placed, const Reference& reference) const {
  const Space* space = lookUp(placed, reference);
  if (space == nullptr)
    throw UserError{reference.name.where(),
                    fmt::format("there is no template or node array named '{}'", reference.text())};
  if (!reference.subscripts.empty() || placed.directive.isLoop()) requireRank(reference, space->rank);
  requireDistributed(reference, *space);
  return *space;
}

std::string Mapping::declareSpace(const Placed& placed, const Reference& object) {
  if (const Space* earlier = lookUp(placed, object);
      earlier != nullptr && earlier->declaration->block == placed.block)
    throw UserError{object.name.where(), fmt::format("'{}' is declared twice", object.text()),
                    earlier->declaration->directive.where, "it was first declared here"};
  const bool isNodes = placed.directive.kind == Nodes;
  const size_t rank = object.subscripts.size();
  const std::string variable = unit_.freshName(object.text());
  spaces_.push_back(std::make_unique<Space>(Space{&placed, object.text(), variable, rank, isNodes,
                                                  std::vector(isNodes ? rank : 0, Space::Axis{true})}));
  if (placed.function == nullptr) unit_.prologue += fmt::format("static xmp_rt_space *{};\n", variable);
  return fmt::format(
      "{}{} = xmp_rt_{}({}, {}, (const xmp_rt_index[]){{{}}}); ",
      placed.function == nullptr ? "" : "__attribute__((cleanup(xmp_rt_free_space))) xmp_rt_space *",
      variable, placed.directive.name, unit_.siteOf(placed), rank,
      (isNodes ? nodeExtents : templateBounds)(unit_, placed, object));
}

std::string Mapping::distribute(const Placed& placed, const Reference& object) {
  const Reference& onto = placed.directive.on.value();
  Space& space = require(placed, object, false);
  const Space& nodes = require(placed, onto, true);
  requireRank(object, space.rank);
  if (!onto.subscripts.empty())
    throw UserError{onto.subscripts[0].where, "'onto' takes a node array's name alone"};
  if (!space.axes.empty())
    throw UserError{object.name.where(), fmt::format("'{}' is already distributed", space.name)};
  if (space.declaration->block != placed.block)
    throw unsupported(object.name.where(), "distributing a template of an outer scope");
  std::vector<std::string> formats;
  for (const Format& format : placed.directive.formats) {
    formats.push_back(formatText(unit_, placed, format));
    const bool isCyclic = format.kind == Format::Kind::Cyclic;
    space.axes.push_back({format.kind != Format::Kind::Whole, isCyclic,
                          isCyclic && format.argument ? unit_.integerValue(placed, *format.argument) : 1});
  }
  if (const size_t count = std::ranges::count(space.axes, true, &Space::Axis::distributed);
      count != nodes.rank)
    throw UserError{onto.name.where(),
                    fmt::format("'{}' has rank {}, but {} of the template's dimensions {} distributed",
                                nodes.name, nodes.rank, count, count == 1 ? "is" : "are")};
  return fmt::format("xmp_rt_distribute({}, {}, (const xmp_rt_format[]){{{}}}, {}); ", unit_.siteOf(placed),
                     space.variable, fmt::join(formats, ", "), nodes.variable);
}

void Mapping::align(const Placed& placed, const Reference& object) {
  const Reference& with = placed.directive.on.value();
  DistributedArray array{arrayOf(placed, object), &require(placed, with, false), &placed};
  requireRank(with, array.with->rank);
  requireDistributed(with, *array.with);
  if (const DistributedArray* earlier = find(array.variable))
    throw UserError{object.name.where(), fmt::format("'{}' is already aligned", object.text()),
                    earlier->alignment->directive.where, "it was aligned here"};
  for (const auto& extent : extentsOf(unit_.context, placed[object.name]->getType()))
    array.axes.push_back({extent});
  requireRank(object, array.axes.size());

  for (const auto& [templateAxis, target] : llvm::enumerate(with.subscripts)) {
    if (!target.index || !target.first) continue;
    const auto isSource = [name = target.index->text](const Subscript& source) {
      return source.first && source.first->text() == name;
    };
    DistributedArray::Axis& axis =
        array.axes[llvm::find_if(object.subscripts, isSource) - object.subscripts.begin()];
    if (axis.templateAxis >= 0)
      throw UserError{target.where, fmt::format("'{}' is used twice", target.index->text)};
    axis.templateAxis = static_cast<int>(templateAxis);
    axis.distributed = array.with->axes[templateAxis].distributed;
    axis.isCyclic = array.with->axes[templateAxis].isCyclic;
    axis.offsetText = unit_.integerText(placed, *target.first);
    axis.offset = unit_.integerValue(placed, *target.first);
  }
  // Files that share an array share its descriptor.
  const std::string stem = "array_" + object.text();
  array.descriptor =
      array.variable->hasExternalFormalLinkage() ? "xmp__shared_" + stem : unit_.freshName(stem);
  byVariable_[array.variable] = &arrays_.emplace_back(array);
}

void Mapping::shadow(const Placed& placed, const Reference& object) {
  DistributedArray* array = byVariable_.lookup(arrayOf(placed, object));
  const Location where = object.name.where();
  if (array == nullptr)
    throw UserError{where, fmt::format("'{}' must be aligned before it is given a shadow", object.text())};
  if (array->shadow != nullptr)
    throw UserError{where, fmt::format("'{}' already has a shadow", object.text()),
                    array->shadow->directive.where, "it was given here"};
  if (array->alignment->block != placed.block)
    throw unsupported(where, "a shadow in another scope than its array's 'align'");
  requireRank(object, array->axes.size());
  array->shadow = &placed;
  for (const auto& [axis, width] : llvm::zip(array->axes, object.subscripts)) {
    const auto isZero = [&](const std::optional<Expression>& part) {
      return !part || unit_.integerValue(placed, *part) == 0;
    };
    if (axis.isCyclic && (width.isStar || !isZero(width.first) || !isZero(width.second)))
      throw unsupported(width.where, "a shadow in a cyclic dimension");
    axis.fullShadow = width.isStar;
    if (width.isStar) continue;
    if (!width.first || width.step || (width.isRange && !width.second))
      throw UserError{width.where, "expected a width such as '1', '1:0' or '*'"};
    const Expression& above = width.second ? *width.second : *width.first;
    axis.belowText = unit_.integerText(placed, *width.first);
    axis.below = unit_.integerValue(placed, *width.first);
    axis.aboveText = unit_.integerText(placed, above);
    axis.above = unit_.integerValue(placed, above);
    if (axis.below.value_or(0) < 0 || axis.above.value_or(0) < 0)
      throw UserError{width.where, "a shadow's width cannot be negative"};
  }
}

}  // namespace xmp
