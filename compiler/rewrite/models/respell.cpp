#include "rewrite/models/respell.h"

#include "rewrite/models/walk.h"

namespace xmp::models {
namespace {

/// A template's instantiations share its text, so they get device loops only if they agree on those.
Plan planOf(Planner& planner, const ModelOptions& options, const clang::FunctionDecl* function) {
  const auto planFor = [&](const clang::FunctionDecl* instance) {
    planner.plan = {};
    Walk(planner, options).visit(instance->getBody(), {instance});
    return planner.plan;
  };
  Plan first = planFor(function);
  const auto agrees = [&](const clang::FunctionDecl* instance) {
    if (instance == function) return true;
    const Plan other = planFor(instance);
    return other.pragmas == first.pragmas && other.openings == first.openings;
  };
  if (llvm::all_of(planner.file.program.instancesOf(function), agrees)) return first;
  const bool makesLoops = std::exchange(planner.makesLoops, false);
  Plan plan = planFor(function);
  planner.makesLoops = makesLoops;
  plan.remarks = {
      {at(function),
       "no loop of this template becomes a device loop: its instantiations would need different clauses"}};
  return plan;
}

/// Those that stand before no statement of a function, that the host compiler is not to see, or that would
/// forbid our variables.
Plan planOfOthers(Planner& planner, const ModelOptions& options, const std::set<Location>& planned) {
  planner.plan = {};
  for (const ModelDirective* each : planner.file.constructs.all) {
    const clang::SourceLocation place = decode(each->where);
    if (planned.contains(each->where) || place.isMacroID() || isInSystemHeader(planner.file.context, place))
      continue;
    if (each->model == Model::OpenAcc ? options.openAcc : !options.hostHasOpenMp) {
      planner.erase(*each);
    } else if (options.openMp && each->model == Model::OpenMp && each->isHint() && !each->is({"declare"})) {
      // A real device would overwrite the host's data with its own.
      planner.addText(*each, planner.waitFor(*each));
    } else if (const ModelClause* sharing = each->find({"default"});
               each->model == Model::OpenMp && each->flaw.empty() && sharing != nullptr &&
               sharing->argument() == "none") {
      planner.keep(*each);
    }
  }
  return planner.plan;
}

}  // namespace

void respell(const Parsed& parsed, const Program& program, const ModelOptions& options, bool makesLoops) {
  const ModelConstructs constructs(program, parsed.stream);
  for (const ModelDirective* each : constructs.all)
    if (each->model == Model::OpenAcc && options.openAcc && !each->flaw.empty())
      parsed.reporter.attempt([&] { throw UserError{each->flawWhere, each->flaw}; });
  if (parsed.reporter.failed()) return;
  Liveness liveness(program);
  const File file{program, constructs, liveness};
  Source source(parsed.context, parsed.stream, parsed.respelling);
  Planner planner(file, parsed.stream, source, parsed.respelling);
  planner.makesLoops = parsed.modelStage == ModelStage::Due && makesLoops;
  std::vector<Plan> plans;
  std::set<Location> planned;
  for (const clang::FunctionDecl* function : program.functions)
    if (function == program.instancesOf(function).front())
      parsed.reporter.attempt([&] {
        for (const auto& [where, replacement] :
             plans.emplace_back(planOf(planner, options, function)).pragmas)
          planned.insert(where);
      });
  if (!parsed.respelling.isEmpty() || parsed.reporter.failed()) return;
  plans.push_back(planOfOthers(planner, options, planned));
  for (const Plan& plan : plans) {
    for (const auto& [place, text] : plan.closings) parsed.respelling.replace(place, place, text);
    for (const auto& [where, text] : plan.openings)
      parsed.respelling.replace(decode(where), decode(where), text + "\n");
    for (const auto& [where, replacement] : plan.pragmas)
      parsed.respelling.replace(decode(where), decode(replacement.end), replacement.text);
    for (const UserError& remark : plan.remarks) parsed.reporter.inform(remark);
    for (const UserError& remark : plan.details) parsed.reporter.remark(remark);
  }
  parsed.modelStage = ModelStage::Done;
}

}  // namespace xmp::models
