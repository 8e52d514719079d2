#include "rewrite/loops/offer.h"

#include "rewrite/loops/counters.h"

namespace xmp {
namespace {

using namespace host;

/// Only the address of what is large is taken, so that the user's scalars can stay in registers.
Typed<xmp_rt_variable> offeredValueOf(const Placed& placed, const Item& item) {
  const Code name = word(item.object.text());
  const clang::VarDecl* variable = variableOf(placed[item.object]);
  const clang::QualType type = placed[item.object]->getType();
  const auto made = [](const Code& where, const Int& bytes) {
    return record<xmp_rt_variable>(MEMBER(address) = Pointer(where), MEMBER(bytes) = bytes);
  };
  if (variable == nullptr ||
      (!placed.isShared && (type->isPointerType() || type->isIntegralOrEnumerationType())))
    return made(as<const void*>(as<long>(name)), 0);
  if (!placed.isShared && type->isRealFloatingType())
    return made(pointerToTemporary(as<double>(name)), sizeof(double));
  const bool isOwn =
      !variable->getType()->isReferenceType() && variable->getParentFunctionOrMethod() == placed.function;
  return made(
      placed.context.getLangOpts().CPlusPlus ? call(word("__builtin_addressof"), {name}) : address(name),
      isOwn ? as<int>(call(word("sizeof"), {typeOf(name)})) : 0);
}

}  // namespace

void Offer::guardHostForm(Editor& editor) const {
  editor.wrap(loop_.nest.front().statement,
              ifThen(RT(xmp_rt_offer_decline)(address(variable_)), block({hole()})));
}

void Offer::open(bool isAffine, bool isTiled, const Codes& declarations, Editor& editor) const {
  const Directive& directive = placed_.directive;
  editor.printer.addToPrologue(line("#include <xmpdev/offer.h>"));
  const Int isSettled = own<int>("is_settled", directive.where);
  editor.printer.addToPrologue(declare(isSettled, {}, {Traits::Linkage::Static}));
  Codes traits{Int(0)};
  if (directive.hostForm >= Directive::HostForm::Team) traits.push_back(RT(XMP_RT_OF_TEAM));
  if (directive.hostForm == Directive::HostForm::Team) traits.push_back(RT(XMP_RT_HAS_BARRIER));
  if (isAffine) traits.push_back(isTiled ? RT(XMP_RT_IS_TILED) : RT(XMP_RT_IS_AFFINE));
  if (directive.condition)
    traits.push_back(as<int>(
        host::select(valueOf(placed_.operand(*directive.condition)), 0, as<long>(RT(XMP_RT_IS_SERIAL)))));
  std::vector<Typed<xmp_rt_variable>> values;
  for (const Item& item : directive.alike) values.push_back(offeredValueOf(placed_, item));
  const auto offered =
      record<xmp_rt_offered>(MEMBER(site) = siteOf(placed_), MEMBER(is_settled) = address(isSettled),
                             MEMBER(traits) = all(traits, ir::Op::BitOr),
                             MEMBER(iterations) = countOf(placed_.context, loop_.nest.front()).trips,
                             MEMBER(count) = values.size(), MEMBER(values) = list(values));
  editor.wrap(loop_.nest.front().statement,
              block({declare(variable_, RT(xmp_rt_offer_begin)(pointerToTemporary(offered)),
                             {.cleanup = RT(xmp_rt_offer_end)}),
                     sequence(declarations), hole()}));
}

}  // namespace xmp
