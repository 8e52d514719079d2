#include "directive/clauses.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "kernel/reduction_ops.h"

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
  void (*parse)(Cursor&, Directive&);  ///< Null: not built.
  bool repeats = false;
};

template <std::optional<Reference> Directive::* Member>
void parseNodes(Cursor& cursor, Directive& directive) {
  directive.*Member = cursor.reference("the name of a template or node array");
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

void parseWidths(Cursor& cursor, Directive& directive) {
  cursor.list([&] {
    const bool periodic = cursor.accept("/");
    if (periodic) {
      cursor.expect("periodic");
      cursor.expect("/");
    }
    Subscript widths = cursor.subscript();
    if (!widths.first || widths.step || (widths.isRange && !widths.second))
      throw UserError{widths.where, "expected a width such as '1' or '1:0'"};
    cursor.mark(widths);
    directive.widths.push_back({periodic, widths});
  });
}

void parseSchedule(Cursor& cursor, Directive& directive) {
  cursor.expect("(");
  if (lowercase(cursor.peek().text) == "steal")
    throw unsupported(cursor.peek().where, "the schedule 'steal'");
  if (cursor.accept("static")) {
    directive.schedule = XMP_RT_STATIC;
  } else if (cursor.accept("adaptive")) {
    directive.schedule = XMP_RT_ADAPTIVE;
  } else if (cursor.accept("dynamic")) {
    directive.schedule = XMP_RT_DYNAMIC;
    if (cursor.accept(",")) cursor.mark(directive.chunk.emplace(cursor.expression()));
  } else {
    cursor.expected("'static', 'adaptive' or 'dynamic'");
  }
  cursor.expect(")");
}

constexpr unsigned kLoops = of(Loop, DeviceLoop);

// Specification 1.4, sections 4.4 and 4.5, and docs/language.md.
constexpr auto kClauses = std::to_array<Clause>({
    {"on", kLoops | of(Task, Reduction, Bcast, Barrier), parseNodes<&Directive::on>},
    {"from", of(Bcast), parseNodes<&Directive::from>},
    {"reduction", kLoops, parseReduction, true},
    {"private", of(DeviceLoop), parseItems<&Directive::privates>, true},
    {"firstprivate", of(DeviceLoop), parseItems<&Directive::firstPrivates>, true},
    {"ratio", of(DeviceLoop), parseExpression<&Directive::ratio>},
    {"if", of(DeviceLoop), parseExpression<&Directive::condition>},
    {"width", of(Reflect), parseWidths},
    {"orthogonal", of(Reflect), [](Cursor&, Directive& directive) { directive.orthogonal = true; }},
    {"in", of(ReplicateSync), parseItems<&Directive::syncIn>, true},
    {"in", of(Gmove), nullptr},
    {"out", of(Gmove), nullptr},
    {"out", of(ReplicateSync), parseItems<&Directive::syncOut>, true},
    {"schedule", of(DeviceLoop), parseSchedule},
    {"cost", of(DeviceLoop), parseExpression<&Directive::cost>},
    {"map_threads", of(DeviceLoop), nullptr},
    {"expand", kLoops, nullptr},
    {"margin", kLoops, nullptr},
    {"peel_and_wait", kLoops, nullptr},
    {"threads", kLoops, nullptr},
    {"acc", of(Loop, Reflect, Reduction, Bcast, Barrier), nullptr},
    {"nocomm", of(Task), nullptr},
    {"async", of(Reflect, Reduction, Bcast, Gmove), nullptr},
    {"profile", kLoops | of(Task, Reflect, Reduction, Bcast, Barrier, Gmove), nullptr},
});

bool allows(const Clause& clause, const Directive& directive) {
  return (clause.directives & of(directive.kind)) != 0;
}

UserError unexpected(const Token& token, const Directive& directive) {
  std::vector<std::string_view> legal;
  for (const Clause& clause : kClauses)
    if (allows(clause, directive) && clause.parse != nullptr) legal.push_back(clause.name);
  return {token.where, fmt::format("unexpected '{}' in a '{}' directive{}{}", token.text, directive.name,
                                   legal.empty() ? "" : "; its clauses are ", fmt::join(legal, ", "))};
}

xmp_rt_operator parseOperator(Cursor& cursor) {
  if (cursor.accept("-")) return XMP_RT_SUM;
  std::vector<std::string> spellings;
  for (int number = 0; number < XMP_RT_OPERATORS; ++number) {
    const auto op = static_cast<xmp_rt_operator>(number);
    if (cursor.accept(spellings.emplace_back(ir::spellingOf(op)))) return op;
  }
  const std::string word = lowercase(cursor.peek().text);
  if (word == "firstmax" || word == "firstmin" || word == "lastmax" || word == "lastmin")
    throw unsupported(cursor.peek().where, fmt::format("the reduction '{}'", word));
  cursor.expected(fmt::format("a reduction operator: - {}", fmt::join(spellings, " ")));
}

}  // namespace

void parseReduction(Cursor& cursor, Directive& directive) {
  cursor.expect("(");
  const xmp_rt_operator op = parseOperator(cursor);
  cursor.expect(":");
  do {
    directive.reductions.push_back({op, cursor.item()});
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
    if (clause->parse == nullptr) throw unsupported(word.where, fmt::format("the '{}' clause", clause->name));
    if (const auto [first, isNew] = seen.emplace(clause->name, word.where); !isNew && !clause->repeats)
      throw UserError{word.where, fmt::format("'{}' may be given only once", clause->name), first->second,
                      "it was first given here"};
    clause->parse(cursor, directive);
  }
}

}  // namespace xmp
