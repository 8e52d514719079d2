#include "lower/path.h"

#include "frontend/standard_types.h"

namespace xmp {
namespace {

bool givesElements(const clang::RecordDecl* record) {
  return llvm::any_of(record->decls(), [](const clang::Decl* each) {
    const clang::FunctionDecl* method = each->getAsFunction();
    return method != nullptr && !method->getReturnType()->isVoidType() &&
           llvm::is_contained({clang::OO_Subscript, clang::OO_Call}, method->getOverloadedOperator());
  });
}

/// Whether a class is subscripted as an array, and only this member can hold its elements.
bool isWrapped(const clang::RecordDecl* holder, const clang::FieldDecl* field) {
  const clang::ASTContext& context = field->getASTContext();
  const auto isOnly = [&](auto holds) {
    return holds(field) && llvm::count_if(fieldsOf(holder), holds) == 1;
  };
  const auto points = [&](const clang::FieldDecl* each) { return holdsPointers(context, each->getType()); };
  const auto mayHold = [&](const clang::FieldDecl* each) {
    return points(each) || plainType(context, each->getType())->isArrayType();
  };
  return (givesElements(holder) || givesElements(field->getParent())) && (isOnly(points) || isOnly(mayHold));
}

}  // namespace

bool isLibraryInternal(const clang::FieldDecl* field) {
  return !standardName(field->getASTContext().getRecordType(field->getParent())).empty() &&
         identifierOf(field).starts_with("_M_");
}

Path Path::pointee() const {
  Path target = *this;
  if (isPointee_) target.text_ = "(*" + text_ + ")";
  target.isPointee_ = true;
  return target;
}

Path Path::member(clang::QualType holder, const clang::FieldDecl* field) const {
  Path part = *this;
  // Other classes of the library keep their pointers in tuples too.
  if (const auto* whole = dyn_cast_or_null<clang::ValueDecl>(declaration_);
      whole != nullptr && identifierOf(field) == "_M_head_impl" &&
      standardName(whole->getType().getNonReferenceType()) == "tuple") {
    const auto* element = llvm::cast<clang::ClassTemplateSpecializationDecl>(field->getParent());
    part.name_ = part.text_ =
        fmt::format("std::get<{}>({})", element->getTemplateArgs()[0].getAsIntegral().getExtValue(), text_);
  }
  if (isLibraryInternal(field) || identifierOf(field).empty()) return part;
  if (text_.empty()) return Path(field);
  part.text_ += (isPointee_ ? "->" : ".") + nameOf(field);
  part.isPointee_ = false;
  if (isWrapped(holder->getAsRecordDecl(), field)) return part;
  part.declaration_ = field;
  part.name_ = part.text_;
  return part;
}

host::Label Path::label(const clang::NamedDecl* otherwise) const {
  return declaration_ != nullptr ? host::labelOf(declaration_, name_) : host::labelOf(otherwise, "this");
}

}  // namespace xmp
