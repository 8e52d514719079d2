#include "rewrite/local_view.h"
#include "rewrite/own_pages.h"

namespace xmp {

using namespace host;

Code coarrayCodeOf(const Construct& construct, const construct::Coarrays& coarrays, Editor& editor) {
  const Placed& placed = construct.placed;
  std::vector<Long> extents;
  for (const Operand& extent : coarrays.extents) extents.push_back(integerOf(extent));
  Codes code;
  for (const clang::VarDecl* variable : coarrays.variables) {
    const clang::QualType type = variable->getMostRecentDecl()->getType();
    const Long start = as<long>(address(spellingOf(variable)));
    if (construct.on) {
      code.push_back(RT(xmp_rt_coarray_on)(siteOf(placed), start, variableOf(*construct.on->space)));
    } else if (!type->isIncompleteType() &&
               !variable->isLocalExternDecl()) {  // Otherwise its own file declares it.
      const Code made = RT(xmp_rt_coarray)(
          siteOf(placed), host::labelOf(variable), start, bytesOf(placed.context, type),
          giveOwnPages(editor, variable) ? RT(XMP_RT_HAS_OWN_PAGES) : 0, extents.size(), list(extents));
      placed.function != nullptr ? editor.atStart(made) : code.push_back(made);
    }
  }
  return sequence(code);
}

Code codeOf(const Placed& placed, const construct::Lock& lock) {
  const Site site = siteOf(placed);
  Codes arguments{site[MEMBER(file)], site[MEMBER(line)], as<long>(address(spellingOf(lock.coarray))),
                  Int(lock.image.size())};
  for (const Operand& cosubscript : lock.image) arguments.push_back(as<long>(integerOf(cosubscript)));
  const Typed<xmp_rt_image> image(call(host::word("xmp_rt_image_of"), arguments));
  const Long word = as<long>(address(valueOf(lock.lock)));
  const auto setting = [](const std::optional<Operand>& variable, const Int& value) -> Code {
    return variable ? assign(valueOf(*variable), value) : as<void>(value);
  };
  if (placed.directive.kind == Directive::Kind::Unlock)
    return setting(lock.status, RT(xmp_rt_unlock)(site, image, word, lock.status.has_value()));
  const Int acquired = own<int>("acquired");
  return block({declare(acquired, 0),
                setting(lock.status, RT(xmp_rt_lock)(site, image, word, lock.status.has_value(),
                                                     lock.acquired ? address(acquired) : nullptr)),
                setting(lock.acquired, acquired)});
}

void checkCosubscripts(const clang::CallExpr* call) {
  constexpr int kOtherArguments = 4;
  if (identifierOf(calleeOf(call)) != "xmp_rt_image_of") return;
  for (const clang::Expr* argument : llvm::drop_begin(call->arguments(), kOtherArguments)) {
    const auto* converted = dyn_cast<clang::CStyleCastExpr>(argument->IgnoreImplicit());
    const clang::Expr* cosubscript = converted != nullptr ? converted->getSubExprAsWritten() : argument;
    // A class may convert to one.
    if (const clang::QualType type = cosubscript->getType();
        !type->isIntegralOrEnumerationType() && !type->isRecordType())
      throw UserError{at(cosubscript), fmt::format("a cosubscript must be an integer, but this is a '{}'",
                                                   type.getAsString())};
  }
}

}  // namespace xmp
