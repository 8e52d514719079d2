#include <clang/Lex/Preprocessor.h>

#include "frontend/desugar.h"

namespace xmp {
namespace {

/// `name (arrays) clauses`, which has the form of an OpenMP directive.
ModelDirective partsOfReflect(const clang::Preprocessor& preprocessor, const RawPragma& pragma) {
  ModelDirective parts = modelDirectiveOf(preprocessor, pragma);
  if (!parts.flaw.empty()) throw UserError{parts.flawWhere, parts.flaw};
  if (!parts.has({parts.words.back()})) throw UserError{parts.end, "expected '(' and a list of arrays"};
  return parts;
}

/// But for `acc`, which changes nothing.
std::string clausesOfReflect(const ModelDirective& directive) {
  std::string text;
  for (const ModelClause& clause : llvm::drop_begin(directive.clauses))
    if (clause.name != "acc") text += " " + clause.text();
  return text;
}

/// Those of the `reflect_init`s that name an array. If none does, it may have another name there.
std::string clausesFor(const std::vector<Token>& array, const std::vector<ModelDirective>& inits) {
  std::set<std::string> own;
  std::set<std::string> all;
  for (const ModelDirective& init : inits)
    for (const std::vector<Token>& item : init.clauses[0].items)
      (spelled(item) == spelled(array) ? own : all).insert(clausesOfReflect(init));
  const std::set<std::string>& found = own.empty() ? all : own;
  if (found.size() != 1)
    throw UserError{
        array[0].where,
        fmt::format("this file has {} 'reflect_init' for '{}'; write a 'reflect' with its clauses here",
                    found.empty() ? "no" : "more than one kind of", spelled(array))};
  return *found.begin();
}

}  // namespace

void desugarReflects(const clang::Preprocessor& preprocessor, const Recording& recording,
                     Respelling& respelling, Reporter& reporter) {
  std::vector<ModelDirective> inits;
  std::vector<std::pair<const RawPragma*, std::string>> texts;
  for (const std::string_view name : {"reflect_init", "reflect_do"})
    for (const RawPragma& pragma : recording.pragmas)
      if (pragma.isOurs && nameOf(preprocessor, pragma) == name)
        reporter.attempt([&] {
          const ModelDirective parts = partsOfReflect(preprocessor, pragma);
          std::string& text = texts.emplace_back(&pragma, "{").second;
          if (name == "reflect_init") return inits.push_back(parts);
          for (const std::vector<Token>& array : parts.clauses[0].items)
            text += respelling.directive(
                pragma.begin, fmt::format("reflect ({}){}{}", spelled(array), clausesFor(array, inits),
                                          clausesOfReflect(parts)));
        });
  if (reporter.failed()) return;
  for (const auto& [pragma, text] : texts) respelling.replace(pragma->begin, pragma->end, text + "}");
}

}  // namespace xmp
