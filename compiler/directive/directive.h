#pragma once

#include <optional>
#include <string>
#include <vector>

#include "abi.h"
#include "support/diagnostics.h"

namespace xmp {

/// A token of a directive, after macro expansion.
struct Token {
  std::string text;
  Location where = 0;
  bool isIdentifier = false;
  int origin = -1;  ///< Its place among the directive's Clang tokens. -1: a 0 that the parser put in.
};

/// C that the directive parser only delimits.
struct Expression {
  std::vector<Token> tokens;
  int slot = -1;  ///< Its place in Directive::expressions, once Clang is to parse it.

  Location where() const { return tokens.front().where; }
  bool isName() const { return tokens.size() == 1 && tokens[0].isIdentifier; }
  /// Safe as an operand.
  std::string text() const;
};

/// `*`, `first`, or a range `first:second:step` with any part absent.
struct Subscript {
  Location where = 0;
  bool isStar = false;
  bool isRange = false;
  std::optional<Expression> first{}, second{}, step{};
  std::optional<Token> index{};  ///< In `on` and `with`: `first` is then the offset from this index.

  bool isWhole() const { return isRange && !first && !second && !step; }
};

/// A name with subscripts. They are in C order in both bracket styles.
struct Reference {
  Expression name;
  bool parenthesised = false;
  std::vector<Subscript> subscripts{};

  const std::string& text() const { return name.tokens[0].text; }
};

/// A variable, member or element, perhaps followed by sections.
struct Item {
  Expression object;
  std::vector<Subscript> sections{};
};

struct ReductionItem {
  xmp_rt_operator op = XMP_RT_SUM;
  Item item;
};

struct ReflectWidth {
  bool periodic = false;
  Subscript widths;
};

/// How a dimension is distributed.
struct Format {
  enum class Kind { Whole, Block, Cyclic, Gblock };
  Kind kind = Kind::Whole;
  std::optional<Expression> argument{};
};

struct Directive {
  enum class Kind {
    Nodes,
    Template,
    Distribute,
    Align,
    Shadow,  // Declarative.
    Loop,
    DeviceLoop,
    Task,
    Replicate,  // Followed by a statement.
    Reflect,
    Reduction,
    Bcast,
    Barrier,
    ReplicateSync,
    Allocate,
    ResetWeight,
    Gmove,
  };
  Kind kind = Kind::Barrier;
  std::string name;
  Location where = 0;

  std::vector<Reference> objects;  ///< What a declarative directive declares or maps, or a gmove's sides.
  std::vector<Format> formats;
  std::optional<Reference> on;  ///< Also `onto` and `with`.
  std::optional<Reference> from;
  std::vector<Token> indices;  ///< The ones that a loop lists.
  std::vector<Item> items;     ///< The list in parentheses after the directive's name.
  std::vector<Item> privates, firstPrivates, syncIn, syncOut;
  std::vector<ReductionItem> reductions;
  std::optional<Expression> ratio;  ///< Also the operand of `reset_weight`.
  std::optional<Expression> condition, cost, chunk;
  xmp_rt_schedule schedule = XMP_RT_UNSCHEDULED;
  std::vector<ReflectWidth> widths;
  bool orthogonal = false;

  std::vector<Expression> expressions;

  bool isDeclarative() const { return kind <= Kind::Shadow; }
  bool isLoop() const { return kind == Kind::Loop || kind == Kind::DeviceLoop; }
  bool isConstruct() const { return kind >= Kind::Loop && kind <= Kind::Replicate; }
};

/// `counters` are those of the `for` loops in the statement after the directive. Throws UserError.
Directive parseDirective(Location where, std::vector<Token> tokens, Location end,
                         const std::vector<std::string>& counters);

}  // namespace xmp
