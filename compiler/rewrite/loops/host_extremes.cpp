#include "rewrite/loops/host_extremes.h"

#include "analysis/nan_effects.h"
#include "extremes.h"
#include "host/values.h"

namespace xmp {
namespace {

using namespace host;

/// Only a NaN can make an update lose what nothing exceeds, so it is first tried on that.
Code triedFirst(const Code& variable, bool isMaximum, const Code& note) {
  const Code utmost = word(isMaximum ? "__builtin_inff()" : "-__builtin_inff()");
  const Int turn = own<int>("turn");
  const Code kept = own("kept");
  return block({words({call(word("__typeof__"), {variable}), assign(kept, variable)}), declare(turn),
                forLoop(comma({assign(turn, Int(0)), assign(variable, utmost)}),
                        test(ir::Op::Lt, turn, Int(2)), prefix("++", turn),
                        block({hole(), ifThen(test(ir::Op::Eq, turn, Int(0)),
                                              block({ifThen(test(ir::Op::Ne, variable, utmost), note),
                                                     assign(variable, kept)}))}))});
}

/// Watches one reduction.
class ExtremeWatch {
 public:
  ExtremeWatch(const Program& program, const Loop& loop, size_t number, Editor& editor)
      : program_(program), loop_(loop), number_(number), editor_(editor) {
    findUpdates(loop.nest.front().statement);
  }

  /// Null if no NaN can be forgotten.
  Code run(int axis) {
    const auto any = [&](auto holds) { return llvm::any_of(llvm::make_second_range(updates_), holds); };
    if (!any(std::mem_fn(&NanEffect::mayReplace)) ||
        !any([](const NanEffect& each) { return each.comparisons > 0; }) ||
        (loop_.placed.isShared && !isAlikeInInstances()))
      return {};
    if (any(std::mem_fn(&NanEffect::mayKeep))) doubts_ |= XMP_RT_MAY_KEEP_NAN;
    // The variable need not take a temporary's NaN then.
    const bool areTemporariesLoose = any(std::mem_fn(&NanEffect::comparesTwo));
    for (const auto& [statement, effect] : updates_) watch(statement, effect, areTemporariesLoose);
    editor_.printer.addToPrologue(line("#include <xmpdev/extremes.h>"));
    return RT(xmp_rt_loop_may_forget)(number_, axis, loop_.nest.front().descending ? -1 : 1, doubts_);
  }

 private:
  /// An update takes in the tests of the variable that it stands under.
  void findUpdates(const clang::Stmt* code) {
    if (!extreme_.isUsedBy(code)) return;
    if (const Placed* inner = program_.placedAt(code)) return findUpdates(inner->body);
    const auto* choice = dyn_cast<clang::IfStmt>(code);
    const auto isInHeader = [&](const clang::Stmt* part) {
      if (choice != nullptr) return part != choice->getThen() && part != choice->getElse();
      if (const auto* loop = dyn_cast<clang::DoStmt>(code)) return part != loop->getBody();
      return (isLoop(code) || isa<clang::SwitchStmt>(code)) && part != partsOf(code).back();
    };
    if (isa<clang::Expr, clang::DeclStmt>(code) ||
        llvm::any_of(code->children(),
                     [&](const clang::Stmt* part) { return isInHeader(part) && extreme_.isUsedBy(part); })) {
      if (NanEffect effect = nanEffectOf(context_, extreme_, code); !effect.written.empty())
        updates_.emplace_back(code, std::move(effect));
      return;
    }
    for (const clang::Stmt* part : code->children()) findUpdates(part);
  }

  /// Instantiations share their edits, and what they call may differ.
  bool isAlikeInInstances() const {
    return llvm::none_of(llvm::make_first_range(updates_), [&](const clang::Stmt* update) {
      return contains(update, [&](const clang::Stmt* each) {
        return isa<clang::CallExpr>(each) &&
               (calleeOf(each) == nullptr || !isInSystemHeader(context_, calleeOf(each)->getLocation()));
      });
    });
  }

