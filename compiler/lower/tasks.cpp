#include "lower/tasks.h"

namespace xmp {
namespace {

using ir::Op;

bool belongsToIteration(const Place& place) {
  if (place.variable == nullptr) return place.object != nullptr && !place.object->address;
  return place.variable->role == ir::Role::Local || place.variable->role == ir::Role::Index;
}

bool leadAlike(const std::optional<Place>& one, const std::optional<Place>& other) {
  const auto key = [](const Place& place) {
    return std::tuple(place.variable, place.object, place.function, place.fields, place.subscripts.size(),
                      place.isElement);
  };
  return one && other ? key(*one) == key(*other) : !one && !other;
}

}  // namespace

/// Its variables and its pointers, in an order that depends only on its type.
void Tasks::forEachPart(const Place& whole, const std::function<void(const Place&)>& visit) {
  if (whole.object == nullptr || !whole.object->type->isRecordType()) return visit(whole);
  for (const clang::FieldDecl* field : fieldsOf(whole.object->type->getAsRecordDecl()))
    forEachPart(whole.object->members.at(field), visit);
}

std::vector<ir::Variable*> Tasks::variablesOf(const std::vector<Place>& arguments) {
  std::vector<ir::Variable*> variables;
  for (const Place& argument : arguments)
    forEachPart(argument, [&](const Place& part) {
      if (part.variable != nullptr) variables.push_back(part.variable);
      if (objects_.pointers.contains(part.object))
        for (const ir::Expr& subscript : objects_.pointers[part.object].subscripts)
          variables.push_back(subscript->variable);
    });
  return variables;
}

void Tasks::copyWhole(const Place& to, const Place& from, ir::Type type, std::span<const long> extents) {
  if (!extents.empty()) {
    ir::Variable* element = kernel_.add({"element", ir::kIndex, ir::Role::Index});
    ir::Block body = builder_.blockOf([&] {
      copyWhole(to.element(ir::ref(element)), from.element(ir::ref(element)), type, extents.subspan(1));
    });
    builder_.add(ir::forLoop(element, ir::index(0), ir::index(extents[0]), ir::index(1), std::move(body)));
  } else if (type.record != nullptr) {
    for (const ir::Field& field : type.record->fields)
      copyWhole(to.member(&field), from.member(&field), field.type, field.extents);
  } else {
    objects_.store(to, refTo(from, builder_.current), builder_.current);
  }
}

void Tasks::spawn(const clang::FunctionDecl* callee, const clang::CallExpr* call, bool isImplied) {
  builder_.current = at(call);
  if (callee == nullptr || !callee->hasBody(callee)) throw noSuchFunction(call);
  const Arguments given(call);
  body_.requireInlinable(callee, call);
  const auto refuseLocal = [&](Location where) {
    if (isImplied)
      throw NotAKernel{where,
                       fmt::format("'{}' is recursive, and cannot be spawned with the address of a local",
                                   nameOf(callee))};
    throw UserError{where,
                    "a spawned call runs later, so it cannot be given the address of a local; pass it by "
                    "value or by 'const' reference, or call a 'const' member function"};
  };

  const auto* method = dyn_cast<clang::CXXMethodDecl>(callee);
  const size_t first = method != nullptr && method->isInstance() ? 1 : 0;
  std::vector<Place> arguments(first + given.values.size());
  Task wanted{callee, call, std::vector<clang::QualType>(arguments.size())};
  const auto add = [&](size_t slot, const clang::NamedDecl* named, clang::QualType type, Location where) {
    wanted.types[slot] = type;
    return arguments[slot] = objects_.make(named, identifierOf(named).str(), type, where);
  };
  const auto addReference = [&](size_t slot, const clang::NamedDecl* named, clang::QualType type,
                                const Place& target, Location where) {
    if (!belongsToIteration(target) || !type.isConstQualified())
      return objects_.storePointer(add(slot, named, context_.getLValueReferenceType(type), where), target,
                                   where);
    objects_.copy(add(slot, named, type, where), target, type, where);
  };
  const auto evaluate = [&](size_t slot) {
    if (slot < first)
      return addReference(slot, callee, method->getFunctionObjectParameterType(), body_.objectOf(call),
                          at(call));
    const clang::ParmVarDecl* parameter = callee->getParamDecl(slot - first);
    const clang::Expr* argument = given.values[slot - first];
    const clang::QualType type = parameter->getType();
    if (!type->isReferenceType())
      return body_.initialise(add(slot, parameter, type, at(argument)), type, argument);
    const clang::QualType target = type->getPointeeType();
    // Nothing else can use a temporary.
    addReference(slot, parameter, type->isRValueReferenceType() ? target.withConst() : target,
                 body_.place(argument), at(argument));
  };
  std::vector<std::function<void()>> steps;
  for (size_t slot = 0; slot < arguments.size(); ++slot) steps.emplace_back([&, slot] { evaluate(slot); });
  body_.inCallOrder(call, std::move(steps));
  for (size_t slot = 0; slot < arguments.size(); ++slot)
    forEachPart(arguments[slot], [&](const Place& part) {
      if (part.object == nullptr) return;
      const auto target = objects_.pointers.find(part.object);
      wanted.targets.push_back(target != objects_.pointers.end() ? std::optional(target->second)
                                                                 : std::nullopt);
      if (wanted.targets.back() && belongsToIteration(*wanted.targets.back()))
        refuseLocal(at(slot < first ? call : given.values[slot - first]));
    });

  const std::vector<ir::Variable*> variables = variablesOf(arguments);
  const long kind = kindOf(std::move(wanted), variables);
  const ir::Record* record = kernel_.tasks[kind - 1];
  const Place child{kernel_.add({fmt::format("child.as{}", kind), {.record = record}, ir::Role::Task})};
  objects_.store(child.member(&record->fields.front()), ir::constant(ir::kInt, kind), at(call));
  for (const auto& [variable, field] : llvm::zip(variables, llvm::drop_begin(record->fields)))
    copyWhole(child.member(&field), {variable}, field.type, field.extents);
  builder_.add(ir::effect(ir::intrinsic(Op::Spawn, ir::kInt)));
}

long Tasks::kindOf(Task wanted, const std::vector<ir::Variable*>& variables) {
  const auto known = llvm::find_if(kinds_, [&](const Task& task) {
    return task.function == wanted.function && task.types == wanted.types &&
           std::ranges::equal(task.targets, wanted.targets, leadAlike);
  });
  if (known != kinds_.end()) return known - kinds_.begin() + 1;
  ir::Record record{fmt::format("call_{}_{}", identifierOf(wanted.function).str(), kernel_.records.size()),
                    {{"kind", ir::kInt, {}}}};
  for (const ir::Variable* variable : variables) {
    ir::Field field{variable->name, variable->type, {}, std::ssize(record.fields)};
    for (const ir::Dimension& dimension : variable->dimensions)
      field.extents.push_back(ir::constantOf(dimension.extent).value());
    record.fields.push_back(std::move(field));
  }
  kernel_.tasks.push_back(&kernel_.records.emplace_back(std::move(record)));
  kinds_.push_back(std::move(wanted));
  return std::ssize(kinds_);
}

ir::Block Tasks::taskBody(long kind) {
  const Task task = kinds_[kind - 1];
  const Location where = builder_.current = at(task.call);
  const size_t first = task.types.size() - task.function->getNumParams();
  const size_t earlier = objects_.undeclared.size();
  objects_.frozen.clear();
  ir::Block body = builder_.blockOf([&] {
    std::vector<Place> arguments;
    auto target = task.targets.begin();
    for (const auto& [number, type] : llvm::enumerate(task.types)) {
      const clang::NamedDecl* named = task.function;
      if (number >= first) named = task.function->getParamDecl(number - first);
      forEachPart(arguments.emplace_back(objects_.make(named, identifierOf(named).str(), type, where)),
                  [&](const Place& part) {
                    if (part.object == nullptr) return;
                    std::optional<Place> held = *target++;
                    if (!held) return;
                    std::ranges::fill(held->subscripts, ir::index(0));
                    objects_.storePointer(part, *held, where);
                  });
    }
    // The subscripts that those pointers start with are the task's.
    std::erase_if(*builder_.out, [](const ir::Stmt& each) { return each.kind == ir::Stmt::Kind::Assign; });
    const ir::Record* record = kernel_.tasks[kind - 1];
    const Place own{kernel_.add({fmt::format("task.as{}", kind), {.record = record}, ir::Role::Task})};
    for (const auto& [variable, field] : llvm::zip(variablesOf(arguments), llvm::drop_begin(record->fields)))
      copyWhole({variable}, own.member(&field), field.type, field.extents);

    for (const auto& [argument, type] : llvm::zip(arguments, task.types))
      if (type->isReferenceType()) argument = objects_.load(argument, where);
    for (const auto& [parameter, argument] :
         llvm::zip(task.function->parameters(), llvm::drop_begin(arguments, first)))
      objects_.places[parameter] = argument;
    body_.enter(task.function, task.call, first > 0 ? std::optional(arguments[0]) : std::nullopt);
  });
  for (; objects_.undeclared.size() > earlier; objects_.undeclared.pop_back())
    body.insert(body.begin(), ir::declare(objects_.undeclared.back()));
  return body;
}

/// The tasks come first, so that no analysis takes them to see what the iteration has set.
void Tasks::addTasks() {
  if (!body_.steals && kinds_.empty()) return;
  kernel_.taskKind = kernel_.add({"task.kind", ir::kInt, ir::Role::Task});
  ir::Block tasks;
  for (long kind = 1; kind <= std::ssize(kinds_); ++kind)
    tasks.push_back(ir::ifThen(ir::binary(Op::Eq, ir::ref(kernel_.taskKind), ir::constant(ir::kInt, kind)),
                               taskBody(kind)));
  ir::Block& iteration = kernel_.body.front().body;
  iteration.insert(iteration.begin(), tasks.begin(), tasks.end());
  if (!tasks.empty() && llvm::any_of(placed_.directive.reductions,
                                     [](const ReductionItem& each) { return !each.locations.empty(); }))
    throw NotAKernel{placed_.directive.where, "a reduction with locations cannot follow spawned calls"};
}

}  // namespace xmp
