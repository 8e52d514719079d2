#include "lower/body/body.h"

namespace xmp {

using ir::index;
using ir::Op;

Place BodyLowering::temporary(const clang::Expr* expr) {
  const Place made = objects_.make(nullptr, "temporary", expr->getType(), at(expr));
  initialise(made, expr->getType(), expr);
  return made;
}

void BodyLowering::initialise(const Place& to, clang::QualType type, const clang::Expr* init) {
  init = unwrapped(init);
  const Location where = at(init);
  if (const auto* given = dyn_cast<clang::CXXDefaultInitExpr>(init))
    return initialise(to, type, given->getExpr());
  if (const auto* list = dyn_cast<clang::InitListExpr>(init); list != nullptr && !type->isAnyComplexType())
    return initialiseFromList(to, type, list);
  if (type->isReferenceType()) return objects_.storePointer(to, place(init), where);
  if (isa<clang::ImplicitValueInitExpr, clang::CXXScalarValueInitExpr>(init) ||
      (type->isPointerType() &&
       init->isNullPointerConstant(placed_.context, clang::Expr::NPC_NeverValueDependent) !=
           clang::Expr::NPCK_NotNull))
    return objects_.clear(to, type, where);
  if (type->isAnyComplexType()) return objects_.storeComplex(to, complexValue(init), where);
  if (type->isPointerType())
    return to.object != nullptr ? objects_.storePointer(to, pointer(init), where)
                                : objects_.store(to, refTo(place(init->IgnoreImpCasts()), where), where);
  if (type->isScalarType()) return objects_.store(to, value(init), where);
  // The operator behind `1.i` takes a long double, which devices lack.
  if (clang::Expr::EvalResult known;
      isa<clang::UserDefinedLiteral>(init) && standardName(type) == "complex" &&
      init->EvaluateAsRValue(known, context_) && known.Val.getStructField(0).isComplexFloat()) {
    const clang::APValue& number = known.Val.getStructField(0);
    const ir::Type part = refTo(partOf(to, 0), where)->type;
    return objects_.storeComplex(to,
                                 {ir::real(part, realOf(number.getComplexFloatReal())),
                                  ir::real(part, realOf(number.getComplexFloatImag()))},
                                 where);
  }
  if (const auto* made = dyn_cast<clang::CXXConstructExpr>(init)) return construct(to, type, made);
  if (const auto* elements = dyn_cast<clang::ArrayInitLoopExpr>(init))
    return objects_.copy(to, place(elements->getCommonExpr()->getSourceExpr()), type, where);
  if (const auto* cast = dyn_cast<clang::CastExpr>(init);
      cast != nullptr && cast->isPRValue() && program_.isCxx)
    return initialise(to, type, cast->getSubExpr());
  if (const auto* order = dyn_cast<clang::BinaryOperator>(init);
      order != nullptr && order->getOpcode() == clang::BO_Cmp)
    return storeOrdering(to, order);
  if (const auto* lambda = dyn_cast<clang::LambdaExpr>(init)) {
    for (const auto& [field, capture, captured] :
         llvm::zip(lambda->getLambdaClass()->fields(), lambda->captures(), lambda->capture_inits())) {
      if (captured == nullptr)
        throw NotAKernel{where, "a kernel's lambda cannot capture a variable-length array"};
      if (!capture.capturesVariable() || mapping_.owned(capture.getCapturedVar()) == nullptr)
        initialise(to.object->members[field], field->getType(), captured);
    }
    return;
  }
  if (const auto* list = dyn_cast<clang::CXXStdInitializerListExpr>(init);
      list != nullptr && to.object != nullptr) {
    const std::vector<const clang::FieldDecl*> fields = fieldsOf(type->getAsRecordDecl());
    objects_.storePointer(objects_.member(to, fields[0], where), place(list->getSubExpr()).element(index(0)),
                          where);
    return objects_.store(objects_.member(to, fields[1], where),
                          index(extentsOf(context_, list->getSubExpr()->getType())[0].value()), where);
  }
  const auto* binary = dyn_cast<clang::BinaryOperator>(init);
  if (init->isPRValue() && (binary == nullptr || !(binary->isCommaOp() || binary->isAssignmentOp())) &&
      !isa<clang::CallExpr, clang::CastExpr, clang::ConditionalOperator, clang::MemberExpr,
           clang::CompoundLiteralExpr>(init))
    throw NotAKernel{where, "a kernel cannot hold this expression"};
  objects_.copy(to, place(init), type, where);
}

void BodyLowering::storeOrdering(const Place& to, const clang::BinaryOperator* order) {
  const clang::ComparisonCategoryInfo& category = context_.CompCategories.getInfoForType(order->getType());
  const auto number = [](const clang::ComparisonCategoryInfo::ValueInfo* result) {
    return index(result->getIntValue().getExtValue());
  };
  const ir::Expr left = builder_.keep(value(order->getLHS()));
  const ir::Expr right = builder_.keep(value(order->getRHS()));
  ir::Expr result = number(category.getEqualOrEquiv());
  if (category.isPartial())
    result = ir::select(ir::binary(Op::Eq, left, right), result, number(category.getUnordered()));
  result = ir::select(ir::binary(Op::Gt, left, right), number(category.getGreater()), result);
  objects_.store(objects_.member(to, fieldsOf(category.Record).front(), at(order)),
                 ir::select(ir::binary(Op::Lt, left, right), number(category.getLess()), result), at(order));
}

void BodyLowering::initialiseFromList(const Place& to, clang::QualType type,
                                      const clang::InitListExpr* list) {
  const Location where = at(list);
  if (list->getNumInits() == 0 && !type->isArrayType()) return objects_.clear(to, type, where);
  if (list->isTransparent() || type->isScalarType() || type->isReferenceType())
    return initialise(to, type, list->getInit(0));
  if (const auto* array = context_.getAsConstantArrayType(type)) {
    for (const auto& [position, each] : llvm::enumerate(list->inits()))
      initialise(to.element(index(static_cast<long>(position))), array->getElementType(), each);
    if (list->getNumInits() == array->getZExtSize()) return;
    ir::Variable* element = kernel_.add({"element", ir::kIndex, ir::Role::Index});
    ir::Block rest = builder_.blockOf([&] {
      const Place each = to.element(ir::ref(element));
      list->hasArrayFiller() ? initialise(each, array->getElementType(), list->getArrayFiller())
                             : objects_.clear(each, array->getElementType(), where);
    });
    return builder_.add(ir::forLoop(element, index(list->getNumInits()), index(array->getSExtSize()),
                                    index(1), std::move(rest)));
  }
  if (!type->isStructureOrClassType()) throw NotAKernel{where, "a kernel cannot hold this initialiser"};
  const auto* record = dyn_cast<clang::CXXRecordDecl>(type->getAsRecordDecl());
  const auto* init = list->getInits();
  for (unsigned base = 0; record != nullptr && base < record->getNumBases(); ++base, ++init)
    initialise(to, (*init)->getType(), *init);
  for (const clang::FieldDecl* field : type->getAsRecordDecl()->fields()) {
    // A member's default may use the others.
    const bool isDefault = isa<clang::CXXDefaultInitExpr>(*init);
    if (isDefault) builder_.calls.push_back({placed_.function, 0, to});
    initialise(
        field->getType()->isReferenceType() ? to.object->members[field] : objects_.member(to, field, where),
        field->getType(), *init++);
    if (isDefault) builder_.calls.pop_back();
  }
}

void BodyLowering::construct(const Place& to, clang::QualType type, const clang::CXXConstructExpr* made) {
  const Location where = at(made);
  const clang::CXXConstructorDecl* constructor = made->getConstructor();
  if (made->requiresZeroInitialization()) objects_.clear(to, type, where);
  if (constructor->isTrivial() && made->getNumArgs() == 0) return;
  if (constructor->isTrivial() || made->isElidable())
    return objects_.copy(to, place(made->getArg(0)), type, where);
  const auto* array = context_.getAsConstantArrayType(type);
  if (array == nullptr) return void(inlineFunction(constructor, made, to));
  ir::Variable* element = kernel_.add({"element", ir::kIndex, ir::Role::Index});
  ir::Block each =
      builder_.blockOf([&] { construct(to.element(ir::ref(element)), array->getElementType(), made); });
  builder_.add(ir::forLoop(element, index(0), index(array->getSExtSize()), index(1), std::move(each)));
}

}  // namespace xmp
