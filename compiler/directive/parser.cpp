#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <array>
#include <map>

#include "directive/clauses.h"

namespace xmp {
namespace {

using enum Directive::Kind;

/// `name[...], ...`, or `[...] :: name, ...`. A target, introduced by `word`, stands before the `::`.
void parseObjects(Cursor& cursor, Directive& directive, std::string_view word) {
  const auto parseTarget = [&] {
    if (word.empty()) return;
    cursor.expect(word);
    directive.on = cursor.reference(word == "with" ? "a template's name" : "a node array's name");
  };
  const auto refuseCombined = [&] {
    if (cursor.peek().text == ",") throw unsupported(cursor.peek().where, "a combined directive");
  };
  if (cursor.peek().isIdentifier) {
    do {
      directive.objects.push_back(cursor.reference("a name"));
      if (cursor.peek().text == ".") throw unsupported(cursor.peek().where, "mapping a struct's member");
      if (directive.objects.back().subscripts.empty()) cursor.expected("'[' or '('");
    } while (word.empty() && cursor.accept(","));
    parseTarget();
    return;
  }
  Reference shape;
  cursor.subscripts(shape);
  if (shape.subscripts.empty()) cursor.expected("a name");
  parseTarget();
  refuseCombined();
  if (!cursor.accept(":") || !cursor.accept(":")) cursor.expected("'::' and a list of names");
  do {
    shape.name = {{cursor.identifier("a name")}};
    directive.objects.push_back(shape);
  } while (cursor.accept(","));
}

void markSubscripts(Cursor& cursor, Reference& reference) {
  for (Subscript& subscript : reference.subscripts) cursor.mark(subscript);
}

void parseShapes(Cursor& cursor, Directive& directive) {
  parseObjects(cursor, directive, "");
  if (cursor.peek().text == "=")
    throw unsupported(cursor.peek().where, "a node array made of another's nodes");
  for (Reference& object : directive.objects) {
    if (directive.kind == Shadow) cursor.mark(object.name);
    markSubscripts(cursor, object);
  }
}

Format parseFormat(Cursor& cursor, const Subscript& subscript) {
  using enum Format::Kind;
  static const std::map<std::string, Format::Kind> kKinds{
      {"block", Block}, {"cyclic", Cyclic}, {"gblock", Gblock}};
  if (subscript.isStar) return {};
  const std::vector<Token> tokens =
      subscript.first && !subscript.isRange ? subscript.first->tokens : std::vector<Token>(1);
  const auto kind = kKinds.find(lowercase(tokens[0].text));
  const bool hasArgument = tokens.size() > 3 && tokens[1].text == "(" && tokens.back().text == ")";
  if (kind == kKinds.end() || (!hasArgument && (tokens.size() > 1 || kind->second == Gblock)))
    throw UserError{subscript.where,
                    "expected 'block', 'block(n)', 'cyclic', 'cyclic(n)', 'gblock(sizes)' or '*'"};
  Format format{kind->second};
  if (!hasArgument) return format;
  if (tokens.size() == 4 && tokens[2].text == "*")
    throw unsupported(tokens[2].where, "a gblock whose sizes are fixed later");
  cursor.mark(format.argument.emplace(Expression{{tokens.begin() + 2, tokens.end() - 1}}));
  return format;
}

void parseDistribute(Cursor& cursor, Directive& directive) {
  parseObjects(cursor, directive, "onto");
  for (const Subscript& subscript : directive.objects.front().subscripts)
    directive.formats.push_back(parseFormat(cursor, subscript));
}

void parseWeight(Cursor& cursor, Directive& directive) {
  cursor.expect("(");
  cursor.mark(directive.ratio.emplace(cursor.expression()));
  cursor.expect(")");
}

/// The assignment follows the clauses, after a semicolon.
void parseGmove(Cursor& cursor, Directive& directive) {
  parseClauses(cursor, directive);
  cursor.expect(";");
  for (const std::string_view after : {"=", ""}) {
    Reference& side = directive.objects.emplace_back(cursor.reference("a variable, an element or a section"));
    if (cursor.peek().text == "." || cursor.peek().text == "->")
      throw unsupported(cursor.peek().where, "a struct's member in a gmove");
    if (cursor.peek().text != after) cursor.expected(after.empty() ? "';'" : "'='");
    cursor.take();
    cursor.mark(side.name);
    markSubscripts(cursor, side);
  }
}

void parseAlign(Cursor& cursor, Directive& directive) {
  parseObjects(cursor, directive, "with");
  std::vector<std::string> dummies;
  for (const Subscript& source : directive.objects.front().subscripts) {
    if (source.isWhole()) throw unsupported(source.where, "':' in 'align'");
    if (source.isStar) continue;
    if (source.isRange || !source.first || !source.first->isName())
      throw UserError{source.where, "expected an index name or '*'"};
    if (std::ranges::count(dummies, source.first->text()) != 0)
      throw UserError{source.where, fmt::format("'{}' names two dimensions", source.first->text())};
    dummies.push_back(source.first->text());
  }
  for (Subscript& target : directive.on.value().subscripts) {
    separateIndex(target, dummies);
    if (!target.index && !target.isStar)
      throw UserError{target.where, "expected one of the array's index names, or '*'"};
    cursor.mark(target);
  }
  for (Reference& object : directive.objects) cursor.mark(object.name);
}

void parseIndices(Cursor& cursor, Directive& directive) {
  if (cursor.peek().text == "(")
    cursor.list([&] { directive.indices.push_back(cursor.identifier("a loop index")); });
}

void parseList(Cursor& cursor, Directive& directive) { directive.items = cursor.items(); }

void parseNothing(Cursor& /*cursor*/, Directive& /*directive*/) {}

struct Form {
  std::string_view name;
  Directive::Kind kind = Barrier;
  void (*parseHead)(Cursor&, Directive&) = nullptr;  ///< What stands before the clauses. Null: not built.
};

constexpr auto kForms = std::to_array<Form>({
    {"nodes", Nodes, parseShapes},
    {"template", Template, parseShapes},
    {"distribute", Distribute, parseDistribute},
    {"align", Align, parseAlign},
    {"shadow", Shadow, parseShapes},
    {"loop", Loop, parseIndices},
    {"task", Task, parseNothing},
    {"reflect", Reflect, parseList},
    {"reduction", Reduction, parseReduction},
    {"bcast", Bcast, parseList},
    {"barrier", Barrier, parseNothing},
    {"device loop", DeviceLoop, parseIndices},
    {"device replicate", Replicate, parseList},
    {"device replicate_sync", ReplicateSync, parseNothing},
    {"device reflect", Reflect, parseList},
    {"device reduction", Reduction, parseReduction},
    {"device bcast", Bcast, parseList},
    {"device barrier", Barrier, parseNothing},
    {"device allocate", Allocate, parseList},
    {"device reset_weight", ResetWeight, parseWeight},
    {"gmove", Gmove, parseGmove},
    {"device gmove", Gmove, parseGmove},
    {"device atomic"},
    {"device host_data"},
    {"device spawn"},
    {"acc"},
    {"array"},
    {"coarray"},
    {"image"},
    {"local_alias"},
    {"lock"},
    {"post"},
    {"reduce_shadow"},
    {"save_desc"},
    {"static_desc"},
    {"tasks"},
    {"template_fix"},
    {"unlock"},
    {"wait"},
    {"wait_async"},
});

const Form& parseName(Cursor& cursor) {
  const Location where = cursor.peek().where;
  std::string name = cursor.accept("device") ? "device " : "";
  name += lowercase(cursor.identifier("a directive's name").text);
  const auto distance = [&](const Form& form) { return llvm::StringRef(name).edit_distance(form.name); };
  const Form& form = *std::ranges::min_element(kForms, {}, distance);
  if (form.name != name)
    throw UserError{where,
                    fmt::format("unknown directive '{}'{}", name,
                                distance(form) <= 2 ? fmt::format("; did you mean '{}'?", form.name) : "")};
  if (form.parseHead == nullptr) throw unsupported(where, fmt::format("the '{}' directive", name));
  return form;
}

/// Settles which subscripts of `on` follow an index.
void bindIndices(Directive& directive, const std::vector<std::string>& counters) {
  std::vector<std::string> names;
  for (const Token& index : directive.indices) {
    if (std::ranges::count(names, index.text) != 0)
      throw UserError{index.where, fmt::format("'{}' is listed twice", index.text)};
    names.push_back(index.text);
  }
  if (!directive.on) return;
  for (Subscript& subscript : directive.on->subscripts) separateIndex(subscript, counters);
}

}  // namespace

Directive parseDirective(Location where, std::vector<Token> tokens, Location end,
                         const std::vector<std::string>& counters) {
  Directive directive;
  directive.where = where;
  Cursor cursor(std::move(tokens), end, directive.expressions);
  const Form& form = parseName(cursor);
  directive.kind = form.kind;
  directive.name = form.name;
  form.parseHead(cursor, directive);
  parseClauses(cursor, directive);
  if (!cursor.atEnd()) cursor.expected("a clause");

  if (directive.ratio && directive.schedule != XMP_RT_UNSCHEDULED && directive.schedule != XMP_RT_STATIC)
    throw UserError{directive.ratio->where(),
                    "a 'ratio' fixes the split, so the schedule can only be 'static'"};
  if (!directive.on && (directive.kind == Loop || directive.kind == Task)) cursor.expected("an 'on' clause");
  if (directive.kind == ReplicateSync && directive.syncIn.empty() && directive.syncOut.empty())
    cursor.expected("'in' or 'out'");
  if (directive.isLoop()) bindIndices(directive, counters);
  for (auto* reference : {&directive.on, &directive.from})
    if (*reference && !directive.isDeclarative()) markSubscripts(cursor, **reference);
  return directive;
}

}  // namespace xmp
