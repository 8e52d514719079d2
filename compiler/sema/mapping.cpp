#include "sema/mapping.h"

#include <llvm/ADT/StringExtras.h>

#include "frontend/standard_types.h"

namespace xmp {
namespace {

using enum Directive::Kind;

std::vector<CheckedSubscript> shapeOf(const Placed& placed, const Reference& object) {
  std::vector<CheckedSubscript> shape;
  for (const Subscript& each : object.subscripts) {
    if (placed.directive.kind == Nodes && each.isRange)
      throw UserError{each.where, "expected a number of nodes or '*'"};
    if (placed.directive.kind != Nodes && (!each.first || each.step || (each.isRange && !each.second)))
      throw UserError{each.where, object.parenthesised ? "expected a size or 'lower:upper'"
                                                       : "expected a size or 'start:length'"};
    shape.push_back(checked(placed, each));
  }
  return shape;
}

Layout layoutOf(const Placed& placed, const Format& format) {
  if (!format.argument) return {format.kind};
  if (format.kind != Format::Kind::Gblock) {
    if (placed.integerValue(*format.argument).value_or(1) < 1)
      throw UserError{format.argument->where(), "expected a width of at least 1"};
    return {format.kind, placed.integer(format.argument)};
  }
  const clang::QualType type = placed[*format.argument]->getType();
  const std::optional<Container> container = containerOf(type);
  const bool isList =
      (type->isArrayType() || type->isPointerType()) && extentsOf(placed.context, type).size() <= 1;
  const clang::Type* element =
      container ? container->element.getTypePtr() : type->getPointeeOrArrayElementType();
  if ((!container && !isList) || !element->isSpecificBuiltinType(clang::BuiltinType::Int))
    throw UserError{format.argument->where(), "expected an array of 'int', with a size for each node"};
  return {format.kind, placed.operand(*format.argument)};
}

std::vector<Layout> layoutsOf(const Placed& placed) {
  std::vector<Layout> layouts;
  for (const Format& format : placed.directive.formats) layouts.push_back(layoutOf(placed, format));
  return layouts;
}

bool lacksSizes(const Format& format) { return format.kind == Format::Kind::Gblock && !format.argument; }

bool isSharedByFiles(const Program& program, const Space& space) {
  const auto defers = [&](const Placed& each) {
    return each.directive.kind == Distribute && llvm::any_of(each.directive.formats, lacksSizes) &&
           llvm::any_of(each.directive.objects,
                        [&](const Reference& object) { return object.text() == space.name; });
  };
  const clang::SourceManager& sources = program.context.getSourceManager();
  return space.declaration->function == nullptr &&
         sources.getFileID(decode(space.declaration->directive.where)) != sources.getMainFileID() &&
         (space.isDeferred || llvm::any_of(program.directives, defers));
}

/// The declarations of one class in the functions and namespaces around a place, from the inside out.
template <class Declaration>
std::vector<const Declaration*> declaredAround(const clang::DeclContext* scope) {
  std::vector<const Declaration*> found;
  for (; scope != nullptr; scope = scope->getParent()) {
    const auto collect = [&](const auto& declarations) {
      for (const clang::Decl* each : declarations)
        if (const auto* wanted = dyn_cast<Declaration>(each)) found.push_back(wanted);
    };
    if (const auto* function = dyn_cast<clang::FunctionDecl>(scope))
      forEach<clang::DeclStmt>(function->getBody(),
                               [&](const clang::DeclStmt* each) { collect(each->decls()); });
    llvm::SmallVector<clang::DeclContext*> parts;
    if (scope->isFileContext()) const_cast<clang::DeclContext*>(scope)->collectAllContexts(parts);
    for (const clang::DeclContext* part : parts) collect(part->decls());
  }
  return found;
}

std::string withoutAlias(const std::string& qualifier, const clang::DeclContext* scope) {
  if (qualifier.empty()) return "";
  const auto [first, rest] = llvm::StringRef(qualifier).split("::");
  for (const auto* alias : declaredAround<clang::NamespaceAliasDecl>(scope))
    if (identifierOf(alias) == first) return qualifierOf(alias->getNamespace()) + rest.str();
  return qualifier;
}

}  // namespace

std::string qualifierOf(const clang::DeclContext* scope) {
  const auto* space = dyn_cast<clang::NamespaceDecl>(scope->getRedeclContext());
  return space == nullptr
             ? "::"
             : qualifierOf(space->getParent()) + (space->isAnonymousNamespace() ? "" : nameOf(space) + "::");
}

CheckedSubscript checked(const Placed& placed, const Subscript& subscript) {
  return {subscript.where,
          subscript.isStar,
          subscript.isRange,
          subscript.index.has_value(),
          placed.integer(subscript.first),
          placed.integer(subscript.second),
          placed.integer(subscript.step)};
}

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

Mapping::Mapping(const Program& program, Reporter& reporter) : program_(program) {
  for (const Placed& placed : program.directives) {
    const Directive& directive = placed.directive;
    const Directive::Kind kind = directive.kind;
    for (const Reference& object : directive.objects)
      reporter.attempt([&] {
        if (kind == Nodes || kind == Template)
          declarations_[&placed].push_back(
              declareSpace(placed, object, directive.sources[&object - directive.objects.data()]));
        if (kind == Distribute) declarations_[&placed].push_back(distribute(placed, object));
        if (kind == TemplateFix) declarations_[&placed].push_back(fixTemplate(placed, object));
        if (kind == Align) align(placed, object);
        if (kind == Shadow) shadow(placed, object);
      });
  }
  hoistArrays(reporter);
  for (const Placed& placed : program.directives)
    if (placed.directive.isLoop() && placed.directive.on && !reporter.failed()) findHeldSubscripts(placed);
}

std::optional<NodeReference> Mapping::nodesOf(const Placed& placed,
                                              const std::optional<Reference>& reference) const {
  if (!reference) return std::nullopt;
  if (reference->isExecutingSet()) return NodeReference();
  NodeReference nodes{&resolve(placed, *reference), reference->parenthesised};
  for (const Subscript& each : reference->subscripts) nodes.subscripts.push_back(checked(placed, each));
  nodes.subscripts.resize(nodes.space->rank, {.isRange = true});
  return nodes;
}

const Space* Mapping::lookUp(const std::string& name, const clang::DeclContext* scope, Location where) const {
  const size_t colons = name.rfind("::");
  const size_t start = colons == std::string::npos ? 0 : colons + 2;
  const std::string qualifier = withoutAlias(name.substr(0, start), scope);
  const auto [first, end] = byName_.equal_range(name.substr(start));
  // A using-directive may have brought in one from a namespace that does not enclose this place.
  std::vector<const Space*> outsiders;
  const Space* nearest = nullptr;
  for (auto each = std::make_reverse_iterator(end); each != std::make_reverse_iterator(first); ++each) {
    const Space* space = each->second;
    const Placed& declaration = *space->declaration;
    const bool encloses = declaration.scope->getRedeclContext()->Encloses(scope);
    if (isBefore(program_.context, where, declaration.directive.where)) continue;
    if (declaration.block != nullptr) {
      if (qualifier.empty() && encloses && isWithin(program_.context, where, declaration.block)) return space;
    } else if (!qualifier.empty()) {
      const std::string own = qualifierOf(declaration.scope);
      if (qualifier.starts_with("::") ? own == qualifier : own.ends_with("::" + qualifier)) return space;
    } else if (encloses) {
      if (nearest == nullptr || !declaration.scope->getRedeclContext()->Encloses(nearest->declaration->scope))
        nearest = space;
    } else {
      outsiders.push_back(space);
    }
  }
  if (nearest != nullptr || outsiders.empty()) return nearest;
  if (outsiders.size() > 1)
    std::erase_if(
        outsiders, [&, usings = declaredAround<clang::UsingDirectiveDecl>(scope)](const Space* space) {
          return llvm::none_of(usings, [&](const clang::UsingDirectiveDecl* each) {
            return isBefore(program_.context, at(each), where) &&
                   each->getNominatedNamespace()->Equals(space->declaration->scope->getRedeclContext());
          });
        });
  if (outsiders.size() != 1)
    throw UserError{where, fmt::format("several namespaces have a '{}'; qualify its name", name)};
  return outsiders.front();
}

Space& Mapping::require(const Placed& placed, const Reference& reference, bool nodes) const {
  const Space* space = lookUp(reference.text(), placed.scope, placed.directive.where);
  if (space == nullptr || space->isNodes != nodes)
    throw UserError{reference.name.where(), fmt::format("there is no {} named '{}'",
                                                        nodes ? "node array" : "template", reference.text())};
  return const_cast<Space&>(*space);
}

const Space& Mapping::resolve(const Placed& placed, const Reference& reference) const {
  const Space* space = lookUp(reference.text(), placed.scope, placed.directive.where);
  if (space == nullptr)
    throw UserError{reference.name.where(),
                    fmt::format("there is no template or node array named '{}'", reference.text())};
  if (!reference.subscripts.empty() || placed.directive.isLoop()) requireRank(reference, space->rank);
  requireDistributed(reference, *space);
  return *space;
}

SpaceDeclaration Mapping::declareSpace(const Placed& placed, const Reference& object,
                                       const std::optional<Reference>& source) {
  const std::string name = object.text();
  if (!object.name.isName()) throw UserError{object.name.where(), "expected a plain name"};
  for (const auto& [key, earlier] : llvm::make_range(byName_.equal_range(name)))
    if (earlier->declaration->block == placed.block &&
        earlier->declaration->scope->getRedeclContext()->Equals(placed.scope->getRedeclContext()))
      throw UserError{object.name.where(), fmt::format("'{}' is declared twice", name),
                      earlier->declaration->directive.where, "it was first declared here"};
  const bool isNodes = placed.directive.kind == Nodes;
  const size_t rank = object.subscripts.size();
  Space made{&placed, name, rank, isNodes, std::vector(isNodes ? rank : 0, Space::Axis{true})};
  made.isDeferred = !isNodes && llvm::all_of(object.subscripts, std::mem_fn(&Subscript::isWhole));
  made.isSharedByFiles = isSharedByFiles(program_, made);
  SpaceDeclaration declared{.parenthesised = object.parenthesised};
  if (!made.isDeferred) declared.shape = shapeOf(placed, object);
  if (source && !source->isExecutingSet()) made.nodes = &require(placed, *source, true);
  declared.source = nodesOf(placed, source);
  declared.space = byName_.emplace(name, &spaces_.emplace_back(made))->second;
  return declared;
}

SpaceDeclaration Mapping::distribute(const Placed& placed, const Reference& object) {
  const Reference& onto = placed.directive.on.value();
  Space& space = require(placed, object, false);
  const Space& nodes = require(placed, onto, true);
  requireRank(object, space.rank);
  if (!onto.subscripts.empty())
    throw UserError{onto.subscripts[0].where, "'onto' takes a node array's name alone"};
  if (!space.axes.empty())
    throw UserError{object.name.where(), fmt::format("'{}' is already distributed", space.name)};
  if (space.declaration->function != placed.function)
    throw unsupported(object.name.where(), "distributing a template that is not this function's own");
  space.distribution = &placed;
  space.nodes = &nodes;
  for (const Format& format : placed.directive.formats) {
    const bool isCyclic = format.kind == Format::Kind::Cyclic;
    space.axes.push_back({format.kind != Format::Kind::Whole, isCyclic,
                          isCyclic && format.argument ? placed.integerValue(*format.argument) : 1});
    space.isDeferred |= lacksSizes(format);
  }
  SpaceDeclaration declared{.space = &space, .layouts = layoutsOf(placed)};
  if (const size_t count = std::ranges::count(space.axes, true, &Space::Axis::distributed);
      count != nodes.rank)
    throw UserError{onto.name.where(),
                    fmt::format("'{}' has rank {}, but {} of the template's dimensions {} distributed",
                                nodes.name, nodes.rank, count, count == 1 ? "is" : "are")};
  return declared;
}

SpaceDeclaration Mapping::fixTemplate(const Placed& placed, const Reference& object) {
  const Space& space = require(placed, object, false);
  const std::vector<Format>& formats = placed.directive.formats;
  requireDistributed(object, space);
  const Directive& distribution = space.distribution->directive;
  if (!space.isDeferred)
    throw UserError{
        object.name.where(),
        fmt::format("'{}' has nothing to fix: its shape has no ':', and its distribution no 'gblock(*)'",
                    space.name)};
  if (!object.subscripts.empty()) requireRank(object, space.rank);
  const auto agrees = [&](const Format& given, const Format& declared) {
    const auto widthOf = [&](const Placed& owner, const Format& format) {
      return format.argument ? owner.integerValue(*format.argument) : 1;
    };
    if (given.kind != declared.kind || given.kind != Format::Kind::Cyclic) return given.kind == declared.kind;
    const auto known = widthOf(*space.distribution, declared);
    return !known || known == widthOf(placed, given).value_or(*known);
  };
  if (!formats.empty() && !std::ranges::equal(formats, distribution.formats, agrees))
    throw UserError{placed.directive.where, "these formats must be those that the template is distributed by",
                    distribution.where, "it is distributed here"};
  return {&space, object.parenthesised, shapeOf(placed, object), layoutsOf(placed)};
}

}  // namespace xmp
