#include "host/values.h"
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>
#include "frontend/file_names.h"
#include "support/reductions.h"

namespace xmp::host {
namespace {

/// The parameters that a pack stands for all have its name.
std::optional<size_t> positionInPack(const clang::VarDecl* variable) {
  const auto* function =
      isa<clang::ParmVarDecl>(variable) ? dyn_cast<clang::FunctionDecl>(variable->getDeclContext()) : nullptr;
  const clang::FunctionDecl* pattern =
      function != nullptr ? function->getTemplateInstantiationPattern() : nullptr;
  const auto isTwin = [&](const clang::VarDecl* each) {
    return each->getIdentifier() == variable->getIdentifier();
  };
  if (pattern == nullptr || llvm::none_of(pattern->parameters(), [&](const clang::VarDecl* each) {
        return each->isParameterPack() && isTwin(each);
      }))
    return std::nullopt;
  return llvm::find(function->parameters(), variable) - llvm::find_if(function->parameters(), isTwin);
}

}  // namespace

Code valueOf(const Operand& operand) {
  return Code({.kind = Node::Kind::Operand, .text = operand.text, .expr = operand.expr});
}
Long integerOf(const Operand& operand) {
  return operand.constant ? Long(*operand.constant) : as<long>(valueOf(operand));
}

Code spellingOf(const clang::VarDecl* variable) {
  if (const std::optional<size_t> position = positionInPack(variable))
    return call(nested(instance("xmp_rt_nth", {Long(*position)}), "of"), {word(nameOf(variable) + "...")});
  const clang::ASTContext& context = variable->getASTContext();
  if (!context.getLangOpts().CPlusPlus || !variable->isFileVarDecl()) return word(nameOf(variable));
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = policy.FullyQualifiedName = policy.PrintCanonicalTypes = true;
  std::string name = " ::";
  llvm::raw_string_ostream stream(name);
  variable->getNameForDiagnostic(stream, policy, /*Qualified=*/true);
  return word(name);
}

Pointer addressOf(const clang::VarDecl* variable, const Point& from) {
  const bool mayOverload = variable->getASTContext().getLangOpts().CPlusPlus &&
                           variable->getType().getNonReferenceType()->isRecordType();
  const Code direct =
      mayOverload ? call(word("__builtin_addressof"), {spellingOf(variable)}) : address(spellingOf(variable));
  if (from.canName(variable)) return Pointer(direct);
  const Code accessor = own("address_of_" + nameOf(variable), at(variable));
  const Code result = type<const void*>();
  return requiring(Pointer(call(accessor, {})), function(result, accessor, {}),
                   function(result, accessor, words({word("return"), cast(result, direct)})));
}

Memory memoryOf(const clang::VarDecl* variable, const Point& from) {
  const clang::QualType type = variable->getMostRecentDecl()->getType();
  if (type->isPointerType() && from.canName(variable)) return {as<const void*>(spellingOf(variable)), -1};
  const Pointer object = addressOf(variable, from);
  if (type->isPointerType()) return {Pointer(prefix("*", as<void* const*>(object))), -1};
  if (type->isVariablyModifiedType() || (from.isShared && variable->isLocalVarDeclOrParm()))
    return {object, sizeOf(spellingOf(variable))};
  return {object, type->isIncompleteType() ? -1 : bytesOf(variable->getASTContext(), type)};
}

Code firstElement(Code array, size_t rank) {
  return rank == 0 ? array : firstElement(subscript(std::move(array), Long(0)), rank - 1);
}

Long extentOf(const Code& array, size_t axis) {
  // A row of variable length may be empty.
  const Code row = prefix("sizeof ", firstElement(array, axis + 1));
  return as<long>(binary(ir::Op::Div, prefix("sizeof ", firstElement(array, axis)),
                         binary(ir::Op::Add, row, prefix("!", row))));
}

Typed<xmp_rt_site> placeOf(const clang::ASTContext& context, Location where) {
  const clang::PresumedLoc place = context.getSourceManager().getPresumedLoc(decode(where));
  return record<xmp_rt_site>(MEMBER(file) = literal(recordedFileOf(context, place)),
                             MEMBER(line) = place.getLine());
}

Site siteOf(const Placed& placed) {
  const Location where = placed.directive.where;
  const auto name = own<xmp_rt_site>(
      fmt::format("line_{}", placed.context.getSourceManager().getPresumedLineNumber(decode(where))), where);
  return address(requiring(name, declare(name, placeOf(placed.context, where), kFileConstant)));
}

Label labelOf(const clang::NamedDecl* declaration) { return labelOf(declaration, nameOf(declaration)); }

Label labelOf(const clang::NamedDecl* declaration, const std::string& path) {
  std::string stem = "label_" + identifierOf(declaration).str();
  if (path != nameOf(declaration)) stem += fmt::format("_{:08x}", llvm::xxh3_64bits(path) >> 32);
  const auto name = own<xmp_rt_label>(stem, at(declaration));
  const auto label = record<xmp_rt_label>(
      MEMBER(name) = literal(path), MEMBER(site) = placeOf(declaration->getASTContext(), at(declaration)));
  return address(requiring(name, declare(name, label, kFileConstant)));
}

Typed<xmp_rt_type> enumerator(xmp_rt_type type) {
  constexpr std::array kNames{
#define XMP_TYPE(name, type) "XMP_RT_" #name,
#include "types.def"
      "XMP_RT_TYPES"};
  return Typed<xmp_rt_type>(word(kNames.at(type)));
}

Typed<xmp_rt_operator> enumerator(xmp_rt_operator op) {
  return Typed<xmp_rt_operator>(word(std::string("XMP_RT_") + enumeratorOf(op)));
}

Typed<xmp_rt_space*> variableOf(const Space& space) {
  if (!space.isSharedByFiles) return own<xmp_rt_space*>(space.name, space.declaration->directive.where);
  return Typed<xmp_rt_space*>(word("xmp__shared_template" +
                                   llvm::join(llvm::split(qualifierOf(space.declaration->scope), "::"), "_") +
                                   space.name));
}

Descriptor variableOf(const DistributedArray& array) {
  const clang::ValueDecl* declaration = array.declaration;
  // Files that share an array share its descriptor.
  if (array.isOwned() && declaration->hasExternalFormalLinkage())
    return Descriptor(word("xmp__shared_array_" +
                           llvm::join(llvm::split(declaration->getQualifiedNameAsString(), "::"), "__")));
  return own<xmp_rt_array*>("array_" + nameOf(declaration),
                            array.isOwned() ? at(declaration) : array.alignment->directive.where);
}

Descriptor descriptorOf(const DistributedArray& array) {
  return array.isLate() ? RT(xmp_rt_aligned)(labelOf(array.declaration), variableOf(array))
                        : variableOf(array);
}

Descriptor boundDescriptorOf(const DistributedArray& array, const Code& pointer, const Placed& user) {
  return array.isOwned() ? descriptorOf(array)
                         : RT(xmp_rt_bind)(siteOf(user), variableOf(array), as<long>(pointer));
}

Code integerType(const clang::ASTContext& context, clang::QualType type) {
  return word(
      context
          .getIntTypeForBitwidth(context.getTypeSize(type), type->isSignedIntegerOrEnumerationType() ? 1 : 0)
          .getAsString());
}

Bounds writtenBoundsOf(const Placed& placed, const NestLoop& loop) {
  if (loop.endsAfterZero) {
    const Code count = binary(ir::Op::Add, as<unsigned long>(written(loop.from)), Long(1));
    return {as<long>(cast(integerType(placed.context, loop.index->getType()), count)) - 1, 0, -1};
  }
  const Long bound = as<long>(written(loop.bound));
  const Long size = loop.step != nullptr ? as<long>(written(loop.step)) : 1;
  return {as<long>(written(loop.from)),
          loop.inclusive    ? bound
          : loop.descending ? bound + 1
                            : bound - 1,
          loop.constantStep && (loop.step == nullptr || !placed.isShared) ? Long(*loop.constantStep)
          : loop.subtractsStep                                            ? Long(prefix("-", size))
                                                                          : size};
}

Bounds boundsOf(const Placed& placed, const NestLoop& loop) {
  const Bounds all = writtenBoundsOf(placed, loop);
  const auto window = windowOf(placed, loop.axis);
  return loop.widths == nullptr ? all : Bounds{window[MEMBER(from)], window[MEMBER(to)], all.step};
}

}  // namespace xmp::host
