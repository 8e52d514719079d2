#pragma once

#include <initializer_list>
#include <string_view>

#include "directive/directive.h"

namespace xmp {

/// The other programming models whose directives may stand for ours.
enum class Model { None, OpenMp, OpenAcc };

using Names = std::initializer_list<std::string_view>;

/// `name`, `name(list)` or `name(modifier: list)`.
struct ModelClause {
  std::string name;
  Location where = 0;
  std::string modifier{};
  std::vector<std::vector<Token>> items{};

  /// The list, as it is written.
  std::string argument() const;
  std::string text() const;
};

/// A directive of OpenMP or OpenACC.
struct ModelDirective {
  Model model = Model::None;
  Location where = 0, end = 0;
  std::vector<std::string> words{};    ///< Of its name, such as `parallel` and `for`.
  std::vector<ModelClause> clauses{};  ///< A word with an argument, as in `critical(name)`, is one too.
  std::string flaw{};                  ///< Unless empty, what is wrong with it at `flawWhere`.
  Location flawWhere = 0;

  std::string name() const;
  /// Whether its name has any of these words.
  bool is(Names any) const;
  /// The first of any of these clauses, or null.
  const ModelClause* find(Names any) const;
  bool has(Names any) const { return find(any) != nullptr; }
  /// The items of all of them.
  std::vector<std::vector<Token>> itemsOf(Names any) const;
  /// Whether one of them lists a variable, or a part of it.
  bool lists(Names any, std::string_view variable) const;

  /// Whether it applies to the statement that follows.
  bool isConstruct() const;
  /// Whether it shares out the iterations of a loop.
  bool isLoop() const { return isConstruct() && is({"for", "distribute", "loop"}); }
  /// Whether it only tells where data or code is, or waits for a device.
  bool isHint() const;
  /// Whether it starts code that is meant for a device.
  bool isOffload() const;
};

/// `tokens` follow `omp` or `acc`. Only OpenACC's names are checked, since the host compiler reads OpenMP
/// too.
ModelDirective parseModelDirective(Model model, Location where, std::span<const Token> tokens, Location end);

}  // namespace xmp