  /// The one element of the array that an update names, if the same text still names it afterwards.
  const clang::Expr* elementIn(const clang::Stmt* update) const {
    std::vector<const clang::Expr*> elements;
    size_t names = 0;
    forEach<clang::Expr>(update, [&](const clang::Expr* each) {
      names += extreme_.namedBy(each) == extreme_.variable ? 1 : 0;
      const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(each);
      const clang::Expr* base = call != nullptr && call->getOperator() == clang::OO_Subscript
                                    ? call->getArg(0)->IgnoreParenImpCasts()
                                : isa<clang::ArraySubscriptExpr>(each) ? Subscripted(each).base
                                                                       : nullptr;
      if (base != nullptr && each->getType()->isArithmeticType() &&
          extreme_.namedBy(base) == extreme_.variable)
        elements.push_back(each);
    });
    const auto varies = [&](const clang::Stmt* each) {
      const clang::VarDecl* variable = isa<clang::DeclRefExpr>(each) ? variableOf(each) : nullptr;
      const auto assignsIt = [&](const clang::Stmt* other) {
        return variableOf(assignedBy(other)) == variable;
      };
      return assignedBy(each) != nullptr ||
             (isa<clang::CallExpr>(each) && !isa<clang::CXXOperatorCallExpr>(each)) ||
             (variable != nullptr &&
              (isWithin(context_, at(variable), update) || contains(update, assignsIt)));
    };
    const auto plain = llvm::find_if(elements, isPlainText);
    const bool isOne =
        plain != elements.end() && elements.size() == names && !contains(*plain, varies) &&
        llvm::all_of(elements, [&](const clang::Expr* each) { return isSameObject(context_, each, *plain); });
    return isOne ? *plain : nullptr;
  }

  void watch(const clang::Stmt* update, const NanEffect& effect, bool areTemporariesLoose) {
    const Site site = siteOf(loop_.placed);
    const bool isScalar = reduced_.storage.isScalar();
    const clang::Expr* element = isScalar ? nullptr : elementIn(update);
    const Code target = isScalar             ? valueOf(reduced_.storage.object)
                        : element != nullptr ? original(element)
                                             : Code();
    const Code note =
        isScalar ? RT(xmp_rt_loop_forgot)(site, number_)
                 : RT(xmp_rt_loop_forgot_in)(site, number_, target ? Pointer(address(target)) : nullptr);
    const bool mayHide = effect.mayReplace && effect.comparisons > 0 && effect.choices > 1;
    if (mayHide && target && effect.isRepeatable && !loop_.placed.isShared &&
        effect.written == std::set{extreme_.variable})
      return editor_.wrap(update,
                          triedFirst(target, reduced_.op == XMP_RT_MAX || reduced_.op == XMP_RT_FMAX, note));
    Codes tests;
    for (const clang::ValueDecl* each : effect.written) {
      const bool isOwn = each == extreme_.variable;
      const bool isInScope = isa<clang::DeclStmt>(update) || !isWithin(context_, at(each), update);
      if (!isOwn && (!isScalar || !isInScope || areTemporariesLoose)) {
        if (effect.mayReplace && effect.comparisons > 0) doubts_ |= XMP_RT_MAY_HIDE_NAN;
        continue;
      }
      const Code value = isOwn ? target : word(nameOf(each));
      tests.push_back(value ? ifThen(call(word("__builtin_isnan"), {as<double>(value)}), note) : note);
    }
    if (mayHide) doubts_ |= XMP_RT_MAY_HIDE_NAN;
    llvm::sort(tests);
    if (tests.empty()) return;
    isa<clang::DeclStmt>(update) ? editor_.after(update, sequence(tests))
                                 : editor_.wrap(update, block({hole(), sequence(tests)}));
  }

  const Program& program_;
  const Loop& loop_;
  size_t number_;
  Editor& editor_;
  const clang::ASTContext& context_ = program_.context;
  const Reduced& reduced_ = loop_.reductions[number_];
  const Extreme extreme_{context_, reduced_.storage.object.expr, loop_.placed.body};
  std::vector<std::pair<const clang::Stmt*, NanEffect>> updates_;
  int doubts_ = 0;
};

}  // namespace

Codes watchExtremes(const Program& program, const Loop& loop, Editor& editor) {
  const Placed& placed = loop.placed;
  const NestLoop& outer = loop.nest.front();
  if (!placed.directive.on || placed.isConcurrent ||
      contains(placed.body, [&](const clang::Stmt* each) { return program.followsOpenMp(each); }))
    return {};
  const bool isInBlocks =
      !outer.isCyclic && !placed.directive.reshaping &&
      llvm::all_of(llvm::drop_begin(loop.nest), [](const NestLoop& each) { return each.axis < 0; });
  Codes notices;
  for (const auto& [number, each] :
       llvm::enumerate(llvm::ArrayRef(loop.reductions).take_front(loop.plainReductions()))) {
    if (each.op < XMP_RT_MAX || each.isLocal ||
        (!placed.isShared && !each.storage.element->isRealFloatingType()))
      continue;
    if (const Code notice = ExtremeWatch(program, loop, number, editor)
                                .run(isInBlocks && each.nestedAxes == 0 ? outer.axis : -1))
      notices.push_back(notice);
  }
  return notices;
}

}  // namespace xmp
