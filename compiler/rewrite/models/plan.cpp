#include "rewrite/models/plan.h"

namespace xmp::models {

void Planner::erase(const ModelDirective& directive) {
  plan.pragmas.try_emplace(directive.where, directive.end);
}

void Planner::erase(const Placed& placed) {
  plan.pragmas.try_emplace(placed.directive.where,
                           at(stream_.directiveEnds[&placed.directive - stream_.directives.data()]));
}

void Planner::addText(const ModelDirective& directive, const std::string& text) {
  erase(directive);
  plan.pragmas[directive.where].text += text;
}

void Planner::addPragma(const ModelDirective& directive, Model model, const std::string& words,
                        Location where) {
  addText(directive, respelling_.directive(decode(where != 0 ? where : directive.where), words, model));
}

void Planner::keep(const ModelDirective& directive) {
  std::string words = directive.name();
  for (const ModelClause& clause : directive.clauses) {
    // A launch uses variables that the user could not list.
    if (clause.text() == "default(none)") continue;
    words += clause.name == directive.words.back() ? clause.text().substr(clause.name.size())
                                                   : " " + clause.text();
  }
  addPragma(directive, Model::OpenMp, words);
}

void Planner::addPragmaBefore(const clang::Stmt* loop, const std::string& words) {
  if (!source_.askForPlain(loop->getBeginLoc())) throw NotAKernel{at(loop), "a macro writes it"};
  plan.pragmas[at(loop)] = {at(loop), respelling_.directive(loop->getBeginLoc(), words)};
}

void Planner::open(const ModelDirective& directive, const Copies& copies, const Placed* divided) {
  erase(directive);
  if (copies.opening.empty()) return;
  // The copies have their variables' names.
  const std::string marker = lineMarker(file.context.getSourceManager(), decode(directive.where));
  plan.openings[divided != nullptr ? divided->directive.where : directive.where] += fmt::format(
      "{{\n#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Wshadow\"\n{}\n{}\n"
      "#pragma GCC diagnostic pop\n{{",
      marker, copies.opening);
}

void Planner::close(const clang::Stmt* statement, const Copies& copies) {
  if (!copies.opening.empty())
    plan.closings.emplace_back(source_.placeAfter(statement), " }" + copies.closing + " }");
}

std::string Planner::waitFor(const ModelDirective& directive) const {
  std::string clauses;
  for (const ModelClause& clause : directive.clauses)
    if (clause.name == "depend") clauses += " " + clause.text();
  return clauses.empty()
             ? ""
             : respelling_.directive(decode(directive.where), "taskwait" + clauses, Model::OpenMp);
}

void Planner::remarkOn(Location where, const std::string& what, const NotAKernel& cause) {
  if (!makesLoops || cause.reason.empty()) return;
  const clang::SourceManager& sources = file.context.getSourceManager();
  const bool isElsewhere =
      sources.getPresumedLineNumber(decode(cause.where)) > sources.getPresumedLineNumber(decode(where)) + 1 ||
      isBefore(file.context, cause.where, where);
  plan.remarks.push_back({where, what + cause.reason, cause.where, isElsewhere ? "the cause is here" : ""});
}

}  // namespace xmp::models
