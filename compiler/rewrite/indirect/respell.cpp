#include "rewrite/indirect/respell.h"

#include "rewrite/indirect/calls.h"
#include "rewrite/indirect/executor.h"
#include "rewrite/indirect/inspector.h"
#include "rewrite/indirect/offsets.h"
#include "rewrite/indirect/steps.h"

namespace xmp::indirect {
namespace {

bool namesOurs(const clang::Stmt* code, llvm::StringRef prefix) {
  return contains(
      code, [&](const clang::Stmt* each) { return identifierOf(variableOf(each)).starts_with(prefix); });
}

bool isDivided(const Placed& placed) {
  return placed.directive.isLoop() && (placed.directive.on || placed.directive.byTasks);
}

/// The calls that describe a run of the loop, the first of which sets its variable.
std::string descriptionOf(const Body& body, const Scheme& scheme, const Spelling& spelling) {
  const Reference& on = body.dividing->directive.on.value();
  unsigned replicated = 0;
  for (const auto& [axis, subscript] : llvm::enumerate(on.subscripts))
    replicated |= subscript.isStar || subscript.isRange ? 1U << axis : 0;
  // An inner directive may divide what the outer leaves whole.
  forEach<clang::IfStmt>(body.outermost, [&](const clang::Stmt* each) {
    if (const Placed* inner = body.program.placedAt(each);
        inner != nullptr && inner != body.dividing && inner->directive.on)
      for (const auto& [axis, subscript] : llvm::enumerate(inner->directive.on->subscripts))
        replicated &= subscript.index ? ~(1U << axis) : ~0U;
  });
  std::string text = fmt::format(
      "{} = xmp_rt_indirect_begin(__FILE__, __LINE__, (long)&xmp__identity, xmp_desc_of({}), {}, {}, {}); ",
      kRun, on.text(), replicated, scheme.isExhaustive ? 1 : 0, scheme.isSelfContained ? 1 : 0);
  for (const Access* array : scheme.arrays)
    text += fmt::format("xmp_rt_indirect_array({}, xmp_desc_of({}), {}); ", kRun, spelling.of(array->base),
                        array->subscripts.size());
  for (const auto& [array, kind, level, span, op, type] : scheme.channels)
    text += fmt::format("xmp_rt_indirect_channel({}, {}, {}, {}, {}, {}, {}); ", kRun, array, kind, level,
                        span, op, type);
  for (const Scheme::Use& use : scheme.uses)
    text += fmt::format("xmp_rt_indirect_use({}, {}, {}, {}, {}); ", kRun, use.channel,
                        spelling.lineNumberOf(at(use.access->base)), use.loops.size(), use.isCertain ? 1 : 0);
  return text;
}

/// The declarations of what the counters of cyclic loops need.
std::string turnsOf(const Body& body) {
  std::string text;
  for (const NestLoop& loop : body.nest)
    for (const char* member : {"start", "period", "width"})
      if (loop.isCyclic)
        text += fmt::format(
            "const long xmp__{0}{1} __attribute__((__unused__)) = xmp_rt_indirect_turns({2}, {1}).{0}; ",
            member, loop.axis, kRun);
  return text;
}

/// Whether an `omp for` shares the iterations among a team, all of whose threads therefore reach the loop.
bool isForTeam(const Parsed& parsed, const Body& body) {
  return body.placed.directive.kind == Directive::Kind::Loop &&
         llvm::any_of(llvm::make_first_range(parsed.stream.models), [&](const ModelDirective& each) {
           return each.model == Model::OpenMp && each.name() == (each.is({"simd"}) ? "for simd" : "for") &&
                  isBefore(body.context, body.placed.directive.where, each.where) &&
                  isBefore(body.context, each.where, at(body.outermost));
         });
}

/// What goes before the loop's own declarations, and after the loop.
std::pair<std::string, std::string> frameOf(const Body& body, const Scheme& scheme, const Spelling& spelling,
                                            bool isShared) {
  const bool hasExits = llvm::any_of(jumpsOutOf(body.context, body.nest),
                                     [](const clang::Stmt* each) { return !isa<clang::BreakStmt>(each); });
  const std::string start =
      fmt::format("{}{}{} xmp_rt_indirect_start({}); ", descriptionOf(body, scheme, spelling), turnsOf(body),
                  inspectorOf(body, scheme, spelling), kRun);
  const std::string end = fmt::format("xmp_rt_indirect_end({});", kRun);
  if (!isShared)
    return {fmt::format("{} xmp_rt_indirect* const {}",
                        hasExits ? "__attribute__((__cleanup__(xmp_rt_indirect_leave)))" : "", start),
            hasExits ? "" : end};
  // Only the first thread can communicate, and the others wait for it.
  const auto pragma = [&](const char* name) {
    return spelling.directive(body.placed.directive.where, name, Model::OpenMp);
  };
  const auto alone = [&](const std::string& code) {
    return fmt::format("{0}{1}{{ {2} }}{0}", pragma("barrier"), pragma("master"), code);
  };
  return {fmt::format("static xmp_rt_indirect* xmp__common; xmp_rt_indirect* {0} = 0; {1} "
                      "if ({0} == 0) {0} = xmp__common; {2}",
                      kRun, alone(fmt::format("{}xmp_rt_indirect_await(); xmp__common = {};", start, kRun)),
                      turnsOf(body)),
          alone(end)};
}

/// Empty if the loop stays as it is.
std::vector<Edit> editsFor(const Parsed& parsed, const Program& program, const Mapping& mapping,
                           const Placed& placed) try {
  const Body body(program, mapping, placed);
  const bool isShared = isForTeam(parsed, body);
  if (!body.dividing->directive.on || (placed.isConcurrent && !isShared)) return {};
  const Slicer slicer(body);
  const Scheme scheme = schemeOf(body, slicer);
  const Spelling spelling(body, parsed.respelling);
  const RoamingPointers pointers(body, slicer);
  std::vector<Edit> first = subscriptedOffsets(body, slicer, spelling);
  if (first.empty()) first = namedParts(body, spelling);
  if (first.empty()) first = writtenOutCalls(body, slicer, scheme, pointers, spelling);
  if (first.empty()) first = pointers.asSubscripts(spelling);
  if (first.empty()) first = separatedSteps(body, slicer, scheme, spelling);
  if (!first.empty() || scheme.sites.empty()) return first;
  const Directive& directive = placed.directive;
  Executor executor = executorOf(body, scheme, spelling);
  const bool hasMisses = executor.reportsMisses;
  const auto [opening, closing] = frameOf(body, scheme, spelling, isShared);
  const std::string before =
      fmt::format("{}{{ static const char xmp__identity = 0; {}{{ {} {}{}", spelling.lineOf(directive.where),
                  opening, executor.declarations, hasMisses ? fmt::format("long {} = 0;", kMiss) : "",
                  spelling.directive(
                      directive.where,
                      directive.text + (hasMisses ? fmt::format(" __local_reduction(max: {})", kMiss) : "")));
  const std::string after = fmt::format(
      " {} }} {} }}",
      hasMisses ? fmt::format("if ({0} > 0) xmp_rt_indirect_missed({1}, {0});", kMiss, kRun) : "", closing);
  const clang::SourceLocation end = spelling.endOf(placed.body);
  executor.edits.push_back({decode(directive.where),
                            parsed.stream.directiveEnds[&directive - parsed.stream.directives.data()],
                            before});
  executor.edits.push_back({end, end, after});
  return std::move(executor.edits);
} catch (const Unspellable&) {
  return {};
} catch (const UserError&) {
  return {};  // It is reported when the loop is checked.
}

}  // namespace

void respellLoops(const Parsed& parsed, const Program& program, const Mapping& mapping) {
  if (mapping.arrays().empty()) return;
  // A template's instantiations must all want the same.
  std::map<Location, std::vector<Edit>> chosen;
  for (const Placed& placed : program.directives) {
    if (!isDivided(placed) || namesOurs(placed.body, kRun) || namesOurs(placed.body, kSlotsPrefix)) continue;
    const Placed* outer = placed.parent;
    while (outer != nullptr &&
           (!chosen.contains(outer->directive.where) || chosen[outer->directive.where].empty()))
      outer = outer->parent;
    if (outer != nullptr) continue;
    const std::vector<Edit> edits = editsFor(parsed, program, mapping, placed);
    if (const auto [known, isNew] = chosen.emplace(placed.directive.where, edits); known->second != edits)
      known->second.clear();
  }
  // A macro is being written out.
  if (!parsed.respelling.isEmpty()) return;
  // Several loops may mark one function.
  std::vector<Edit> made;
  for (const auto& [where, edits] : chosen)
    for (const Edit& edit : edits)
      if (edit.text != kUnused || !llvm::is_contained(made, edit))
        parsed.respelling.replace(made.emplace_back(edit).begin, edit.end, edit.text);
}

void checkOffsets(const Program& program, const Mapping& mapping, Reporter& reporter) {
  for (const Placed& placed : program.directives)
    if (!mapping.arrays().empty() && placed.directive.isLoop() && placed.directive.on)
      reporter.attempt([&] { refuseLoadedOffsets(Body(program, mapping, placed), reporter); });
}

void awaitGhosts(const Program& program, const Mapping& mapping, host::Editor& editor, Reporter& reporter) {
  using namespace host;
  const Code await = RT(xmp_rt_indirect_await)();
  const Int never = requiring(Int(0), declare(RT(xmp_rt_has_ghosts), 1, kConstant));
  for (const Placed& placed : program.directives) {
    if (!isDivided(placed) || !namesOurs(placed.body, kSlotsPrefix)) continue;
    editor.within(placed.function, [&] {
      editor.wrap(nestOf(mapping, placed).front().statement,
                  ifThen(namesOurs(placed.body, kHeadStart) ? Code(never) : comma({await, never}), block({}),
                         hole()));
    });
    reporter.remark(
        {placed.directive.where, "an inspector finds which elements of other nodes this loop uses"});
  }
}

}  // namespace xmp::indirect
