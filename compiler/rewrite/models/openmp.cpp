// The part of Walk that plans OpenMP's constructs. What it does not change, the host compiler builds as it
// is.
#include "general/finish.h"
#include "rewrite/models/walk.h"

namespace xmp::models {
namespace {

Surroundings leftAlone(Surroundings around, const std::string& obstacle) {
  around.isForeign = true;
  around.obstacle = obstacle;
  return around;
}

/// Of a `target parallel`.
std::string parallelPartOf(const ModelDirective& directive) {
  std::string words = "parallel";
  for (const ModelClause& clause : directive.clauses)
    if (llvm::is_contained({"private", "firstprivate", "shared", "reduction", "num_threads", "proc_bind"},
                           clause.name) ||
        (clause.name == "if" && clause.modifier != "target"))
      words += " " + clause.text();
  return words;
}

}  // namespace

void Walk::visitOpenMp(const ModelDirective& directive, const Rest& rest, const Surroundings& around) {
  if (around.isInLoop || directive.name() == "simd") return visit(rest, around);
  if (!options_.openMp || !directive.flaw.empty() || directive.words.empty())
    return visit(rest, leftAlone(around, ""));
  const bool isInTarget =
      around.offload != nullptr && around.offload->model == Model::OpenMp && !around.isInTeam();
  if (directive.name() == "parallel") return visitParallel(directive, rest, around);
  if (!directive.isLoop() && !directive.isOffload()) {
    if (isInTarget)
      throw NotAKernel{directive.where, fmt::format("it holds the directive '{}'", directive.name())};
    if (directive.is({"task", "taskloop", "sections"}))
      planner_.plan.details.push_back(
          {directive.where,
           fmt::format("'{}' stays on OpenMP's threads, since only loops become kernels", directive.name())});
    return visit(rest, leftAlone(around, fmt::format("it is in a '{}' construct", directive.name())));
  }
  const Plan before = planner_.plan;
  try {
    if (around.isForeign) throw NotAKernel{directive.where, around.obstacle};
    requireKnownClauses(directive);
    directive.isOffload() ? dissolveTarget(directive, rest, around) : planOpenMpLoop(directive, rest, around);
  } catch (const NotAKernel& cause) {
    // Such a construct needs the `target` around it.
    if (isInTarget && directive.words[0] != "parallel") throw;
    planner_.plan = before;
    planner_.remarkOn(directive.where,
                      directive.isLoop() ? general::kStays : "this construct stays on the CPU: ", cause);
    visit(rest, directive.isLoop() ? insideLoop(around, nullptr) : leftAlone(around, ""));
  }
}

void Walk::visitParallel(const ModelDirective& directive, const Rest& rest, Surroundings around) {
  if (around.isInTeam()) around = leftAlone(around, "its parallel region is nested in another");
  if (const ModelClause* sharing = directive.find({"default"});
      sharing != nullptr && sharing->argument().ends_with("private"))
    around = leftAlone(around, fmt::format("its parallel region has '{}'", sharing->text()));
  around.region = &directive;
  around.regionBody = rest.statement;
  // On one core, the size of its team does not tell that a region has asked to run in order.
  Copies note;
  if (const std::string condition = teamConditionOf(directive);
      !condition.empty() && llvm::none_of(directive.clauses, hasSideEffects))
    note = {fmt::format(" const int xmp__alone = !({}); xmp_rt_count_serial_regions(xmp__alone);", condition),
            " xmp_rt_count_serial_regions(-xmp__alone);",
            {}};
  const int earlier = planner_.plan.loops;
  visit(rest, around);
  const bool hasLoops = planner_.plan.loops > earlier;
  if (!hasLoops &&
      !contains(rest.statement, [](const clang::Stmt* each) { return isa<clang::CallExpr>(each); }))
    return;
  if (note.opening.empty()) return;
  planner_.open(directive, note, around.divided);
  if (!directive.is({"target"})) planner_.keep(directive);
  planner_.close(rest.statement, note);
}

void Walk::dissolveTarget(const ModelDirective& directive, const Rest& rest, Surroundings around) {
  if (around.isInTeam()) throw NotAKernel{directive.where, "it is in a parallel region"};
  requireNoInquiries(file_, rest.statement);
  Copies copies;
  try {
    copies = copiesOfRegion(file_, directive, rest.statement, around);
  } catch (const UserError& error) {
    throw NotAKernel{error.where, error.message};
  }
  copies.opening.insert(0, planner_.waitFor(directive));
  planner_.open(directive, copies, around.divided);
  const bool isOutermost = around.offload == nullptr;
  if (isOutermost) std::tie(around.offload, around.offloadBody) = std::pair(&directive, rest.statement);
  around.copied.insert(copies.variables.begin(), copies.variables.end());
  if (directive.is({"teams"}) && !directive.isLoop())
    std::tie(around.region, around.regionBody) = std::pair(&directive, rest.statement);
  const int earlier = planner_.plan.loops;
  if (directive.isLoop()) {
    planOpenMpLoop(directive, rest, around);
  } else if (directive.is({"parallel"})) {
    planner_.addPragma(directive, Model::OpenMp, parallelPartOf(directive));
    around.region = nullptr;
    visitParallel(directive, rest, around);
  } else if (!directive.is({"simd"})) {
    visit(rest, around);
  }
  if (planner_.plan.loops == earlier)
    throw NotAKernel{directive.where, "it shares out no loop that a device could run"};
  planner_.close(rest.statement, copies);
}

void Walk::planOpenMpLoop(const ModelDirective& directive, const Rest& rest, const Surroundings& around) {
  using enum Directive::HostForm;
  const ModelClause* binding = directive.find({"bind"});
  const bool isOfTeam = directive.words[0] == "for" ||
                        (directive.name() == "loop" &&
                         (around.isInTeam() || (binding != nullptr && binding->argument() == "parallel")));
  if (!isOfTeam && around.isInTeam()) throw NotAKernel{directive.where, "it is nested in a parallel region"};
  if (isOfTeam ? around.offload != nullptr && !around.isInTeam()
               : directive.words[0] != "parallel" && around.offload == nullptr)
    throw NotAKernel{directive.where, "the construct that it belongs to is not in sight"};
  // Its threads may wait for each other by flags, and the runtime would then lose seconds on a meeting.
  const auto synchronises = [](const ModelDirective* each) {
    return each->is({"flush"}) || (each->is({"atomic"}) && each->has({"read"}));
  };
  if (const auto other = llvm::find_if(file_.constructs.all, synchronises);
      isOfTeam && directive.has({"nowait"}) && other != file_.constructs.all.end())
    throw NotAKernel{(*other)->where,
                     "it has 'nowait', in a file whose threads may wait for each other by flags"};
  const LoopSpelling loop(file_, &directive, rest.statement, around,
                          !isOfTeam                   ? Parallel
                          : directive.has({"nowait"}) ? TeamNoWait
                                                      : Team);
  addDeviceLoop(directive, loop, around);
  if (isOfTeam || directive.words[0] == "parallel") {
    planner_.keep(directive);
  } else if (const std::string words = loop.parallelFor(); !words.empty()) {
    planner_.addPragma(directive, Model::OpenMp, words);
  } else {
    throw NotAKernel{directive.where, "it reduces an object of a class, or a member"};
  }
  visit(rest, insideLoop(around, &loop));
}

}  // namespace xmp::models
