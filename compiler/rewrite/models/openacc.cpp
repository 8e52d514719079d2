// The part of Walk that plans OpenACC's constructs. One gang runs each, as host code around device loops.
#include "general/finish.h"
#include "rewrite/models/walk.h"

namespace xmp::models {
namespace {

constexpr const char* kInOrder = "this loop runs in order: ";
constexpr const char* kUnproved =
    "its iterations cannot be proved independent; 'acc loop independent' says that they are";

}  // namespace

void Walk::visitCompute(const ModelDirective& directive, const Rest& rest, Surroundings around) {
  Copies copies = copiesOfRegion(file_, directive, rest.statement, around);
  if (const ModelClause* condition = directive.find({"if"})) {
    around.condition = "xmp__if";
    copies.opening.insert(
        0, fmt::format(" __attribute__((__unused__)) const int xmp__if = !!({});", condition->argument()));
  }
  planner_.open(directive, copies, around.divided);
  around.offload = around.region = &directive;
  around.offloadBody = around.regionBody = rest.statement;
  around.copied = copies.variables;
  if (directive.isLoop()) {
    visitOpenAccLoop(directive, rest, around);
  } else if (rest.directives.empty() && isa<clang::ForStmt>(rest.statement) && directive.is({"kernels"}) &&
             !around.isInLoop) {
    visitBareLoop(llvm::cast<clang::ForStmt>(rest.statement), around);
  } else {
    visit(rest, around);
  }
  planner_.close(rest.statement, copies);
}

void Walk::visitOpenAccLoop(const ModelDirective& directive, const Rest& rest, const Surroundings& around) {
  if (!isa<clang::ForStmt, clang::CXXForRangeStmt>(rest.statement))
    throw UserError{directive.where, fmt::format("an OpenACC '{}' directive must be followed by a 'for' loop",
                                                 directive.name())};
  const bool proves = needsProof(&directive, around);
  const Copies copies = copiesOfLoop(file_, directive, rest.statement, around);
  std::optional<LoopSpelling> loop;
  std::optional<NotAKernel> refusal;
  if (!around.isInLoop && !directive.has({"seq"}) &&
      (around.offload == nullptr || !around.offload->is({"serial"})))
    try {
      if (around.offload == nullptr)
        throw NotAKernel{directive.where,
                         directive.has({"gang"})
                             ? "it is in no 'parallel' or 'kernels' construct of its own function"
                             : ""};
      if (proves && !looksIndependent(file_, rest.statement)) throw NotAKernel{directive.where, kUnproved};
      loop.emplace(file_, &directive, rest.statement, around,
                   proves ? Directive::HostForm::InOrder : Directive::HostForm::Parallel);
    } catch (const NotAKernel& cause) {
      refusal = cause;
    }
  const std::string threads = loop && !proves ? loop->parallelFor() : "";
  const Copies used = threads.empty() ? copies : Copies();
  planner_.open(directive, used, around.divided);
  const int earlier = planner_.plan.loops;
  if (loop) try {
      addDeviceLoop(directive, *loop, around);
    } catch (const NotAKernel& cause) {
      refusal = cause;
    }
  const bool isShared = planner_.plan.loops > earlier;
  if (!threads.empty()) planner_.addPragma(directive, Model::OpenMp, threads);
  visit(rest, isShared || !threads.empty() ? insideLoop(around, threads.empty() ? nullptr : &*loop) : around);
  if (refusal && (!proves || planner_.plan.loops == earlier))
    planner_.remarkOn(directive.where, threads.empty() ? kInOrder : general::kStays, *refusal);
  planner_.close(rest.statement, used);
}

void Walk::visitBareLoop(const clang::ForStmt* loop, const Surroundings& around) {
  try {
    if (!looksIndependent(file_, loop) || !planner_.makesLoops) throw NotAKernel{at(loop), kUnproved};
    const LoopSpelling spelling(file_, nullptr, loop, around, Directive::HostForm::InOrder);
    planner_.addPragmaBefore(loop, spelling.deviceLoop());
    if (around.divided != nullptr) planner_.erase(*around.divided);
    ++planner_.plan.loops;
    visitParts(loop, insideLoop(around, nullptr));
  } catch (const NotAKernel& cause) {
    const int earlier = planner_.plan.loops;
    const size_t remarks = planner_.plan.remarks.size();
    visitParts(loop, around);
    if (planner_.plan.loops > earlier) return;
    planner_.plan.remarks.resize(remarks);
    planner_.remarkOn(at(loop), kInOrder, cause);
  }
}

}  // namespace xmp::models
