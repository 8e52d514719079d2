#include "host/effects.h"

#include <clang/AST/Attr.h>

#include "host/library_calls.h"
#include "host/nest.h"
#include "host/overwriting.h"

namespace xmp {
namespace {

using Kind = Region::Kind;

class Scan {
 public:
  Scan(const FileFacts& file, const Code& code, const clang::FunctionDecl* function, Location where)
      : file_(file),
        context_(file.unit.context),
        changes_(file.unit, file.escapes, file.announcing, code),
        locator_(file.unit, file.mapping, changes_, code, function, where) {
    if (code.size() == 1) certain_ = certainWritesOf(context_, locator_, code.front());
  }

  Effects take() {
    const bool mayStop = calls_ > 0 || !effects_.unknowns.empty() || !effects_.announcingCalls.empty();
    for (Effects::Use& use : effects_.uses) use.isOverwrite &= !mayStop && !isInexact_;
    // What the code also reads must come home first.
    std::vector<Effects::Use> overwrites;
    for (Effects::Use& use : std::exchange(effects_.uses, {}))
      (use.isOverwrite ? overwrites : effects_.uses).push_back(std::move(use));
    llvm::append_range(effects_.uses, overwrites);
    return std::move(effects_);
  }

  void visit(const clang::Stmt* statement) {
    if (statement == nullptr) return;
    if (const auto* size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(statement);
        size != nullptr && !size->isArgumentType())
      return;
    if (const auto* loop = dyn_cast<clang::ForStmt>(statement)) return visitLoop(loop);
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement)) {
      for (const clang::Decl* each : declarations->decls())
        if (const auto* variable = dyn_cast<clang::VarDecl>(each)) declare(variable);
    }
    for (const clang::Stmt* child : statement->children()) visit(child);

