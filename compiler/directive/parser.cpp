#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "directive/clauses.h"
#include "directive/local_view.h"

namespace xmp {
namespace {

using enum Directive::Kind;

/// `name[...], ...`, or `[...] :: name, ...`. A target, introduced by `word`, stands before the `::`.
void parseObjects(Cursor& cursor, Directive& directive, std::string_view word) {
  const auto parseTarget = [&](bool mayBeQualified) {
    if (word.empty()) return;
    cursor.expect(word);
    const char* what = word == "with" ? "a template's name" : "a node array's name";
    directive.on = Reference{mayBeQualified ? cursor.path(what) : Expression{{cursor.identifier(what)}}};
    cursor.subscripts(*directive.on);
  };
  if (cursor.peek().isIdentifier) {
    do {
      directive.objects.push_back(cursor.reference("a name"));
      if (directive.objects.back().subscripts.empty()) cursor.expected("'[' or '('");
      std::optional<Reference>& source = directive.sources.emplace_back();
      if (directive.kind != Nodes || !cursor.accept("=")) continue;
      source = cursor.reference("a node array's name, or '*'");
      if (source->isExecutingSet() && cursor.accept("*")) source.reset();
    } while (word.empty() && cursor.accept(","));
    return parseTarget(true);
  }
  Reference shape;
  cursor.subscripts(shape);
  if (shape.subscripts.empty()) cursor.expected("a name");
  parseTarget(word == "with");
  if (!cursor.acceptColons()) cursor.expected("'::' and a list of names");
  do {
    shape.name = cursor.path("a name");
    directive.objects.push_back(shape);
  } while (cursor.accept(","));
  directive.sources.resize(directive.objects.size());
}

/// `tag.member` is no expression.
void markArray(Cursor& cursor, Reference& array) {
  if (array.name.tokens.size() != 3 || array.name.tokens[1].text != ".") cursor.mark(array.name);
}

void markSubscripts(Cursor& cursor, Reference& reference) {
  for (Subscript& subscript : reference.subscripts) cursor.mark(subscript);
}

void parseShapes(Cursor& cursor, Directive& directive) {
  parseObjects(cursor, directive, "");
  for (auto& source : directive.sources)
    if (source) markSubscripts(cursor, *source);
  for (Reference& object : directive.objects) {
    if (directive.kind == Shadow) markArray(cursor, object);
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
  if (!hasArgument || (format.kind == Gblock && tokens[2].text == "*" && tokens.size() == 4)) return format;
  cursor.mark(format.argument.emplace(Expression{{tokens.begin() + 2, tokens.end() - 1}}));
  return format;
}

void parseDistribute(Cursor& cursor, Directive& directive) {
  parseObjects(cursor, directive, "onto");
  for (const Subscript& subscript : directive.objects.front().subscripts)
    directive.formats.push_back(parseFormat(cursor, subscript));
}

void parseTemplateFix(Cursor& cursor, Directive& directive) {
  Reference formats;
  if (cursor.peek().text == "(") cursor.subscripts(formats);
  while (cursor.accept("[")) {
    do {
      formats.subscripts.push_back(cursor.subscript());
    } while (cursor.accept(","));
    cursor.expect("]");
  }
  for (const Subscript& subscript : formats.subscripts)
    directive.formats.push_back(parseFormat(cursor, subscript));
  Reference& shape = directive.objects.emplace_back(cursor.reference("a template's name"));
  if (directive.formats.empty() && shape.subscripts.empty())
    cursor.expected("a shape, or formats before the name");
  markSubscripts(cursor, shape);
}

void parseAsyncs(Cursor& cursor, Directive& directive) {
  cursor.list([&] { cursor.mark(directive.asyncs.emplace_back(cursor.expression())); });
}

/// Descriptors always last as long as their arrays.
void parseHint(Cursor& cursor, Directive& /*directive*/) {
  cursor.acceptColons();
  do {
    cursor.path("a name");
  } while (cursor.accept(","));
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
  const auto parseSide = [&] {
    Reference& side =
        directive.objects.emplace_back(Reference{cursor.path("a variable, an element or a section")});
    if (cursor.peek().text == "[") cursor.subscripts(side);
    cursor.mark(side.name);
    markSubscripts(cursor, side);
  };
  parseSide();
  cursor.expect("=");
  if (cursor.peek().isIdentifier) {
    parseSide();
  } else {
    cursor.mark(directive.value.emplace(cursor.expression()));
  }
  if (!cursor.atEnd()) cursor.expected("';', since a gmove copies without computing");
}

/// Colons pair up in order, and get index names of their own.
void nameColons(Directive& directive) {
  const auto name = [](Reference& reference) {
    int count = 0;
    for (Subscript& each : reference.subscripts)
      if (each.isWhole())
        each = {each.where, false, false, Expression{{{fmt::format(":{}", ++count), each.where, true}}}};
    return count;
  };
  const int targets = name(directive.on.value());
  for (Reference& object : directive.objects)
    if (name(object) != targets)
      throw UserError{object.name.where(), "the array and the template need the same number of colons"};
}

void parseAlign(Cursor& cursor, Directive& directive) {
  parseObjects(cursor, directive, "with");
  nameColons(directive);
  std::vector<std::string> dummies;
  for (const Subscript& source : directive.objects.front().subscripts) {
    if (source.isStar) continue;
    if (source.isRange || !source.first || !source.first->isName())
      throw UserError{source.where, "expected an index name or '*'"};
    if (std::ranges::count(dummies, source.first->text()) != 0)
      throw UserError{source.where, fmt::format("'{}' names two dimensions", source.first->text())};
    dummies.push_back(source.first->text());
  }
  for (Subscript& target : directive.on.value().subscripts) {
    if (!separateIndex(target, dummies))
      throw UserError{target.where, "expected an index name with an optional offset, such as 'i + 1'"};
    if (!target.index && !target.isStar)
      throw UserError{target.where, "expected one of the array's index names, or '*'"};
    cursor.mark(target);
  }
  for (Reference& object : directive.objects) markArray(cursor, object);
}

void parseIndices(Cursor& cursor, Directive& directive) {
  const auto parseIndex = [&] { directive.indices.push_back(cursor.identifier("a loop index")); };
  if (cursor.peek().text == "(") return cursor.list(parseIndex);
  while (cursor.accept("[")) {
    do {
      parseIndex();
    } while (cursor.accept(","));
    cursor.expect("]");
  }
}

void parseList(Cursor& cursor, Directive& directive) { directive.items = cursor.items(); }

void parseNothing(Cursor& /*cursor*/, Directive& /*directive*/) {}

struct Form {
  std::string_view name;
  Directive::Kind kind = Barrier;
  void (*parseHead)(Cursor&, Directive&) = nullptr;  ///< What stands before the clauses.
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
    {"template_fix", TemplateFix, parseTemplateFix},
    {"static_desc", Hint, parseHint},
    {"save_desc", Hint, parseHint},
    {"tasks", Tasks, parseNothing},
    {"array", Array, parseNothing},
    {"reduce_shadow", ReduceShadow, parseList},
    {"device reduce_shadow", ReduceShadow, parseList},
    {"wait_async", WaitAsync, parseAsyncs},
    {"device wait_async", WaitAsync, parseAsyncs},
    {"device atomic", Atomic, parseNothing},
    {"device host_data", HostData, parseList},
    {"device spawn", Spawn, parseNothing},
    {"coarray", Coarray, parseCoarray},
    {"image", Image, parseImage},
    {"post", Post, parsePartner},
    {"wait", Wait, parsePartner},
    {"lock", Lock, parseLock},
    {"unlock", Unlock, parseLock},
});

const Form& parseName(Cursor& cursor) {
  const Location where = cursor.peek().where;
  std::string name = cursor.accept("device") || cursor.accept("acc") ? "device " : "";
  name += lowercase(cursor.identifier("a directive's name").text);
  const auto distance = [&](const Form& form) { return llvm::StringRef(name).edit_distance(form.name); };
  const Form& form = *std::ranges::min_element(kForms, {}, distance);
  if (form.name != name)
    throw UserError{where,
                    fmt::format("unknown directive '{}'{}", name,
                                distance(form) <= 2 ? fmt::format("; did you mean '{}'?", form.name) : "")};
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
  std::set<std::string> bound;
  for (Subscript& subscript : directive.on->subscripts) {
    const bool isPlain =
        subscript.isWhole() || (!subscript.isRange && separateIndex(subscript, counters) &&
                                (!subscript.index || bound.insert(subscript.index->text).second));
    if (!isPlain && (directive.kind == DeviceLoop || directive.reshaping))
      throw UserError{
          subscript.where,
          "expected '*', one position, or an index of its own with an optional offset, such as 'i + 1'"};
    directive.needsTasks |= !isPlain;
  }
  const auto star = std::ranges::find_if(directive.on->subscripts, &Subscript::isStar);
  if (directive.needsTasks && !directive.reductions.empty() && star != directive.on->subscripts.end())
    throw unsupported(star->where, "a reduction with '*' beside a range or a general subscript");
}

/// `threads` and `acc` make a device loop of a plain one.
void promoteLoop(const Cursor& cursor, Directive& directive) {
  int depth = 0;
  for (size_t ahead = 0; !cursor.peek(ahead).text.empty(); depth += depthChange(cursor.peek(ahead++))) {
    const std::string word = lowercase(cursor.peek(ahead).text);
    if (depth > 0 || (word != "threads" && word != "acc") ||
        (ahead > 0 && lowercase(cursor.peek(ahead - 1).text) == "on"))
      continue;
    directive.onCpuOnly = word == "threads" && (directive.kind == Loop || directive.onCpuOnly);
    directive.kind = DeviceLoop;
  }
}

}  // namespace

Directive parseDirective(Location where, std::vector<Token> tokens, Location end,
                         const std::vector<std::string>& counters, bool isCxx) {
  constexpr size_t kMostTokens = 4096;
  if (tokens.size() > kMostTokens)
    throw UserError{where, fmt::format("a directive may have at most {} tokens", kMostTokens)};
  if (!tokens.empty() && tokens.back().text == ";")
    throw UserError{tokens.back().where, "a directive ends with its line; remove the ';'"};
  Directive directive;
  directive.where = where;
  directive.text = spelled(tokens);
  Cursor cursor(std::move(tokens), end, directive.expressions, isCxx);
  const Form& form = parseName(cursor);
  directive.kind = form.kind;
  directive.name = form.name;
  if (directive.kind == Loop) promoteLoop(cursor, directive);
  form.parseHead(cursor, directive);
  parseClauses(cursor, directive);
  if (!cursor.atEnd()) cursor.expected("a clause");

  if (directive.ratio && directive.schedule != XMP_RT_UNSCHEDULED && directive.schedule != XMP_RT_STATIC)
    throw UserError{directive.ratio->where(),
                    "a 'ratio' fixes the split, so the schedule can only be 'static'"};
  if (!directive.on && ((directive.kind == Loop && !directive.byTasks) || directive.kind == Task ||
                        directive.kind == Array || directive.reshaping))
    cursor.expected("an 'on' clause");
  if (directive.kind == ReplicateSync && directive.syncIn.empty() && directive.syncOut.empty())
    cursor.expected("'in' or 'out'");
  if (directive.reshaping && directive.on->parenthesised) std::ranges::reverse(directive.widths);
  if (directive.isLoop()) bindIndices(directive, counters);
  for (auto* reference : {&directive.on, &directive.from})
    if (*reference && !directive.isDeclarative()) markSubscripts(cursor, **reference);
  return directive;
}

}  // namespace xmp
