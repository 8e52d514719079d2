#include "lower/inputs.h"

namespace xmp {

using ir::index;
using ir::Role;

Place Inputs::outerArray(const clang::NamedDecl* named, const Path& path, clang::QualType element,
                         const host::Long& address, const Room& room, Location where) {
  element = plainType(context_, element);
  ir::Variable made{identifierOf(named).str(),
                    types_.typeOf(context_.getBaseElementType(element), where),
                    ir::Role::Memory,
                    {{nullptr}},
                    true};
  // A vector that is only reserved serves as a plain block.
  if (room.all)
    made.dimensions[0].extent =
        hostValue(made.name + "_extent",
                  host::select(host::test(ir::Op::Gt, room.used, host::Long(0)), room.used, room.all) /
                      bytesOf(context_, element));
  for (const auto& extent : extentsOf(context_, element)) {
    if (!extent) throw NotAKernel{where, fmt::format("'{}' points to an array of unknown size", made.name)};
    made.dimensions.push_back({ir::index(*extent)});
  }
  made.isBool = context_.getBaseElementType(element)->isBooleanType();
  ir::Variable* variable = kernel_.add(std::move(made));
  result.bindings[variable] = {
      .address = address, .bytes = room.all, .named = named, .label = path.label(named)};
  return Place{variable}.element(ir::index(0));
}

ir::Expr Inputs::hostValue(const std::string& name, host::Long value) {
  ir::Variable* variable = kernel_.add({name, ir::kIndex, Role::Value});
  result.bindings[variable] = {.value = std::move(value)};
  return ir::ref(variable);
}

ir::Expr Inputs::addressOf(const ir::Variable* array, Location where) {
  ir::Expr& known = addresses_[array];
  if (known) return known;
  const Binding& binding = result.bindings.at(array);
  const bool isNamed = binding.variable != nullptr && binding.variable->getType()->isPointerType();
  if (binding.array || (!isNamed && !binding.address))
    throw NotAKernel{where, "a kernel cannot tell whether this pointer is null"};
  host::Long address = binding.address;
  if (isNamed)
    address = placed_.isShared
                  ? RT(xmp_rt_load)(host::as<long>(host::addressOf(binding.variable, placed_.point())))
                  : host::as<long>(host::memoryOf(binding.variable, placed_.point()).address);
  return known = hostValue(array->name + "_address", address);
}

std::vector<ir::Dimension> Inputs::outerDimensions(const clang::VarDecl* variable, Location where) {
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
                  : hostValue(name + "_extent", host::extentOf(host::word(name), dimensions.size()))});
    }
  }
  return dimensions;
}

ir::Variable* Inputs::capture(const clang::VarDecl* variable, Location where) {
  constexpr long kMostValueBytes = 256;
  if (variables.contains(variable)) return variables[variable];
  if (variable->getTLSKind() != clang::VarDecl::TLS_None ||
      (variable->isLocalExternDecl() && !builder_.calls.empty()))
    throw NotAKernel{
        where, fmt::format("'{}' is thread-local or declared 'extern' inside a function", nameOf(variable))};
  if (variable->isStaticDataMember() && variable->getAccess() != clang::AS_public &&
      !placed_.point().canName(variable))
    throw NotAKernel{where,
                     fmt::format("'{}' is a private static member of another class", nameOf(variable))};
  const clang::QualType type = variable->getType();
  const clang::QualType element =
      context_.getBaseElementType(plainType(context_, type->isPointerType() ? type->getPointeeType() : type));
  ir::Variable made{nameOf(variable), types_.typeOf(element, where), Role::Value,
                    outerDimensions(variable, where)};
  if (!made.dimensions.empty() || made.type.bytes() > kMostValueBytes) made.role = Role::Memory;
  made.isPointer = !made.dimensions.empty() && !made.dimensions[0].extent;
  made.isReferred = made.role == Role::Value && type->isReferenceType();
  made.isBool = element->isBooleanType();
  ir::Variable* captured = variables[variable] = kernel_.add(std::move(made));
  result.bindings[captured] = {variable};
  return captured;
}

}  // namespace xmp
