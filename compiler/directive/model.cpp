#include "directive/model.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <map>

#include "directive/cursor.h"

namespace xmp {
namespace {

bool isAmong(std::string_view word, Names names) { return std::ranges::count(names, word) > 0; }

/// `tokens` are those between the parentheses.
void readArguments(std::span<const Token> tokens, ModelClause& clause) {
  int depth = 0;
  bool isConditional = false;
  clause.items.emplace_back();
  for (const Token& token : tokens) {
    depth += depthChange(token);
    isConditional |= token.text == "?";
    if (depth == 0 && token.text == ":" && !isConditional && clause.modifier.empty()) {
      clause.modifier = clause.argument();
      clause.items.assign(1, {});
    } else if (depth == 0 && token.text == ",") {
      clause.items.emplace_back();
    } else {
      clause.items.back().push_back(token);
    }
  }
}

/// OpenACC 3.3, chapter 2. Each directive's clauses, between spaces.
std::map<std::string, std::string> openAccForms() {
  const std::string data =
      " copy pcopy present_or_copy copyin pcopyin present_or_copyin copyout pcopyout present_or_copyout "
      "create "
      "pcreate present_or_create no_create present deviceptr attach ";
  const std::string queued = " if async wait device_type dtype ";
  const std::string compute = data + queued + "self default ";
  const std::string sizes = "num_gangs num_workers vector_length ";
  const std::string copies = "private firstprivate reduction ";
  const std::string loop =
      " collapse gang worker vector seq independent auto tile private reduction device_type dtype ";
  const std::string device = " device_type dtype device_num if ";
  return {
      {"parallel", compute + sizes + copies},
      {"parallel loop", compute + sizes + copies + loop},
      {"serial", compute + copies},
      {"serial loop", compute + copies + loop},
      {"kernels", compute + sizes},
      {"kernels loop", compute + sizes + loop},
      {"loop", loop},
      {"data", data + queued + "default "},
      {"enter data", queued + "copyin pcopyin present_or_copyin create pcreate present_or_create attach "},
      {"exit data", queued + "copyout delete detach finalize "},
      {"host_data", " use_device if if_present "},
      {"update", queued + "self host device if_present "},
      {"declare", data + "device_resident link "},
      {"routine", " routine gang worker vector seq bind device_type dtype nohost "},
      {"atomic", " read write update capture if "},
      {"cache", " cache "},
      {"wait", " wait async if "},
      {"init", device},
      {"shutdown", device},
      {"set", device + "default_async "}};
}

void checkOpenAcc(const ModelDirective& directive) {
  static const std::map<std::string, std::string> kForms = openAccForms();
  const auto form = kForms.find(directive.name());
  if (form == kForms.end())
    throw UserError{directive.where, fmt::format("unknown OpenACC directive '{}'", directive.name())};
  for (const ModelClause& clause : directive.clauses) {
    if (form->second.find(" " + clause.name + " ") == std::string::npos)
      throw UserError{clause.where,
                      fmt::format("unexpected '{}' in an OpenACC '{}' directive", clause.name, form->first)};
    if (clause.items.empty() && isAmong(clause.name, {"if", "collapse", "tile", "private", "firstprivate",
                                                      "reduction", "use_device"}))
      throw UserError{clause.where, fmt::format("expected '(' after '{}'", clause.name)};
    if (clause.name == "reduction" &&
        !isAmong(clause.modifier, {"+", "-", "*", "max", "min", "&", "|", "^", "&&", "||"}))
      throw UserError{clause.where, "expected a reduction operator and a colon: + * max min & | ^ && ||"};
    if (clause.modifier.find("zero") != std::string::npos)
      throw UserError{
          clause.where,
          "'zero' cannot be honoured, since the device shares the host's memory; set the elements in a loop"};
    // The device would run another function than the one that is called.
    if (clause.name == "bind") throw unsupported(clause.where, "'bind'");
  }
}

void read(std::span<const Token> tokens, ModelDirective& directive) {
  for (size_t at = 0; at < tokens.size();) {
    const Token& word = tokens[at++];
    if (word.text == "," && !directive.words.empty()) continue;
    if (!word.isIdentifier) throw UserError{word.where, "expected a clause"};
    const bool isOfName = directive.words.empty() ||
                          (directive.clauses.empty() && !directive.is({"atomic"}) &&
                           isAmong(word.text, {"teams", "distribute", "parallel", "for", "simd", "loop",
                                               "data", "enter", "exit", "update", "declare", "target",
                                               "sections", "master", "masked", "taskloop"}));
    if (isOfName) directive.words.push_back(word.text);
    const bool hasArguments = at < tokens.size() && tokens[at].text == "(";
    if (!isOfName || hasArguments) directive.clauses.push_back({word.text, word.where});
    if (!hasArguments) continue;
    const size_t first = ++at;
    for (int depth = 1; depth > 0; depth += depthChange(tokens[at++]))
      if (at == tokens.size()) throw UserError{directive.end, "expected ')'"};
    readArguments(tokens.subspan(first, at - 1 - first), directive.clauses.back());
    if (std::ranges::any_of(directive.clauses.back().items, &std::vector<Token>::empty))
      throw UserError{word.where, fmt::format("an argument of '{}' is missing", word.text)};
  }
}

}  // namespace

std::string ModelClause::argument() const {
  std::string all;
  for (const std::vector<Token>& item : items) all += (all.empty() ? "" : ", ") + spelled(item);
  return all;
}

std::string ModelClause::text() const {
  return items.empty() ? name
                       : fmt::format("{}({}{}{})", name, modifier, modifier.empty() ? "" : ": ", argument());
}

std::string ModelDirective::name() const { return llvm::join(words, " "); }

bool ModelDirective::is(Names any) const {
  return std::ranges::any_of(words, [&](const std::string& word) { return isAmong(word, any); });
}

const ModelClause* ModelDirective::find(Names any) const {
  const auto found =
      std::ranges::find_if(clauses, [&](const ModelClause& each) { return isAmong(each.name, any); });
  return found != clauses.end() ? &*found : nullptr;
}

std::vector<std::vector<Token>> ModelDirective::itemsOf(Names any) const {
  std::vector<std::vector<Token>> all;
  for (const ModelClause& clause : clauses)
    if (isAmong(clause.name, any)) llvm::append_range(all, clause.items);
  return all;
}

bool ModelDirective::lists(Names any, std::string_view variable) const {
  return std::ranges::any_of(itemsOf(any), [&](const std::vector<Token>& item) {
    return !item.empty() && item[0].text == variable;
  });
}

bool ModelDirective::isConstruct() const {
  return !words.empty() && !(is({"ordered"}) && has({"depend", "doacross"})) &&
         !is({"barrier",  "taskwait", "taskyield", "flush",        "threadprivate", "declare", "begin",
              "end",      "requires", "cancel",    "cancellation", "depobj",        "scan",    "error",
              "nothing",  "allocate", "enter",     "exit",         "update",        "wait",    "init",
              "shutdown", "set",      "routine",   "cache"});
}

bool ModelDirective::isHint() const {
  if (model == Model::OpenAcc) return is({"data"}) || !isConstruct();
  return is({"declare", "requires"}) || (is({"target"}) && is({"data", "update"}));
}

bool ModelDirective::isOffload() const {
  return !isHint() &&
         (model == Model::OpenAcc ? is({"parallel", "kernels", "serial"}) : is({"target", "teams"}));
}

ModelDirective parseModelDirective(Model model, Location where, std::span<const Token> tokens, Location end) {
  ModelDirective directive{model, where, end};
  try {
    read(tokens, directive);
    if (model == Model::OpenAcc) checkOpenAcc(directive);
  } catch (const UserError& error) {
    directive.flaw = error.message;
    directive.flawWhere = error.where;
  }
  return directive;
}

}  // namespace xmp
