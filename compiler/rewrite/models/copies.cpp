#include "rewrite/models/copies.h"

#include "frontend/standard_types.h"
#include "rewrite/models/uses.h"

namespace xmp::models {
namespace {

using clang::Stmt;
using clang::VarDecl;

class CopyText {
 public:
  CopyText(const File& file, const Stmt* statement) : file_(file), statement_(statement) {}

  void addListed(const ModelDirective& directive, const std::set<std::string>& except, bool hasReductions) {
    for (const ModelClause& clause : directive.clauses)
      for (const std::vector<Token>& item : clause.items) {
        const bool copies = clause.name == "private" || clause.name == "firstprivate" ||
                            (hasReductions && clause.name == "reduction");
        const clang::Expr* use = copies && !except.contains(item[0].text)
                                     ? findName(file_.context, statement_, item[0].text)
                                     : nullptr;
        if (use == nullptr) continue;
        const bool isSection = item.size() > 3 && item[1].text == "[" && use->getType()->isPointerType();
        if (item.size() > 1 && item[1].text != "[" && clause.name != "reduction")
          throw unsupported(item[1].where, "a private member of a struct");
        if (clause.name == "reduction") {
          if (item.size() == 1) addTotal(use, clause.modifier);
        } else if (isSection) {
          addSection(use, item, clause.name == "firstprivate");
        } else if (clause.name == "private" || variableOf(use) == nullptr ||
                   mayWrite(statement_, variableOf(use))) {
          add(use, clause.name == "firstprivate");
        }
      }
  }

  void add(const clang::Expr* use, bool keepsValue) {
    const std::string name = note(use);
    if (!keepsValue) return declare("{0} {1};", name);
    if (!use->getType()->isArrayType()) return declare("{0} xmp__{1} = {1}, {1} = xmp__{1};", name);
    if (!use->getType().isTriviallyCopyableType(file_.context))
      throw unsupported(at(use), "a 'firstprivate' array that cannot be copied as bytes");
    declare("{0} *xmp__{1} = &{1}, {1}; __builtin_memcpy({1}, xmp__{1}, sizeof {1});", name);
  }

  Copies result;

 private:
  std::string note(const clang::Expr* use) {
    if (variableOf(use) != nullptr) result.variables.insert(variableOf(use));
    return nameOf(declarationOf(use));
  }

  /// `{0}` stands for the variable's type, and `{1}` for its name.
  void declare(const std::string& form, const std::string& name) {
    result.opening +=
        " " + fmt::format(fmt::runtime(form), fmt::format("__attribute__((__unused__)) __typeof__({})", name),
                          name);
  }

  void addSection(const clang::Expr* use, std::span<const Token> item, bool keepsValue) {
    const std::span bounds = item.subspan(2, item.size() - 3);
    const auto colon = std::ranges::find(bounds, ":", &Token::text);
    if (colon == bounds.end() || colon + 1 == bounds.end() ||
        std::ranges::count(bounds, ":", &Token::text) != 1)
      throw unsupported(item[1].where, "a private section other than 'p[first:length]'");
    const std::string name = note(use);
    const std::string first = colon == bounds.begin() ? "0" : spelled({bounds.begin(), colon});
    result.opening += fmt::format(" const long xmp__{0}_first = {1}; __typeof__(*{0}) xmp__{0}[{2}];", name,
                                  first, spelled({colon + 1, bounds.end()}));
    if (keepsValue)
      result.opening +=
          fmt::format(" __builtin_memcpy((void*)xmp__{0}, {0} + xmp__{0}_first, sizeof xmp__{0});", name);
    declare("{0} {1} = xmp__{1} - xmp__{1}_first;", name);
  }

  /// One gang may as well update the variable itself, if that is all that it does.
  void addTotal(const clang::Expr* use, const std::string& op) {
    const VarDecl* variable = variableOf(use);
    if (!plainType(file_.context, use->getType())->isArithmeticType() ||
        (variable != nullptr && reductionOperatorOf(file_.context, statement_, variable) == op))
      return;
    const std::string name = nameOf(declarationOf(use));
    const bool compares = op == "max" || op == "min";
    const char* start = compares ? "*xmp__{1}" : op == "&" ? "~0" : op == "*" || op == "&&" ? "1" : "0";
    declare(fmt::format("{{0}} *xmp__{{1}} = &{{1}}, {{1}} = {};", start), name);
    result.closing +=
        compares ? fmt::format(" if ({0} {1} *xmp__{0}) *xmp__{0} = {0};", name, op == "max" ? ">" : "<")
                 : fmt::format(" *xmp__{0} = *xmp__{0} {1} {0};", name, op == "-" ? "+" : op);
  }