    if (const clang::Expr* target = assignedBy(statement)) access(target, true);
    if (const auto* cast = dyn_cast<clang::CastExpr>(statement);
        cast != nullptr && cast->getCastKind() == clang::CK_LValueToRValue) {
      access(cast->getSubExpr(), false);
      noteLead(cast->getSubExpr());
    }
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(statement);
        unary != nullptr && unary->isIncrementDecrementOp())
      noteLead(unary->getSubExpr());
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(statement);
        variableOf(name) != nullptr && isAggregate(variableOf(name)))
      effects_.leads.insert(variableOf(name));
    if (const auto* call = dyn_cast<clang::CallExpr>(statement); call != nullptr && !isMarker(call))
      visitCall(call);
    if (isa<clang::AsmStmt, clang::AtomicExpr>(statement))
      effects_.unknowns.push_back({at(statement), "this code may touch any data", true});
  }

 private:
  void declare(const clang::VarDecl* variable) {
    locator_.declare(variable);
    if (!variable->hasAttr<clang::CleanupAttr>()) return;
    effects_.callsUnseen = effects_.loadsPointer = true;
    effects_.unknowns.push_back({at(variable), "this variable's cleanup may touch any data", true});
  }

  /// An unsigned index may reach a `!=` bound by wrapping.
  std::optional<NestLoop> countedLoop(const clang::ForStmt* loop) const {
    const std::optional<NestLoop> counted = countedLoopOf(context_, loop);
    if (!counted || !counted->constantStep || context_.getIntWidth(counted->index->getType()) < 32)
      return std::nullopt;
    const auto* test = llvm::cast<clang::BinaryOperator>(loop->getCond()->IgnoreParenImpCasts());
    return test->isEqualityOp() && counted->bound->getType()->isUnsignedIntegerType() ? std::nullopt
                                                                                      : counted;
  }

  void visitLoop(const clang::ForStmt* loop) {
    for (const clang::Stmt* part : {loop->getInit(), static_cast<const clang::Stmt*>(loop->getCond())})
      visit(part);
    const std::optional<NestLoop> counted = countedLoop(loop);
    const auto isEntry = [](const clang::Stmt* each) { return isa<clang::LabelStmt>(each); };
    if (counted && !contains(loop->getBody(), isEntry) &&
        Changes(file_.unit, file_.escapes, file_.announcing, {loop->getBody(), loop->getCond()})
            .spares(counted->index)) {
      const HostRange from = locator_.magnitude(counted->from);
      const HostRange to = locator_.magnitude(counted->bound)
                               .with(counted->descending ? '+' : '-', counted->inclusive ? 0 : 1);
      locator_.withCounter(counted->index, counted->descending ? to.with('~', from) : from.with('~', to),
                           [&] { visit(loop->getBody()); });
    } else {
      isInexact_ = true;
      visit(loop->getBody());
    }
    visit(loop->getInc());
  }

  void noteLead(const clang::Expr* lvalue) {
    const clang::QualType type = lvalue->getType();
    if (!type->isPointerType() || type->isFunctionPointerType()) return;
    if (const clang::VarDecl* variable = variableOf(lvalue)) {
      effects_.leads.insert(variable);
    } else {
      effects_.loadsPointer |= locator_.lvalue(lvalue).kind != Kind::Library;
    }
  }

  void access(const clang::Expr* lvalue, bool write) {
    use(locator_.lvalue(lvalue), locator_.sizeOf(lvalue), write, lvalue);
  }

  void use(const Region& region, const HostRange& bytes, bool write, const clang::Expr* expr) {
    const Location where = at(expr);
    // A distributed array has shadows between its rows, and may number them anew.
    const bool isOverwrite = certain_.contains(expr) && file_.mapping.find(region.variable) == nullptr;
    if (region.kind == Kind::Unknown)
      effects_.unknowns.push_back({where, "this pointer may point to any data", write});
    if (region.kind == Kind::Object || region.kind == Kind::Pointer)
      effects_.uses.push_back(
          {region.moved(HostRange(0).with('~', bytes.with('-', 1))), write, false, where, isOverwrite});
  }

  void visitLibraryCall(const clang::CallExpr* call, const LibraryCall& library) {
    effects_.waits |= library.waits;
    if (library.releases && isReplaceable(call) && !changes_.isConcurrent()) return;
    Region first;
    for (const auto& [argument, write, isString, factors] : llvm::reverse(library.uses)) {
      first = locator_.pointer(argument);
      HostRange bytes = factors.empty() ? HostRange() : 1;
      for (const clang::Expr* factor : factors) bytes = bytes.with('*', locator_.magnitude(factor));
      if (isString && first.kind == Kind::Pointer && first.offsets.text() == HostRange(0).text()) {
        effects_.uses.push_back({first, false, true, at(argument)});
      } else {
        use(first, bytes, write, argument);
      }
      first = first.moved(HostRange(0).with('~', bytes.with('-', 1)));
    }
    if (library.releases) effects_.unknowns.push_back({at(call), "this call may free any data", true});
    if (library.comparison != nullptr)
      enter(call, library.comparison->getCanonicalDecl(),
            [&](unsigned) { return Locator::Value{{}, first}; });
  }

  void visitCall(const clang::CallExpr* call) {
    if (const auto library = libraryCallOf(context_, call)) return visitLibraryCall(call, *library);
    enter(call, calleeOf(call), [&](unsigned position) { return locator_.argument(call, position); });
  }

  /// Each call is followed with its own arguments, until there have been too many.
  void enter(const clang::CallExpr* call, const clang::FunctionDecl* callee,
             const std::function<Locator::Value(unsigned)>& argumentOf) {
    constexpr int kMostCalls = 200;
    if (file_.announcing.contains(callee)) {
      effects_.announcingCalls.push_back(call);
      effects_.announcesInCallee |= !open_.empty() || callee != calleeOf(call);
      return;
    }
    if (callee == nullptr || !callee->hasBody()) {
      effects_.callsUnseen = true;
      effects_.unknowns.push_back(
          {at(call),
           callee == nullptr ? "a call through a pointer may touch any data"
                             : fmt::format("'{}' is not visible and may touch any data", nameOf(callee)),
           callee == nullptr || !callee->hasAttr<clang::PureAttr>()});
      return;
    }
    if (enteredBlind_.contains(callee)) return;
    const bool isBlind = open_.contains(callee) || ++calls_ > kMostCalls;
    if (isBlind) enteredBlind_.insert(callee);
    const auto entry = open_.insert(callee);
    locator_.within(
        callee, [&](unsigned position) { return isBlind ? Locator::Value() : argumentOf(position); },
        [&] { visit(callee->getBody()); });
    open_.erase(entry);
  }

  const FileFacts& file_;
  const clang::ASTContext& context_;
  Changes changes_;
  Locator locator_;
  std::multiset<const clang::FunctionDecl*> open_;
  Functions enteredBlind_;  ///< Scanned with nothing known of their arguments, which covers every call.
  int calls_ = 0;
  std::set<const clang::Expr*> certain_;
  bool isInexact_ = false;  ///< Some counter has no known range.
  Effects effects_;
};

}  // namespace

bool isReplaceable(const clang::CallExpr* call) {
  const clang::Expr* name = call->getCallee()->IgnoreParenImpCasts();
  return name->getExprLoc().isFileID() && !call->getDirectCallee()->getName().starts_with("__");
}

Effects effectsOf(const FileFacts& file, const Code& code, const clang::FunctionDecl* function,
                  Location where) {
  Scan scan(file, code, function, where);
  for (const clang::Stmt* statement : code) scan.visit(statement);
  return scan.take();
}

}  // namespace xmp
