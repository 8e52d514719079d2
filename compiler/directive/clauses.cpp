#include "directive/clauses.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "support/reductions.h"

namespace xmp {
namespace {

using enum Directive::Kind;

template <class... Kinds>
constexpr unsigned of(Kinds... kinds) {
  return ((1U << static_cast<unsigned>(kinds)) | ...);
}

struct Clause {
  std::string_view name;
  unsigned directives;
  void (*parse)(Cursor&, Directive&);
  bool repeats = false;
};

template <std::optional<Reference> Directive::* Member>
void parseNodes(Cursor& cursor, Directive& directive) {
  const int start = cursor.peek().origin - 1;
  directive.*Member = cursor.reference("the name of a template or node array");
  if (Member == &Directive::on) directive.onOrigins = {start, cursor.peek().origin};
}

template <std::vector<Item> Directive::* Member>
void parseItems(Cursor& cursor, Directive& directive) {
  std::ranges::copy(cursor.items(), std::back_inserter(directive.*Member));
}

template <std::optional<Expression> Directive::* Member>
void parseExpression(Cursor& cursor, Directive& directive) {
  cursor.expect("(");
  cursor.mark((directive.*Member).emplace(cursor.expression()));
  cursor.expect(")");
}

template <bool Directive::* Member>
void parseFlag(Cursor& /*cursor*/, Directive& directive) {
  directive.*Member = true;
}

template <int Mode>
void parseMode(Cursor& /*cursor*/, Directive& directive) {
  if (directive.mode != XMP_RT_COLLECTIVE)
    throw UserError{directive.where, "expected only one of 'in' and 'out'"};
  directive.mode = Mode;
}

template <Directive::HostForm Form>
void parseHostForm(Cursor& /*cursor*/, Directive& directive) {
  directive.hostForm = Form;
}

void parseLocalReduction(Cursor& cursor, Directive& directive) {
  const size_t earlier = directive.reductions.size();
  parseReduction(cursor, directive);
  for (ReductionItem& each : std::span(directive.reductions).subspan(earlier)) each.isLocal = true;
}

void parseIgnored(Cursor& /*cursor*/, Directive& /*directive*/) {}

void parseShared(Cursor& cursor, Directive& /*directive*/) { cursor.items(); }

void parseDefault(Cursor& cursor, Directive& /*directive*/) {
  cursor.expect("(");
  if (!cursor.accept("shared") && !cursor.accept("none")) cursor.expected("'shared' or 'none'");
  cursor.expect(")");
}

void parseThreadSafe(Cursor& cursor, Directive& directive) {
  cursor.list([&] {
    std::string name = cursor.identifier("the name of a function").text;
    while (cursor.accept("::")) name = cursor.identifier("the name of a function").text;
    directive.threadSafe.push_back(name);
  });
}

void parseWidth(Cursor& cursor, Directive& directive) {
  const bool isModified = cursor.accept("/");
  if (isModified) {
    cursor.expect(directive.isLoop() ? "unbound" : "periodic");
    cursor.expect("/");
  }
  Subscript widths = cursor.subscript();
  if (!widths.first || widths.step || (widths.isRange && !widths.second))
    throw UserError{widths.where, "expected a width such as '1' or '1:0'"};
  cursor.mark(widths);
  directive.widths.push_back({isModified, *widths.first, widths.second.value_or(*widths.first)});
}

void parseWidths(Cursor& cursor, Directive& directive) {
  cursor.list([&] { parseWidth(cursor, directive); });
}

template <int Kind>
void parseReshaping(Cursor& cursor, Directive& directive) {
  if (directive.reshaping)
    throw UserError{cursor.peek().where, "a loop takes only one of 'expand', 'margin' and 'peel_and_wait'"};
  directive.reshaping = Kind;
  cursor.list([&] {
    if (Kind != XMP_RT_PEEL_AND_WAIT || !directive.asyncs.empty()) return parseWidth(cursor, directive);
    cursor.mark(directive.asyncs.emplace_back(cursor.expression()));
  });
}

void parseAsync(Cursor& cursor, Directive& directive) {
  cursor.expect("(");
  cursor.mark(directive.asyncs.emplace_back(cursor.expression()));
  cursor.expect(")");
}

void parseThreadCounts(Cursor& cursor, Directive& directive) {
  cursor.list([&] {
    const Token index = cursor.identifier("a loop index");
    cursor.expect(":");
    cursor.mark(directive.threadCounts.emplace_back(index, cursor.expression()).second);
  });
}

void parseSchedule(Cursor& cursor, Directive& directive) {
  cursor.expect("(");
  if (cursor.accept("static")) {
    directive.schedule = XMP_RT_STATIC;
    if (cursor.accept(",")) cursor.expression();
  } else if (cursor.accept("adaptive") || cursor.accept("auto") || cursor.accept("runtime")) {
    directive.schedule = XMP_RT_ADAPTIVE;
  } else if (cursor.accept("dynamic") || cursor.accept("guided")) {
    directive.schedule = XMP_RT_DYNAMIC;
    if (cursor.accept(",")) cursor.mark(directive.chunk.emplace(cursor.expression()));
  } else if (cursor.accept("steal")) {
    directive.schedule = XMP_RT_STEAL;
  } else {
    cursor.expected("'static', 'adaptive', 'dynamic' or 'steal'");
  }
  cursor.expect(")");
}

constexpr unsigned kLoops = of(Loop, DeviceLoop);
constexpr unsigned kHalos = of(Reflect, ReduceShadow);
constexpr unsigned kCommunications = kHalos | of(Reduction, Bcast, Gmove);

// Specification 1.4, sections 4.4 and 4.5, and docs/language.md.
constexpr auto kClauses = std::to_array<Clause>({
    {"on", kLoops | of(Task, Array, Reduction, Bcast, Barrier, WaitAsync), parseNodes<&Directive::on>},
    {"from", of(Bcast), parseNodes<&Directive::from>},
    {"reduction", kLoops, parseReduction, true},
    {"private", of(DeviceLoop), parseItems<&Directive::privates>, true},
    {"firstprivate", of(DeviceLoop), parseItems<&Directive::firstPrivates>, true},
    {"lastprivate", of(DeviceLoop), parseItems<&Directive::lastPrivates>, true},
    {"shared", of(DeviceLoop), parseShared, true},
    {"default", of(DeviceLoop), parseDefault},
    {"collapse", of(DeviceLoop), parseExpression<&Directive::collapse>},
    {"nowait", of(DeviceLoop), parseIgnored},
    {"simd", of(DeviceLoop), parseIgnored},
    {"threadsafe", of(DeviceLoop), parseThreadSafe, true},
    {"ratio", of(DeviceLoop), parseExpression<&Directive::ratio>},
    {"if", of(DeviceLoop), parseExpression<&Directive::condition>},
    {"width", kHalos, parseWidths},
    {"orthogonal", kHalos, parseFlag<&Directive::orthogonal>},
    {"in", of(ReplicateSync), parseItems<&Directive::syncIn>, true},
    {"in", of(Gmove), parseMode<XMP_RT_IN>},
    {"out", of(Gmove), parseMode<XMP_RT_OUT>},
    {"out", of(ReplicateSync), parseItems<&Directive::syncOut>, true},
    {"schedule", of(DeviceLoop), parseSchedule},
    {"cost", of(DeviceLoop), parseExpression<&Directive::cost>},
    {"map_threads", of(DeviceLoop), parseThreadCounts},
    {"expand", kLoops, parseReshaping<XMP_RT_EXPAND>},
    {"margin", kLoops, parseReshaping<XMP_RT_MARGIN>},
    {"peel_and_wait", kLoops, parseReshaping<XMP_RT_PEEL_AND_WAIT>},
    {"threads", kLoops, parseIgnored},
    {"acc", kLoops | kCommunications | of(Barrier), parseIgnored},
    {"nocomm", of(Task), parseFlag<&Directive::nocomm>},
    {"async", kCommunications, parseAsync},
    {"profile", kLoops | kCommunications | of(Task, Tasks, Array, Barrier, WaitAsync, TemplateFix),
     parseFlag<&Directive::profile>},
    {"acquired_lock", of(Lock), parseExpression<&Directive::acquired>},
    {"stat", of(Lock, Unlock), parseExpression<&Directive::status>},
    {"__by_tasks", of(Loop), parseFlag<&Directive::byTasks>},
    {"__in_order", of(DeviceLoop), parseHostForm<Directive::HostForm::InOrder>},
    {"__parallel", of(DeviceLoop), parseHostForm<Directive::HostForm::Parallel>},
    {"__team", of(DeviceLoop), parseHostForm<Directive::HostForm::Team>},
    {"__team_nowait", of(DeviceLoop), parseHostForm<Directive::HostForm::TeamNoWait>},
    {"__chunked", of(DeviceLoop), parseFlag<&Directive::hasOrderedChunks>},
    {"__alike", of(DeviceLoop), parseItems<&Directive::alike>},
    {"__local_reduction", of(DeviceLoop), parseLocalReduction, true},
});

bool allows(const Clause& clause, const Directive& directive) {
  return (clause.directives & of(directive.kind)) != 0;
}

UserError unexpected(const Token& token, const Directive& directive) {
  std::vector<std::string_view> legal;
  for (const Clause& clause : kClauses)
    if (allows(clause, directive) && !clause.name.starts_with("__")) legal.push_back(clause.name);
  return {token.where, fmt::format("unexpected '{}' in a '{}' directive{}{}", token.text, directive.name,
                                   legal.empty() ? "" : "; its clauses are ", fmt::join(legal, ", "))};
}

xmp_rt_operator parseOperator(Cursor& cursor) {
  if (cursor.accept("-")) return XMP_RT_SUM;
  std::vector<std::string> spellings;
  for (int number = 0; number < XMP_RT_OPERATORS; ++number) {
    const auto op = static_cast<xmp_rt_operator>(number);
    if (cursor.accept(spellings.emplace_back(spellingOf(op)))) return op;
  }

  cursor.expected(
      fmt::format("a reduction operator: - {} firstmax firstmin lastmax lastmin", fmt::join(spellings, " ")));
}

}  // namespace

void parseReduction(Cursor& cursor, Directive& directive) {
  cursor.expect("(");
  const std::string word = lowercase(cursor.peek().text);
  const bool isLocated = cursor.accept("firstmax") || cursor.accept("firstmin") || cursor.accept("lastmax") ||
                         cursor.accept("lastmin");
  const xmp_rt_operator op = !isLocated              ? parseOperator(cursor)
                             : word.ends_with("max") ? XMP_RT_MAX
                                                     : XMP_RT_MIN;
  cursor.expect(":");
  do {
    ReductionItem& reduction = directive.reductions.emplace_back(ReductionItem{
        op, cursor.item(), {}, isLocated ? std::optional(word.starts_with("last")) : std::nullopt});
    if (cursor.peek().text != "/") continue;
    if (op != XMP_RT_MAX && op != XMP_RT_MIN)
      throw UserError{cursor.peek().where, "only a maximum or a minimum takes locations"};
    cursor.take();
    do {
      reduction.locations.push_back(cursor.item());
    } while (cursor.accept(","));
    cursor.expect("/");
  } while (cursor.accept(","));
  cursor.expect(")");
}

void parseClauses(Cursor& cursor, Directive& directive) {
  std::map<std::string_view, Location> seen;
  while (!cursor.atEnd() && cursor.peek().text != ";") {
    if (!seen.empty()) cursor.accept(",");
    const Token word = cursor.take();
    const auto* clause = std::ranges::find_if(kClauses, [&](const Clause& each) {
      return each.name == lowercase(word.text) && allows(each, directive);
    });
    if (clause == kClauses.end()) throw unexpected(word, directive);

    if (const auto [first, isNew] = seen.emplace(clause->name, word.where); !isNew && !clause->repeats)
      throw UserError{word.where, fmt::format("'{}' may be given only once", clause->name), first->second,
                      "it was first given here"};
    clause->parse(cursor, directive);
  }
}

}  // namespace xmp
