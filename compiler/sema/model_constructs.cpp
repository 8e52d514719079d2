#include "sema/model_constructs.h"

#include "frontend/token_stream.h"
#include "sema/update.h"

namespace xmp {

ModelConstructs::ModelConstructs(const Program& program, const TokenStream& stream) : program_(program) {
  llvm::DenseMap<clang::SourceLocation, Directives> byPlace;
  for (const auto& [directive, position] : stream.models) {
    all.push_back(&directive);
    for (const std::vector<Token>& item : directive.itemsOf({"threadprivate"}))
      if (!item.empty()) threadPrivate_.insert(item.back().text);
    size_t next = position;
    while (stream.tokens[next].isAnnotation()) ++next;
    if (directive.isConstruct()) byPlace[stream.tokens[next].getLocation()].push_back(&directive);
  }
  if (byPlace.empty()) return;
  for (const clang::FunctionDecl* function : program.functions) {
    llvm::DenseSet<clang::SourceLocation> taken;
    forEach<clang::Stmt>(function->getBody(), [&](const clang::Stmt* each) {
      const auto found = byPlace.find(each->getBeginLoc());
      if (found != byPlace.end() && taken.insert(found->first).second) byStatement_[each] = found->second;
    });
  }
}

bool ModelConstructs::isUpdate(const ModelDirective& directive, const clang::Stmt* statement) const {
  if (!directive.is({"atomic", "critical"}) ||
      directive.has({"read", "write", "seq_cst", "acq_rel", "acquire", "release"}))
    return false;
  const std::optional<Update> update = plainUpdateOf(program_.context, statement);
  return update && (update->captured != nullptr) == directive.has({"capture"}) &&
         (update->captured == nullptr || update->op != XMP_RT_PRODUCT);
}

bool ModelConstructs::needsThreads(const ModelDirective& directive, const clang::Stmt* statement,
                                   bool mayNest) const {
  if (directive.isHint() || directive.is({"unroll", "nothing"})) return directive.has({"depend"});
  if (directive.is({"atomic", "critical"})) {
    const bool isPlainAccess = directive.has({"read", "write"}) && directive.clauses.size() == 1;
    return !isPlainAccess && !isUpdate(directive, statement);
  }
  if (directive.model == Model::OpenAcc) return directive.name() != "loop";
  if (directive.has({"firstprivate", "linear", "ordered"}) || !directive.flaw.empty()) return true;
  const bool isOwnTeams = directive.words[0] == "parallel" || directive.name() == "loop";
  return directive.name() != "simd" && !(mayNest && directive.isLoop() && isOwnTeams);
}

std::optional<NotAKernel> ModelConstructs::threadUseIn(
    const clang::Stmt* code, bool mayNest, const std::function<bool(const clang::Stmt*)>& isHarmless) const {
  std::optional<NotAKernel> found;
  const auto note = [&](const ModelDirective& directive, const clang::Stmt* statement) {
    if (!found && (directive.words.empty() || needsThreads(directive, statement, mayNest)))
      found = {directive.where, directive.is({"atomic"}) ? "holds an 'atomic' of a form that kernels lack"
                                : directive.is({"critical"})
                                    ? "holds a 'critical' that is not one update"
                                    : fmt::format("holds the directive '{}'", directive.name())};
  };
  for (const ModelDirective* directive : all)
    if (!directive->isConstruct() && isWithin(program_.context, directive->where, code))
      note(*directive, nullptr);
  contains(code, [&](const clang::Stmt* each) {
    if (each != code)
      for (const ModelDirective* directive : before(each)) note(*directive, each);
    const llvm::StringRef callee = identifierOf(calleeOf(each));
    if (callee.starts_with("omp_") && !callee.starts_with("omp_get_wti") && !(isHarmless && isHarmless(each)))
      found = {at(each), fmt::format("calls '{}'", callee.str())};
    const clang::VarDecl* variable =
        isa<clang::DeclRefExpr, clang::MemberExpr>(each) ? variableOf(each) : nullptr;
    if (variable != nullptr && variable->hasGlobalStorage() && threadPrivate_.contains(nameOf(variable)))
      found = {at(each), fmt::format("uses '{}', which is 'threadprivate'", nameOf(variable))};
    return found.has_value();
  });
  return found;
}

}  // namespace xmp
