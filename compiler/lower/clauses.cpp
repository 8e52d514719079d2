#include "lower/nest.h"
#include "sema/privates.h"

namespace xmp {

using ir::index;
using ir::Role;

namespace {

/// Whether a loop compares an extreme with terms of another type, and converts those as it stores them.
bool isComparedUnrounded(const Placed& placed, const clang::ValueDecl* extreme) {
  const clang::QualType own = extreme->getType().getNonReferenceType();
  const auto isOther = [&](const clang::Expr* each) {
    const clang::QualType type = each->getType();
    return type->isRealType() && !each->isEvaluatable(placed.context) &&
           (bytesOf(placed.context, type) > bytesOf(placed.context, own) ||
            type->isRealFloatingType() != own->isRealFloatingType());
  };
  bool compares = false;
  bool converts = false;
  forEach<clang::BinaryOperator>(placed.body, [&](const clang::BinaryOperator* each) {
    for (const clang::Expr* side : {each->getLHS(), each->getRHS()})
      compares |=
          each->isRelationalOp() && declarationOf(side->IgnoreParenImpCasts()) == extreme && isOther(side);
    converts |= each->getOpcode() == clang::BO_Assign && declarationOf(each->getLHS()) == extreme &&
                isOther(each->getRHS()->IgnoreParenCasts());
  });
  return compares && converts;
}

}  // namespace

const clang::ValueDecl* NestLowering::listed(const Item& item) {
  const clang::ValueDecl* declaration = declarationOf(placed_[item.object]);
  const Location where = item.object.where();
  if (declaration == nullptr)
    throw NotAKernel{where, "a clause lists an element; a section such as 'a[i:1]' can stand for it"};
  if (mapping_.find(placed_[item.object]) != nullptr)
    throw UserError{where, fmt::format("'{}' is distributed", nameOf(declaration))};
  const bool isAgain = !objects_.listed.insert(declaration).second;
  if (isAgain && !item.sections.empty()) throw NotAKernel{where, "several sections of one array are listed"};
  if (isAgain && isa<clang::VarDecl>(declaration))
    throw UserError{where, fmt::format("'{}' is in more than one clause", nameOf(declaration))};
  return declaration;
}

void NestLowering::rebind(const Item& item, const Place& replacement) {
  const clang::Expr* name = placed_[item.object];
  if (variableOf(name) != nullptr) {
    objects_.places[variableOf(name)] = replacement;
    return;
  }
  const auto* access = llvm::cast<clang::MemberExpr>(name);
  const Place holder = access->isArrow() ? body_.pointer(access->getBase()) : body_.place(access->getBase());
  if (holder.object == nullptr) throw NotAKernel{at(name), "a clause lists a member of an array's element"};
  holder.object->members[llvm::cast<clang::FieldDecl>(access->getMemberDecl())] = replacement;
}

void NestLowering::bindClauses() {
  const Directive& directive = placed_.directive;
  for (const auto& [name, count] : directive.threadCounts)
    kernel_.groupShape[name.text] =
        static_cast<long>(std::bit_floor<unsigned long>(constantOf(context_, placed_[count]).value()));
  std::vector<Item> items = directive.privates;
  for (const ReductionItem& reduction : directive.reductions) {
    items.push_back(reduction.item);
    llvm::append_range(items, reduction.locations);
  }
  for (const Item& item : items)
    forEach<clang::MemberExpr>(placed_[item.object], [&](const clang::MemberExpr* each) {
      objects_.listedRoots.insert(declarationOf(each->getBase()));
    });

  for (const ReductionItem& reduction : directive.reductions)
    if (reduction.locations.empty()) bindReduction(reduction);
  for (const Item& item : llvm::concat<const Item>(directive.privates, directive.firstPrivates))
    if (!item.sections.empty()) throw NotAKernel{item.sections[0].where, "a section is private"};
  for (const Item& item : directive.privates) {
    const clang::ValueDecl* declaration = listed(item);
    if (needsItsValue(placed_, item)) {
      keepValue(item, declaration);
      continue;
    }
    if (declaration->getType()->isPointerType() && isa<clang::VarDecl>(declaration)) {
      objects_.innerPointers.insert(llvm::cast<clang::VarDecl>(declaration));
      continue;
    }
    for (const ir::Stmt& each : builder_.blockOf([&] {
           rebind(item, objects_.make(declaration, nameOf(declaration), placed_[item.object]->getType(),
                                      item.object.where()));
         }))
      objects_.undeclared.push_back(each.variable);
  }
  for (const Item& item : directive.firstPrivates) keepValue(item, listed(item));
}

void NestLowering::keepValue(const Item& item, const clang::ValueDecl* declaration) {
  if (!isa<clang::VarDecl>(declaration) || types_.isInPieces(declaration->getType()))
    throw NotAKernel{item.object.where(),
                     "only a plain variable's copies can start with its value in a kernel"};
  firstPrivates_.push_back(placed_[item.object]);
}

void NestLowering::bindReduction(const ReductionItem& reduction) {
  const Item& item = reduction.item;
  const clang::ValueDecl* declaration = listed(item);
  const clang::Expr* name = placed_[item.object];
  const Location where = item.object.where();
  Place whole = body_.place(name);
  if (name->getType()->isPointerType()) whole = objects_.load(whole, where);
  if (whole.object != nullptr) whole = objects_.elementsOf(whole, where);
  if (!whole.fields.empty() || whole.subscripts.size() > (whole.isElement ? 1 : 0) ||
      isa<clang::ArraySubscriptExpr>(Subscripted(name).base))
    throw NotAKernel{where, "a clause lists a member of an array's element"};
  ir::Variable* variable = whole.variable;
  variable->role = Role::Reduction;
  // Workers start from the identity, where these differ in nothing.
  variable->op = reduction.op == XMP_RT_FMAX   ? XMP_RT_MAX
                 : reduction.op == XMP_RT_FMIN ? XMP_RT_MIN
                                               : reduction.op;
  if (variable->type.record != nullptr) {
    // Complex numbers add part by part.
    if (reduction.op != XMP_RT_SUM) throw NotAKernel{where, "a kernel cannot reduce complex numbers by '*'"};
    variable->type = variable->type.record->fields[0].type;
    variable->dimensions.push_back({index(2)});
    if (variable->dimensions.size() == 1) return;
  }
  if (variable->dimensions.empty()) return;

  auto& [extent, lower, shadow, held] = variable->dimensions[0];
  const auto number = [&](const Expression& expression) {
    const auto known = constantOf(context_, placed_[expression]);
    return known
               ? index(*known)
               : inputs_.hostValue(variable->name + "_section", host::integerOf(placed_.integer(expression)));
  };
  if (const auto* parameter = dyn_cast<clang::ParmVarDecl>(declaration))
    if (const auto* declared = context_.getAsConstantArrayType(parameter->getOriginalType()))
      extent = index(declared->getSExtSize());
  if (item.sections.empty()) return;
  const Subscript& section = item.sections[0];
  const ir::Expr all = extent;
  lower = section.first ? number(*section.first) : index(0);
  extent = section.second ? number(*section.second) : extent - lower;
  variable->isSection = !all || !ir::same(all, extent);
  kernel_.mayTestUses &= !variable->isSection;
}

/// Every iteration starts from the outer value, which is all that OpenMP lets one assume.
ir::Block NestLowering::withFirstPrivates(const clang::Stmt* body) {
  const Location where = at(body);
  std::vector<std::pair<const clang::VarDecl*, Place>> originals;
  return builder_.blockOf([&] {
    for (const clang::Expr* name : firstPrivates_) {
      const clang::VarDecl* variable = variableOf(name);
      if (std::ranges::count(nest_, variable, &NestLoop::index) > 0) continue;
      if (variable->getType()->isPointerType()) {
        objects_.holdPointer(variable, nameOf(variable), objects_.pointerVariable(variable, where), where);
        objects_.innerPointers.insert(variable);
      } else {
        originals.emplace_back(variable, body_.place(name));
        inputs_.variables[variable] = objects_.local(nameOf(variable), variable->getType(), where);
      }
    }
    ir::Block work = body_.loopBody(body, 0);
    const ir::Variables changed = ir::changedBy(work);
    for (const auto& [variable, original] : originals) {
      if (changed.contains(inputs_.variables[variable])) {
        objects_.copy({inputs_.variables[variable]}, original, variable->getType(), where);
      } else {
        ir::rewrite(work, ir::renaming({{inputs_.variables[variable], original.variable}}));
      }
    }
    ir::append(*builder_.out, std::move(work));
  });
}

/// A reduction with locations runs on each iteration's own copies, which the host then compares.
ir::Block NestLowering::withCandidates(const ir::Stmt& header, const std::function<ir::Block()>& lowerBody) {
  const Location where = header.where;
  return builder_.blockOf([&] {
    ir::Block votes;
    int candidateTables = 0;
    for (const ReductionItem& reduction : placed_.directive.reductions) {
      if (reduction.locations.empty()) continue;
      std::vector<Item> items = reduction.locations;
      items.insert(items.begin(), reduction.item);
      for (const auto& [number, item] : llvm::enumerate(items)) {
        const clang::ValueDecl* declaration = listed(item);
        const clang::QualType type = placed_[item.object]->getType();
        if (!type->isRealType() || nest_.front().statement != placed_.body)
          throw NotAKernel{
              where,
              "a kernel's reduction with locations needs scalars, and must be over the outermost loop"};
        if (number == 0 && isComparedUnrounded(placed_, declaration))
          throw NotAKernel{where, fmt::format("it rounds what it stores in '{}', so the order decides the "
                                              "location; give it the type of the terms",
                                              nameOf(declaration))};
        const Place own{objects_.local(nameOf(declaration), type, where)};
        objects_.store(own, refTo(body_.place(placed_[item.object]), where), where);
        rebind(item, own);
        const Place column = inputs_.outerArray(
            declaration, Path(declaration), type,
            RT(xmp_rt_candidates_column)(host::launch::candidates(candidateTables), number), {}, where);
        inputs_.result.bindings[column.variable].isRuntimes = true;
        votes.push_back(ir::assign(refTo(objects_.advance(column, ir::ref(header.variable), where), where),
                                   refTo(own, where)));
      }
      ++candidateTables;
    }
    ir::append(*builder_.out, lowerBody());
    ir::append(*builder_.out, std::move(votes));
  });
}

}  // namespace xmp