  const File& file_;
  const Stmt* statement_;
};

/// Whether a directive gives a variable a place on the device, so that the code there has no copy.
bool maps(const ModelDirective& directive, const VarDecl* variable) {
  return llvm::any_of(directive.clauses, [&](const ModelClause& clause) {
    const llvm::StringRef name = clause.name;
    const bool isData = name.contains("copy") || name.contains("create") || name == "present" ||
                        name == "map" || name == "device_resident" || name == "link" ||
                        name == "has_device_addr" ||
                        (directive.is({"declare"}) && (name == "target" || name == "to" || name == "enter"));
    return isData && llvm::any_of(clause.items, [&](const std::vector<Token>& item) {
             return item.size() == 1 && item[0].text == nameOf(variable);
           });
  });
}

/// By a directive that is not the construct's own.
bool isMapped(const File& file, const ModelDirective& directive, const Stmt* statement,
              const Surroundings& around, const VarDecl* variable) {
  if (llvm::any_of(around.data, [&](const ModelDirective* each) { return maps(*each, variable); }))
    return true;
  bool isInRange = false;
  for (const ModelDirective* each : file.constructs.all) {
    if (each->model != directive.model) continue;
    // Compilers copy a reduction's result out, whichever loop of the construct has the clause.
    if (each->lists({"reduction"}, nameOf(variable)) && each->model == Model::OpenAcc &&
        isWithin(file.context, each->where, statement))
      return true;
    if (!each->is({"declare"})) continue;
    if (maps(*each, variable) &&
        (variable->hasGlobalStorage() || isWithin(file.context, each->where, around.function->getBody())))
      return true;
    if (each->is({"target"}) && (each->clauses.empty() || each->is({"begin"})) &&
        isBefore(file.context, each->where, at(variable)))
      isInRange = !each->is({"end"});
  }
  return isInRange && variable->hasGlobalStorage();
}

/// OpenMP 4.5, section 2.15.5, and OpenACC 3.3, section 2.6.2.
bool copiesScalars(const ModelDirective& directive, const VarDecl* variable) {
  if (directive.model == Model::OpenAcc) return !directive.is({"kernels"});
  const char* kind = variable->getType()->isPointerType() ? "pointer" : "scalar";
  return directive.is({"target"}) && llvm::none_of(directive.clauses, [&](const ModelClause& clause) {
           const std::string behaviour = clause.modifier.empty() ? clause.argument() : clause.modifier;
           return clause.name == "defaultmap" && (clause.modifier.empty() || clause.argument() == kind) &&
                  behaviour != "firstprivate" && behaviour != "default" && behaviour != "none";
         });
}

}  // namespace

Copies copiesOfRegion(const File& file, const ModelDirective& directive, const Stmt* statement,
                      const Surroundings& around) {
  CopyText text(file, statement);
  if (!directive.isLoop() && (directive.model == Model::OpenAcc || !directive.is({"parallel"})))
    text.addListed(directive, {}, true);
  for (const VarDecl* variable : outerVariablesOf(file.context, statement)) {
    const std::string name = nameOf(variable);
    const clang::Expr* use = findName(file.context, statement, name);
    const auto* reference = dyn_cast_or_null<clang::DeclRefExpr>(use);
    const bool isNodesTotal =
        around.divided != nullptr &&
        llvm::any_of(around.divided->directive.reductions,
                     [&](const ReductionItem& each) { return each.item.object.tokens[0].text == name; });
    if (reference == nullptr || reference->hasQualifier() || !use->getType()->isScalarType() ||
        isNodesTotal || !copiesScalars(directive, variable) || !mayWrite(statement, variable) ||
        maps(directive, variable) ||
        directive.lists({"private", "firstprivate", "lastprivate", "reduction", "linear"}, name) ||
        isMapped(file, directive, statement, around, variable))
      continue;
    text.add(use, readsFirst(statement, variable));
  }
  return text.result;
}

Copies copiesOfLoop(const File& file, const ModelDirective& directive, const Stmt* statement,
                    const Surroundings& around) {
  CopyText text(file, statement);
  text.addListed(directive, around.privates, false);
  return text.result;
}

}  // namespace xmp::models
