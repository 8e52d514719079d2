#include "lower/lowering.h"

namespace xmp {
namespace {

bool leadsElsewhere(clang::QualType type) { return type->isPointerType() || type->isReferenceType(); }

const clang::FieldDecl* fieldNamed(clang::QualType type, llvm::StringRef name) {
  for (const clang::FieldDecl* field : fieldsOf(type->getAsRecordDecl()))
    if (identifierOf(field) == name) return field;
  return nullptr;
}

std::string loaded(const std::string& address) { return "xmp_rt_load(" + address + ")"; }

}  // namespace

Place Lowering::make(const clang::NamedDecl* named, const std::string& name, clang::QualType type,
                     Location where) {
  if (type.isDestructedType() != clang::QualType::DK_none)
    throw NotAKernel{where, fmt::format("a kernel cannot destroy a '{}'", type.getAsString())};
  if (!leadsElsewhere(type) && !isInPieces(type)) return {local(name, type, where)};
  Object& object = objects_.emplace_back(Object{type, named});
  if (type->isRecordType())
    for (const clang::FieldDecl* field : fieldsOf(type->getAsRecordDecl())) {
      if (field->isBitField() || object.members.contains(field))
        throw NotAKernel{
            where, fmt::format("'{}' has a bit-field, or a base that occurs twice", type.getAsString())};
      object.members[field] = make(field, name + "_" + identifierOf(field).str(), field->getType(), where);
    }
  return {.object = &object};
}

Place Lowering::outer(const clang::NamedDecl* named, clang::QualType type, const std::string& address,
                      Location where) {
  const clang::QualType plain = plainType(context_, type);
  const auto [known, isNew] = outerParts_.try_emplace({address, plain.getCanonicalType().getTypePtr()});
  Place& part = known->second;
  if (!isNew) return part;
  if (type.isVolatileQualified() || plain->isUnionType() || (plain->isRecordType() && isInert(plain)) ||
      plain->isIncompleteType() || plain->isVariablyModifiedType())
    throw NotAKernel{where, fmt::format("a kernel cannot use the type '{}' here", type.getAsString())};
  if (leadsElsewhere(plain) || plain->isRecordType())
    return part = {.object = &objects_.emplace_back(Object{plain, named, address})};

  const clang::QualType element = context_.getBaseElementType(plain);
  ir::Variable made{identifierOf(named).str(), typeOf(element, where),
                    plain->isArrayType() ? ir::Role::Memory : ir::Role::Value};
  for (const auto& extent : extentsOf(context_, plain))
    made.dimensions.push_back({ir::index(extent.value())});
  made.isPointer = plain->isArrayType();
  made.isBool = element->isBooleanType();
  part = {kernel_.add(std::move(made))};
  result_.bindings[part.variable] = {
      .address = address,
      .bytes = std::to_string(context_.getTypeSizeInChars(plain).getQuantity()),
      .named = named};
  return part;
}

Place Lowering::outerArray(const clang::NamedDecl* named, clang::QualType element, const std::string& address,
                           const std::string& bytes, Location where) {
  element = plainType(context_, element);
  ir::Variable made{identifierOf(named).str(),
                    typeOf(context_.getBaseElementType(element), where),
                    ir::Role::Memory,
                    {{nullptr}},
                    true};
  if (bytes != "-1")
    made.dimensions[0].extent = hostValue(
        made.name + "_size",
        {nullptr, fmt::format("{} / {}", bytes, context_.getTypeSizeInChars(element).getQuantity())});
  for (const auto& extent : extentsOf(context_, element)) {
    if (!extent) throw NotAKernel{where, fmt::format("'{}' points to an array of unknown size", made.name)};
    made.dimensions.push_back({ir::index(*extent)});
  }
  made.isBool = context_.getBaseElementType(element)->isBooleanType();
  ir::Variable* variable = kernel_.add(std::move(made));
  result_.bindings[variable] = {.address = address, .bytes = bytes, .named = named};
  return Place{variable}.element(ir::index(0));
}

Place Lowering::named(const clang::Expr* name) {
  const clang::ValueDecl* declaration = declarationOf(name);
  if (const std::optional<Place> inClosure = captured(declaration, at(name))) return *inClosure;
  if (const auto* binding = dyn_cast<clang::BindingDecl>(declaration)) {
    if (calls_.empty() && !unit_.isWithin(at(binding), placed_.body)) {
      return outer(binding, name->getType(), "(long)__builtin_addressof(" + nameOf(binding) + ")", at(name));
    }
    return place(binding->getBinding());
  }
  if (!isa<clang::VarDecl>(declaration)) throw NotAKernel{at(name), "a kernel cannot hold this object"};
  if (const DistributedArray* array = mapping_.owned(declaration)) {
    if (!llvm::all_of(array->axes, std::mem_fn(&DistributedArray::Axis::isWhole)))
      throw NotAKernel{at(name),
                       fmt::format("it takes the address of a node's part of '{}'", nameOf(declaration))};
    return distributed(*mapping_.find(name), name);
  }
  return variablePlace(llvm::cast<clang::VarDecl>(declaration), at(name));
}

Place Lowering::variablePlace(const clang::VarDecl* variable, Location where) {
  if (places_.contains(variable)) return places_[variable];
  if (variables_.contains(variable) && !variable->getType()->isPointerType()) return {variables_[variable]};
  const clang::QualType type = variable->getType();
  if (type->isReferenceType() && choices_.aliases.contains(variable))
    return place(variable->getAnyInitializer());
  if (type->isPointerType())
    return places_[variable] = {.object = &objects_.emplace_back(
                                    Object{.type = type, .named = variable, .pointerVariable = variable})};
  if (!isInPieces(type) && !(type->isRecordType() && listedRoots_.contains(variable)))
    return {capture(variable, where)};
  if (variable->getTLSKind() != clang::VarDecl::TLS_None || (variable->isStaticLocal() && !calls_.empty()))
    throw NotAKernel{
        where, fmt::format("'{}' is thread-local or declared 'static' inside a function", nameOf(variable))};
  result_.roots.push_back(variable);
  return places_[variable] =
             outer(variable, type.getNonReferenceType(),
                   "(long)" + unit_.addressOf(variable, placed_.function, placed_.directive.where), where);
}

/// A null variable is `this`. Absent unless the innermost call is of a lambda that has captured it.
std::optional<Place> Lowering::captured(const clang::ValueDecl* variable, Location where) {
  const auto* method = calls_.empty() ? nullptr : dyn_cast<clang::CXXMethodDecl>(calls_.back().function);
  if (method == nullptr || !method->getParent()->isLambda()) return std::nullopt;
  const clang::CXXRecordDecl* closure = method->getParent();
  llvm::DenseMap<const clang::ValueDecl*, clang::FieldDecl*> fields;
  clang::FieldDecl* thisField = nullptr;
  closure->getCaptureFields(fields, thisField);
  const clang::FieldDecl* field = variable != nullptr ? fields.lookup(variable) : thisField;
  if (field == nullptr || mapping_.owned(variable) != nullptr) return std::nullopt;
  const Place holder = calls_.back().object.value();
  const bool isShared =
      variable != nullptr ? field->getType()->isReferenceType() : field->getType()->isPointerType();

  // What the loop's own function has lent to a lambda is what the loop itself would name, unless that name is
  // hidden by now.
  const auto hides = [&](const clang::Decl* other) {
    return other != variable && identifierOf(dyn_cast<clang::NamedDecl>(other)) == identifierOf(variable) &&
           unit_.isBefore(at(variable), at(other)) && unit_.isBefore(at(other), placed_.directive.where);
  };
  const bool isOuter = !holder.object->address.empty();
  if (isOuter && isShared && closure->getDeclContext() == placed_.function) {
    if (variable == nullptr) return outer(method, field->getType()->getPointeeType(), "(long)this", where);
    const auto* own = dyn_cast<clang::VarDecl>(variable);
    if (own != nullptr && !own->isInitCapture() && llvm::none_of(placed_.function->decls(), hides))
      return variablePlace(own, where);
  }
  if (isOuter) {
    result_.closures.insert(closure);
    if (!holder.object->members.contains(field))
      holder.object->members[field] = outer(variable != nullptr ? variable : method, field->getType(),
                                            addressOfMember(*holder.object, field, where), where);
  }
  const Place part = member(holder, field, where);
  return variable == nullptr && isShared ? load(part, where) : part;
}

Place Lowering::self(Location where) {
  if (const std::optional<Place> inClosure = captured(nullptr, where)) return *inClosure;
  if (!calls_.empty()) return calls_.back().object.value();
  const clang::DeclContext* scope = placed_.function->getParent();
  while (!scope->isRecord() || llvm::cast<clang::RecordDecl>(scope)->isLambda()) scope = scope->getParent();
  return outer(placed_.function, context_.getRecordType(llvm::cast<clang::RecordDecl>(scope)), "(long)this",
               where);
}

std::string Lowering::addressOfMember(const Object& holder, const clang::FieldDecl* field,
                                      Location where) const {
  const std::optional<long> base = offsetOfBase(context_, holder.type->getAsRecordDecl(), field->getParent());
  if (!base || field->isBitField())
    throw NotAKernel{
        where, fmt::format("'{}' is a bit-field, or belongs to a virtual or a repeated base", nameOf(field))};
  const long offset = *base + static_cast<long>(context_.getFieldOffset(field) / 8);
  return offset == 0 ? holder.address : fmt::format("{} + {}", holder.address, offset);
}

Place Lowering::member(const Place& holder, const clang::FieldDecl* field, Location where) {
  const clang::QualType parent = context_.getRecordType(field->getParent());
  if (plainType(context_, parent) != parent) return holder;
  if (holder.object == nullptr) {
    const ir::Record* record =
        (holder.fields.empty() ? holder.variable->type : holder.fields.back()->type).record;
    if (fields_.contains({record, field})) return holder.member(fields_[{record, field}]);
    if (!field->getType()->isRecordType() || !fieldsOf(field->getType()->getAsRecordDecl()).empty())
      throw NotAKernel{where, "a kernel cannot hold this object"};
    return make(field, "", field->getType(), where);
  }
  Object& object = *holder.object;
  if (!object.members.contains(field)) {
    if (object.address.empty()) throw NotAKernel{where, "a kernel cannot hold this object"};
    // A container's insides go by its own name.
    const bool isInternal = !standardName(parent).empty() && identifierOf(field).starts_with("_M_");
    if (field->getParent()->isLambda())
      result_.closures.insert(llvm::cast<clang::CXXRecordDecl>(field->getParent()));
    const Place part = object.members[field] = outer(isInternal ? object.named : field, field->getType(),
                                                     addressOfMember(object, field, where), where);
    if (isInternal && part.object != nullptr && field->getType()->isPointerType())
      sizeElements(holder, field, where);
  }
  const Place part = object.members[field];
  return field->getType()->isReferenceType() ? load(part, where) : part;
}

/// What libstdc++ keeps beside a vector's or a span's pointer gives the extent of its elements, however they
/// are subscripted.
void Lowering::sizeElements(const Place& container, const clang::FieldDecl* field, Location where) {
  const Object& holder = *container.object;
  Object& pointer = *holder.members.at(field).object;
  const llvm::StringRef name = identifierOf(field);
  const long elementBytes =
      field->getType()->getPointeeType()->isIncompleteType()
          ? 0
          : context_.getTypeSizeInChars(field->getType()->getPointeeType()).getQuantity();
  if (name == "_M_start" && fieldNamed(holder.type, "_M_end_of_storage") != nullptr)
    pointer.bytes =
        fmt::format("({} - {})", loaded(addressOfMember(holder, fieldNamed(holder.type, "_M_finish"), where)),
                    loaded(pointer.address));
  if (name == "_M_finish" && fieldNamed(holder.type, "_M_end_of_storage") != nullptr) {
    const Place first = load(member(container, fieldNamed(holder.type, "_M_start"), where), where);
    pointer.target = advance(first, first.variable->dimensions[0].extent, where);
  }
  if (const std::optional<Container> span = containerOf(holder.type); span && name == "_M_ptr")
    pointer.bytes = fmt::format(
        "({} * {})",
        span->extent ? std::to_string(*span->extent)
                     : loaded(addressOfMember(holder, fieldNamed(holder.type, "_M_extent"), where)),
        elementBytes);
}

Place Lowering::elementsOf(const Place& container, Location where) {
  const clang::QualType type = container.object->type;
  for (const char* name : {"_M_start", "_M_ptr"})
    if (const clang::FieldDecl* field = fieldNamed(type, name))
      return load(member(container, field, where), where);
  const clang::FieldDecl* inner = fieldNamed(type, "_M_impl");
  if (inner == nullptr) throw NotAKernel{where, "a kernel cannot find this container's elements"};
  return elementsOf(member(container, inner, where), where);
}

Place Lowering::asDerived(const Place& base, clang::QualType derived, Location where) {
  if (base.object == nullptr || base.object->address.empty() ||
      offsetOfBase(context_, base.object->type->getAsRecordDecl(), derived->getAsRecordDecl()))
    return base;
  const std::optional<long> offset =
      offsetOfBase(context_, derived->getAsRecordDecl(), base.object->type->getAsRecordDecl());
  if (!offset) throw NotAKernel{where, "a kernel cannot hold this cast"};
  return outer(base.object->named, derived,
               *offset == 0 ? base.object->address : fmt::format("{} - {}", base.object->address, *offset),
               where);
}

Place Lowering::load(const Place& holder, Location where) {
  Object* object = holder.object;
  if (object != nullptr && object->pointerVariable != nullptr)
    return pointerVariable(object->pointerVariable, where);
  if (object == nullptr || (object->address.empty() && !pointers_.contains(object)))
    throw noSuchPointer(where);
  if (object->address.empty()) return pointers_[object];
  if (object->target) return *object->target;
  const clang::QualType target = object->type->getPointeeType();
  const bool isSingle =
      object->type->isReferenceType() ||
      (object->bytes == "-1" &&
       (isInPieces(target) ||
        (target->isRecordType() && listedRoots_.contains(dyn_cast<clang::ValueDecl>(object->named)))));
  object->target = isSingle
                       ? outer(object->named, target, loaded(object->address), where)
                       : outerArray(object->named, target, loaded(object->address), object->bytes, where);
  return *object->target;
}

void Lowering::storePointer(const Place& holder, const Place& target, Location where) {
  const Object* object = holder.object;
  if (object == nullptr || !object->address.empty())
    throw NotAKernel{where, "a kernel cannot store a pointer in memory"};
  object->pointerVariable != nullptr
      ? assignPointer(object->pointerVariable, target, where)
      : holdPointer(object, object->named != nullptr ? identifierOf(object->named).str() : "pointer", target,
                    where);
  if (object->type->isReferenceType()) pointers_[object].viaPointer = target.viaPointer;
}

}  // namespace xmp
