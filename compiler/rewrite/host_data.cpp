#include "rewrite/host_data.h"

#include "frontend/standard_types.h"

namespace xmp {
namespace {

class Redirection {
 public:
  Redirection(const Program& program, host::Editor& editor, const clang::Expr* item, host::Long number)
      : program_(program), editor_(editor), item_(item), number_(std::move(number)) {}

  void visit(const clang::Stmt* statement) {
    if (statement == nullptr || isa<clang::UnaryExprOrTypeTraitExpr>(statement)) return;
    if (const Placed* inner = program_.placedAt(statement)) return visitDirective(*inner);
    const auto* expr = dyn_cast<clang::Expr>(statement);
    if (const std::optional<ContainerCall> call = containerCallOf(statement); call && isItem(call->object)) {
      if (call->kind != ContainerCall::Kind::Size) redirect(expr, call->kind == ContainerCall::Kind::Data);
      return visit(call->subscript);
    }
    if (llvm::isa_and_nonnull<clang::ArraySubscriptExpr, clang::DeclRefExpr, clang::MemberExpr>(expr) &&
        isItem(Subscripted(expr).base)) {
      if (expr->getType()->isRecordType() && Subscripted(expr).subscripts.empty())
        throw UserError{at(expr),
                        "inside 'host_data', only a container's 'data()' and its elements are on the device"};
      redirect(expr, Subscripted(expr).subscripts.empty());
      for (const clang::Expr* subscript : Subscripted(expr).subscripts) visit(subscript);
      return;
    }
    if (const auto* lambda = dyn_cast<clang::LambdaExpr>(statement)) return visit(lambda->getBody());
    for (const clang::Stmt* part : partsOf(statement)) visit(part);
  }

 private:
  bool isItem(const clang::Expr* expr) const { return isSameObject(program_.context, expr, item_); }

  void visitDirective(const Placed& inner) {
    if (inner.directive.kind != Directive::Kind::HostData)
      throw unsupported(inner.directive.where, "a directive inside 'host_data'");
    if (llvm::none_of(inner.directive.items,
                      [&](const Item& item) { return isItem(Subscripted(inner[item.object]).base); }))
      visit(inner.body);
  }

  void redirect(const clang::Expr* expr, bool isPointer) {
    editor_.source.requirePlain(expr->getExprLoc());
    if (done_.insert(program_.context.getSourceManager().getSpellingLoc(expr->getBeginLoc())).second)
      editor_.surround(expr,
                       host::call(host::word(isPointer ? "XMP_RT_POINTER_THERE" : "XMP_RT_OBJECT_THERE"),
                                  {number_, host::hole()}));
  }

  const Program& program_;
  host::Editor& editor_;
  const clang::Expr* item_;
  host::Long number_;
  std::set<clang::SourceLocation> done_;
};

}  // namespace

void redirectItem(const Program& program, const Placed& placed, const clang::Expr* item,
                  const host::Long& number, host::Editor& editor) {
  Redirection(program, editor, Subscripted(item).base, number).visit(placed.body);
}

}  // namespace xmp
