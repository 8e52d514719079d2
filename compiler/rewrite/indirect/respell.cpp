#include "rewrite/indirect/respell.h"

#include "rewrite/indirect/calls.h"
#include "rewrite/indirect/executor.h"
#include "rewrite/indirect/inspector.h"

namespace xmp::indirect {
namespace {

bool namesOurs(const clang::Stmt* code, llvm::StringRef prefix) {
  return contains(
      code, [&](const clang::Stmt* each) { return identifierOf(variableOf(each)).starts_with(prefix); });
}

/// The calls that describe a run of the loop.
std::string descriptionOf(const Body& body, const Scheme& scheme, const Spelling& spelling, bool hasExits) {
  const Reference& on = body.placed.directive.on.value();
  unsigned replicated = 0;
  for (const auto& [axis, subscript] : llvm::enumerate(on.subscripts))
    replicated |= subscript.isStar || subscript.isRange ? 1U << axis : 0;
  // An inner directive may divide what the outer leaves whole.
  forEach<clang::IfStmt>(body.outermost, [&](const clang::Stmt* each) {
    if (const Placed* inner = body.program.placedAt(each); inner != nullptr && inner->directive.on)
      for (const auto& [axis, subscript] : llvm::enumerate(inner->directive.on->subscripts))
        replicated &= subscript.index ? ~(1U << axis) : ~0U;
  });
  // A launch counts a cycle's iterations upwards, whichever way its loop and its inspector go.
  const bool isCountedAlike = !body.nest.front().isCyclic || !body.nest.front().descending;
  const bool isExhaustive =
      isCountedAlike && body.outermost == body.nest.front().statement && !body.placed.directive.reshaping &&
      llvm::all_of(scheme.sites, [](const Scheme::Site& each) { return each.slice.isExact; });
  std::string text = fmt::format(
      "static const char xmp__identity = 0; xmp_rt_indirect* const {} {} = xmp_rt_indirect_begin(__FILE__, "
      "__LINE__, "
      "(long)&xmp__identity, xmp_desc_of({}), {}, {}); ",
      kRun, hasExits ? "__attribute__((__cleanup__(xmp_rt_indirect_leave)))" : "", on.text(), replicated,
      isExhaustive ? 1 : 0);
  for (const NestLoop& loop : body.nest)
    for (const char* member : {"start", "period", "width"})
      if (loop.isCyclic)
        text += fmt::format(
            "const long xmp__{0}{1} __attribute__((__unused__)) = xmp_rt_indirect_turns({2}, {1}).{0}; ",
            member, loop.axis, kRun);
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

/// Empty if the loop stays as it is.
std::vector<Edit> editsFor(const Parsed& parsed, const Program& program, const Mapping& mapping,
                           const Placed& placed) try {
  const Body body(program, mapping, placed);
  const Slicer slicer(body);
  const Scheme scheme = schemeOf(body, slicer);
  const Spelling spelling(body, parsed.respelling);
  std::vector<Edit> calls = writtenOutCalls(body, slicer, scheme, spelling);
  if (!calls.empty() || scheme.sites.empty()) return calls;
  const Directive& directive = placed.directive;
  const bool hasExits = llvm::any_of(jumpsOutOf(body.context, body.nest),
                                     [](const clang::Stmt* each) { return !isa<clang::BreakStmt>(each); });
  Executor executor = executorOf(body, scheme, spelling);
  const bool hasMisses = executor.reportsMisses;
  const std::string before =
      fmt::format("{}{{ {}{} xmp_rt_indirect_start({}); {{ {} {}{}", spelling.lineOf(directive.where),
                  descriptionOf(body, scheme, spelling, hasExits), inspectorOf(body, scheme, spelling), kRun,
                  executor.declarations, hasMisses ? fmt::format("long {} = 0;", kMiss) : "",
                  spelling.directive(
                      directive.where,
                      directive.text + (hasMisses ? fmt::format(" __local_reduction(max: {})", kMiss) : "")));
  const std::string after =
      fmt::format(" {} }} {} }}",
                  hasMisses ? fmt::format("if ({0} > 0) xmp_rt_indirect_missed({1}, {0});", kMiss, kRun) : "",
                  hasExits ? "" : fmt::format("xmp_rt_indirect_end({});", kRun));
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
    if (!placed.directive.isLoop() || !placed.directive.on || placed.isConcurrent ||
        namesOurs(placed.body, kRun) || namesOurs(placed.body, kSlotsPrefix))
      continue;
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

void awaitGhosts(const Program& program, const Mapping& mapping, host::Editor& editor, Reporter& reporter) {
  using namespace host;
  const Code await = requiring(RT(xmp_rt_indirect_await)(), declare(RT(xmp_rt_has_ghosts), 1, kConstant));
  for (const Placed& placed : program.directives) {
    if (!placed.directive.isLoop() || !placed.directive.on || !namesOurs(placed.body, kSlotsPrefix)) continue;
    editor.within(placed.function, [&] {
      editor.wrap(nestOf(mapping, placed).front().statement,
                  ifThen(comma({await, Int(0)}), block({}), hole()));
    });
    reporter.remark(
        {placed.directive.where, "an inspector finds which elements of other nodes this loop uses"});
  }
}

}  // namespace xmp::indirect
