#include "lower/objects.h"

namespace xmp {
namespace {

bool leadsElsewhere(clang::QualType type) { return type->isPointerType() || type->isReferenceType(); }

const clang::FieldDecl* fieldNamed(clang::QualType type, llvm::StringRef name) {
  for (const clang::FieldDecl* field : fieldsOf(type->getAsRecordDecl()))
    if (identifierOf(field) == name) return field;
  return nullptr;
}

}  // namespace

Place Objects::make(const clang::NamedDecl* named, const std::string& name, clang::QualType type,
                    Location where) {
  if (type.isDestructedType() != clang::QualType::DK_none)
    throw NotAKernel{where, fmt::format("a kernel cannot destroy a '{}'", type.getAsString())};
  if (!leadsElsewhere(type) && !types_.isInPieces(type)) return {local(name, type, where)};
  Object& object = all_.emplace_back(Object{type, named});
  if (type->isRecordType())
    for (const clang::FieldDecl* field : fieldsOf(type->getAsRecordDecl())) {
      if (field->isBitField() || object.members.contains(field))
        throw NotAKernel{
            where, fmt::format("'{}' has a bit-field, or a base that occurs twice", type.getAsString())};
      object.members[field] = make(field, name + "_" + identifierOf(field).str(), field->getType(), where);
    }
  return {.object = &object};
}

Place Objects::outer(const clang::NamedDecl* named, const Path& path, clang::QualType type,
                     const host::Long& address, Location where) {
  const clang::QualType plain = plainType(context_, type);
  const auto [known, isNew] = outerParts_.try_emplace({address, plain.getCanonicalType().getTypePtr()});
  Place& part = known->second;
  if (!isNew) return part;
  if (type.isVolatileQualified() || plain->isUnionType() || (plain->isRecordType() && isInert(plain)) ||
      plain->isIncompleteType() || plain->isVariablyModifiedType())
    throw NotAKernel{where, fmt::format("a kernel cannot use the type '{}' here", type.getAsString())};
  if (leadsElsewhere(plain) || plain->isRecordType())
    return part = {.object = &all_.emplace_back(Object{plain, named, address, path})};

  const clang::QualType element = context_.getBaseElementType(plain);
  ir::Variable made{identifierOf(named).str(), types_.typeOf(element, where),
                    plain->isArrayType() ? ir::Role::Memory : ir::Role::Value};
  for (const auto& extent : extentsOf(context_, plain))
    made.dimensions.push_back({ir::index(extent.value())});
  made.isPointer = plain->isArrayType();
  // Old codes end a struct with an array of one element, and allocate room for more.
  const bool isOpen = made.isPointer && ir::constantOf(made.dimensions[0].extent) == 1;
  if (isOpen) made.dimensions[0].extent = nullptr;
  made.isReferred = !made.isPointer && path.isReferred();
  made.isBool = element->isBooleanType();
  part = {kernel_.add(std::move(made))};
  inputs_.result.bindings[part.variable] = {.address = address,
                                            .bytes = isOpen ? host::Long() : bytesOf(context_, plain),
                                            .named = named,
                                            .label = path.label(named)};
  return part;
}

Place Objects::variablePlace(const clang::VarDecl* variable, Location where) {
  if (places.contains(variable)) return places[variable];
  if (inputs_.variables.contains(variable) && !variable->getType()->isPointerType())
    return {inputs_.variables[variable]};
  const clang::QualType type = variable->getType();
  if (type->isReferenceType() && choices_.aliases.contains(variable)) return aliased(variable);
  if (type->isPointerType())
    return places[variable] = {.object = &all_.emplace_back(
                                   Object{.type = type, .named = variable, .pointerVariable = variable})};
  if (!types_.isInPieces(type) && !(type->isRecordType() && listedRoots.contains(variable)))
    return {inputs_.capture(variable, where)};
  if (variable->getTLSKind() != clang::VarDecl::TLS_None ||
      (variable->isStaticLocal() && !builder_.calls.empty()))
    throw NotAKernel{
        where, fmt::format("'{}' is thread-local or declared 'static' inside a function", nameOf(variable))};
  inputs_.result.roots.push_back(variable);
  return places[variable] = outer(variable, Path(variable), type.getNonReferenceType(),
                                  host::as<long>(host::addressOf(variable, placed_.point())), where);
}

/// A null variable is `this`. Absent unless the innermost call is of a lambda that has captured it.
std::optional<Place> Objects::captured(const clang::ValueDecl* variable, Location where) {
  const auto* method =
      builder_.calls.empty() ? nullptr : dyn_cast<clang::CXXMethodDecl>(builder_.calls.back().function);
  if (method == nullptr || !method->getParent()->isLambda()) return std::nullopt;
  const clang::CXXRecordDecl* closure = method->getParent();
  llvm::DenseMap<const clang::ValueDecl*, clang::FieldDecl*> fields;
  clang::FieldDecl* thisField = nullptr;
  closure->getCaptureFields(fields, thisField);
  const clang::FieldDecl* field = variable != nullptr ? fields.lookup(variable) : thisField;
  if (field == nullptr || mapping_.owned(variable) != nullptr) return std::nullopt;
  const Place holder = builder_.calls.back().object.value();
  const bool isShared =
      variable != nullptr ? field->getType()->isReferenceType() : field->getType()->isPointerType();

  // What the loop's own function has lent to a lambda is what the loop itself would name, unless that name is
  // hidden by now.
  const auto hides = [&](const clang::Decl* other) {
    return other != variable && identifierOf(dyn_cast<clang::NamedDecl>(other)) == identifierOf(variable) &&
           isBefore(placed_.context, at(variable), at(other)) &&
           isBefore(placed_.context, at(other), placed_.directive.where);
  };
  const bool isOuter = static_cast<bool>(holder.object->address);
  if (isOuter && isShared && closure->getDeclContext() == placed_.function) {
    if (variable == nullptr)
      return outer(method, {}, field->getType()->getPointeeType(), host::as<long>(host::word("this")), where);
    const auto* own = dyn_cast<clang::VarDecl>(variable);
    if (own != nullptr && !own->isInitCapture() && llvm::none_of(placed_.function->decls(), hides))
      return variablePlace(own, where);
  }
  if (isOuter) {
    inputs_.result.closures.insert(closure);
    if (!holder.object->members.contains(field))
      holder.object->members[field] =
          outer(variable != nullptr ? variable : method, variable != nullptr ? Path(variable) : Path(),
                field->getType(), addressOfMember(*holder.object, field, where), where);
  }
  const Place part = member(holder, field, where);
  return variable == nullptr && isShared ? load(part, where) : part;
}

Place Objects::self(Location where) {
  if (const std::optional<Place> inClosure = captured(nullptr, where)) return *inClosure;
  if (!builder_.calls.empty()) return builder_.calls.back().object.value();
  const clang::DeclContext* scope = placed_.function->getParent();
  while (!scope->isRecord() || llvm::cast<clang::RecordDecl>(scope)->isLambda()) scope = scope->getParent();
  return outer(placed_.function, {}, context_.getRecordType(llvm::cast<clang::RecordDecl>(scope)),
               host::as<long>(host::word("this")), where);
}

host::Long Objects::addressOfMember(const Object& holder, const clang::FieldDecl* field,
                                    Location where) const {
  const std::optional<long> base = offsetOfBase(context_, holder.type->getAsRecordDecl(), field->getParent());
  if (!base || field->isBitField())
    throw NotAKernel{
        where, fmt::format("'{}' is a bit-field, or belongs to a virtual or a repeated base", nameOf(field))};
  const long offset = *base + static_cast<long>(context_.getFieldOffset(field) / 8);
  return holder.address + offset;
}

Place Objects::member(const Place& holder, const clang::FieldDecl* field, Location where) {
  const clang::QualType parent = context_.getRecordType(field->getParent());
  if (plainType(context_, parent) != parent) return holder;
  if (holder.object == nullptr) {
    const ir::Record* record =
        (holder.fields.empty() ? holder.variable->type : holder.fields.back()->type).record;
    if (types_.fields.contains({record, field})) return holder.member(types_.fields[{record, field}]);
    if (!field->getType()->isRecordType() || !fieldsOf(field->getType()->getAsRecordDecl()).empty())
      throw NotAKernel{where, "a kernel cannot hold this object"};
    return make(field, "", field->getType(), where);
  }
  Object& object = *holder.object;
  if (!object.members.contains(field)) {
    if (!object.address) throw NotAKernel{where, "a kernel cannot hold this object"};
    // A container's insides go by its own name.
    const bool isInternal = isLibraryInternal(field);
    if (field->getParent()->isLambda())
      inputs_.result.closures.insert(llvm::cast<clang::CXXRecordDecl>(field->getParent()));
    const Place part = object.members[field] =
        outer(isInternal ? object.named : field, object.path.member(object.type, field), field->getType(),
              addressOfMember(object, field, where), where);
    if (isInternal && part.object != nullptr && field->getType()->isPointerType())
      sizeElements(holder, field, where);
  }
  const Place part = object.members[field];
  return field->getType()->isReferenceType() ? load(part, where) : part;
}

/// What libstdc++ keeps beside a vector's pointer gives the extent of its elements, however they are
/// subscripted. A span's size bounds nothing, since a pointer into it may go on to the rest of its array.
void Objects::sizeElements(const Place& container, const clang::FieldDecl* field, Location where) {
  const Object& holder = *container.object;
  Object& pointer = *holder.members.at(field).object;
  const llvm::StringRef name = identifierOf(field);
  const auto wordAt = [&](const char* other) {
    return RT(xmp_rt_load)(addressOfMember(holder, fieldNamed(holder.type, other), where));
  };
  if (fieldNamed(holder.type, "_M_end_of_storage") == nullptr) return;
  const host::Long used = wordAt("_M_finish") - wordAt("_M_start");
  if (name == "_M_start") pointer.room = {wordAt("_M_end_of_storage") - wordAt("_M_start"), used};
  if (name != "_M_finish") return;
  const Place first = load(member(container, fieldNamed(holder.type, "_M_start"), where), where);
  const long bytes = bytesOf(context_, field->getType()->getPointeeType());
  pointer.target = advance(first, inputs_.hostValue(first.variable->name + "_size", used / bytes), where);
}

Place Objects::elementsOf(const Place& container, Location where) {
  const clang::QualType type = container.object->type;
  for (const char* name : {"_M_start", "_M_ptr"})
    if (const clang::FieldDecl* field = fieldNamed(type, name))
      return load(member(container, field, where), where);
  const clang::FieldDecl* inner = fieldNamed(type, "_M_impl");
  if (inner == nullptr) throw NotAKernel{where, "a kernel cannot find this container's elements"};
  return elementsOf(member(container, inner, where), where);
}

Place Objects::asDerived(const Place& base, clang::QualType derived, Location where) {
  if (base.object == nullptr || !base.object->address ||
      offsetOfBase(context_, base.object->type->getAsRecordDecl(), derived->getAsRecordDecl()))
    return base;
  const std::optional<long> offset =
      offsetOfBase(context_, derived->getAsRecordDecl(), base.object->type->getAsRecordDecl());
  if (!offset) throw NotAKernel{where, "a kernel cannot hold this cast"};
  return outer(base.object->named, base.object->path, derived, base.object->address - *offset, where);
}

ir::Variable* Objects::local(const std::string& name, clang::QualType type, Location where) {
  type = plainType(context_, type);
  ir::Variable made{name, types_.typeOf(context_.getBaseElementType(type), where)};
  for (const auto& extent : extentsOf(context_, type)) {
    if (extent.value_or(0) == 0)
      throw NotAKernel{where,
                       fmt::format("the size of the private array '{}' is not a positive constant", name)};
    made.dimensions.push_back({ir::index(extent.value_or(0))});
  }
  builder_.add(ir::declare(kernel_.add(std::move(made))));
  return builder_.out->back().variable;
}

}  // namespace xmp
