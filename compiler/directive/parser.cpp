#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <array>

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

void parseDistribute(Cursor& cursor, Directive& directive) {
  parseObjects(cursor, directive, "onto");
  for (const Subscript& format : directive.objects.front().subscripts) {
    if (format.isStar) continue;
    const std::string word = format.first && !format.isRange ? lowercase(format.first->tokens[0].text) : "";
    if (word == "block" && format.first->isName()) continue;
    if (word == "block" || word == "cyclic" || word == "gblock")
      throw unsupported(format.where,
                        fmt::format("the '{}' distribution", word == "block" ? "block(n)" : word));
    throw UserError{format.where, "expected 'block' or '*'"};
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
    {"device allocate"},
    {"device atomic"},
    {"device gmove"},
    {"device host_data"},
    {"device reset_weight"},
    {"device spawn"},
    {"acc"},
    {"array"},
    {"coarray"},
    {"gmove"},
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

  if (!directive.on && (directive.kind == Loop || directive.kind == Task)) cursor.expected("an 'on' clause");
  if (directive.kind == ReplicateSync && directive.syncIn.empty() && directive.syncOut.empty())
    cursor.expected("'in' or 'out'");
  if (directive.isLoop()) bindIndices(directive, counters);
  for (auto* reference : {&directive.on, &directive.from})
    if (*reference && !directive.isDeclarative()) markSubscripts(cursor, **reference);
  return directive;
}

}  // namespace xmp
