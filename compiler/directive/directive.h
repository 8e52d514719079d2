#pragma once

#include <optional>
#include <span>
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

/// A name, perhaps qualified or with members, and subscripts. `*` names the executing nodes.
/// They are in C order in both bracket styles.
struct Reference {
  Expression name;
  bool parenthesised = false;
  std::vector<Subscript> subscripts{};

  std::string text() const;
  bool isExecutingSet() const { return name.tokens[0].text == "*"; }
};

/// A variable, member or element, perhaps followed by sections.
struct Item {
  Expression object;
  std::vector<Subscript> sections{};

  /// The object, for a message.
  std::string name() const {
    std::string text;
    for (const Token& token : object.tokens) text += token.text;
    return text;
  }
};

struct ReductionItem {
  xmp_rt_operator op = XMP_RT_SUM;
  Item item;
  std::vector<Item> locations{};
  std::optional<bool> keepsLast{};  ///< Absent under a plain `max` or `min`.
  bool isLocal = false;             ///< Each node keeps its own result, although the loop has `on`.
};

/// Of a `reflect`, or of a loop's `expand` or `margin`.
struct Widths {
  bool isModified = false;  ///< By `/periodic/` or `/unbound/`.
  Expression below, above;
};

/// How a dimension is distributed.
struct Format {
  enum class Kind { Whole, Block, Cyclic, Gblock };
  Kind kind = Kind::Whole;
  std::optional<Expression> argument{};  ///< Absent in `gblock(*)`.
};

struct Directive {
  enum class Kind {
    Nodes,
    Template,
    Distribute,
    Align,
    Shadow,
    Hint,  // Declarative.
    Loop,
    DeviceLoop,
    Task,
    Tasks,
    Atomic,
    Spawn,
    HostData,
    Image,
    Replicate,  // Followed by a statement.
    Reflect,
    Reduction,
    Bcast,
    Barrier,
    ReplicateSync,
    Allocate,
    ResetWeight,
    Gmove,
    Array,
    ReduceShadow,
    TemplateFix,
    WaitAsync,
    Coarray,
    Post,
    Wait,
    Lock,
    Unlock,
  };
  Kind kind = Kind::Barrier;
  /// How the host runs a device loop that a directive of OpenMP or OpenACC implies.
  enum class HostForm {
    None,      ///< The user has written the loop's directive.
    InOrder,   ///< Its independence needs a proof.
    Parallel,  ///< It starts a team of threads.
    Team,      ///< All threads of a team reach it, and wait at its end.
    TeamNoWait,
  };
  std::string name;
  Location where = 0;
  std::string text;  ///< All that follows `xmp`.

  std::vector<Reference> objects;  ///< What a declarative directive declares or maps, or a gmove's sides.
  std::vector<std::optional<Reference>> sources;  ///< What each node array is made of.
  std::optional<Expression> value;                ///< A gmove's right side, if that is no variable.
  std::vector<Format> formats;
  std::optional<Reference> on;  ///< Also `onto` and `with`.
  std::optional<Reference> from;
  std::vector<Token> indices;  ///< The ones that a loop lists.
  std::vector<Item> items;     ///< The list in parentheses after the directive's name.
  std::vector<Item> privates, firstPrivates, lastPrivates, syncIn, syncOut;
  std::vector<ReductionItem> reductions;
  std::optional<Expression> ratio;  ///< Also the operand of `reset_weight`.
  std::optional<Expression> condition, cost, chunk, collapse;
  std::vector<std::string> threadSafe;  ///< The functions that the clause lists.
  xmp_rt_schedule schedule = XMP_RT_UNSCHEDULED;
  std::vector<std::pair<Token, Expression>> threadCounts;  ///< Of `map_threads`.
  std::vector<Widths> widths;
  std::optional<int> reshaping;  ///< XMP_RT_EXPAND, XMP_RT_MARGIN or XMP_RT_PEEL_AND_WAIT.
  std::vector<Expression> asyncs;
  std::vector<Expression>
      cosubscripts;  ///< Of a lock, or the extents of all but a coarray's last codimension.
  std::optional<Expression> tag, acquired, status;
  int mode = XMP_RT_COLLECTIVE;
  bool orthogonal = false;
  bool nocomm = false;
  bool profile = false;
  bool onCpuOnly = false;
  bool needsTasks = false;        ///< A loop's `on` is too general for bounds to express.
  bool byTasks = false;           ///< So a `task` in its body has taken the place of that.
  std::pair<int, int> onOrigins;  ///< The tokens of the `on` clause.
  HostForm hostForm = HostForm::None;
  bool hasOrderedChunks =
      false;                ///< A thread runs several iterations in order, which may depend on each other.
  std::vector<Item> alike;  ///< What the threads of a team must agree on, for one to launch the loop.

  std::vector<Expression> expressions;

  bool isImplied() const { return hostForm != HostForm::None; }
  bool needsProof() const { return hostForm == HostForm::InOrder; }
  /// Whether the runtime chooses between its kernel and OpenMP's threads.
  bool isOffered() const { return hostForm >= HostForm::Parallel; }
  bool isDeclarative() const { return kind <= Kind::Hint; }
  bool mayBeAtFileScope() const { return isDeclarative() || kind == Kind::Allocate || kind == Kind::Coarray; }
  bool isLoop() const { return kind == Kind::Loop || kind == Kind::DeviceLoop; }
  bool isConstruct() const { return kind >= Kind::Loop && kind <= Kind::Replicate; }
};

/// `counters` are those of the `for` loops in the statement after the directive. Throws UserError.
Directive parseDirective(Location where, std::vector<Token> tokens, Location end,
                         const std::vector<std::string>& counters, bool isCxx);

/// The plain directives, without `#pragma xmp`, that a combined one stands for. Empty for any other.
std::vector<std::string> splitCombined(const std::vector<Token>& tokens);

/// The tokens' texts with spaces between them.
std::string spelled(std::span<const Token> tokens);

}  // namespace xmp
