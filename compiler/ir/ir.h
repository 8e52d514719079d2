#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "abi.h"
#include "ir/ops.h"
#include "support/diagnostics.h"

/// The kernel IR. It has no pointers, calls to user functions or whole-struct values: lowering resolves them.
/// Expressions are pure, immutable and shared. Statements are values, and control flow is structured.
namespace xmp::ir {

/// Truth is what comparisons give. It is never in memory: C's _Bool is U8.
enum class Scalar { Truth, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64, F80 };

struct Record;

struct Type {
  enum class Shape { One, Lanes, Range };
  Scalar scalar = Scalar::I32;
  const Record* record = nullptr;  ///< Only variables and fields are records.
  Shape shape = Shape::One;

  bool isReal() const { return record == nullptr && scalar >= Scalar::F32; }
  bool isInteger() const { return record == nullptr && scalar != Scalar::Truth && !isReal(); }
  bool isSigned() const;
  bool isLanes() const { return shape == Shape::Lanes; }
  long bytes() const;
  Type lanes() const { return {scalar, record, Shape::Lanes}; }
  Type one() const { return {scalar, record, Shape::One}; }
  bool operator==(const Type&) const = default;
};

inline constexpr Type kTruth{Scalar::Truth};
inline constexpr Type kInt{Scalar::I32};
inline constexpr Type kIndex{Scalar::I64};

struct Field {
  std::string name;
  Type type;
  std::vector<long> extents;
  long offset = 0;
};

struct Record {
  std::string name;
  std::deque<Field> fields;
  long bytes = 0;
};

struct Node;
using Expr = std::shared_ptr<const Node>;

struct Variable;

/// Of a distributed dimension that has one.
struct Shadow {
  Expr period;  ///< The whole array's extent.
  /// The subscript of the iteration's own element is `index + offset`. Null if that, or a width, is not
  /// known.
  Variable* index = nullptr;
  long offset = 0, below = 0, above = 0;
  Expr filledPeriod{};  ///< 0 unless the shadows past the array's ends have been filled.
};

/// Of a distributed dimension: the node is certain to store the elements from `index + lowest` to `index +
/// highest`.
struct Held {
  Variable* index = nullptr;  ///< Null if nothing is certain.
  long lowest = 0, highest = 0;
};

struct Dimension {
  Expr extent;   ///< Null in a pointer's first dimension.
  Expr lower{};  ///< The subscript of the first element. Null: 0.
  std::optional<Shadow> shadow{};
  std::optional<Held> held{};
};

enum class Role {
  Local,      ///< Declared in the kernel.
  Index,      ///< A For's, which nothing assigns.
  Value,      ///< Passed by value.
  Memory,     ///< Passed by address.
  Reduction,  ///< Stands for a worker's accumulator until a schedule makes one.
  Partial,    ///< Where a worker leaves its part of a reduction.
  Scratch,    ///< A CPU worker's array of any size, which schedules treat as Memory.
  Table,      ///< An array of constants, which is defined with the kernel.
  Shared,     ///< An array of a group of device threads.
  Builtin,    ///< Defined by the text around the kernel.
  Task,       ///< The same, but it changes: a part of the task that is running, or that is being spawned.
};

struct Variable {
  std::string name;
  Type type;
  Role role = Role::Local;
  std::vector<Dimension> dimensions{};
  bool isPointer = false;  ///< Memory that may overlap any other.
  bool isDistributed = false;
  bool isReferred = false;          ///< A Value behind a reference, which may be part of any Memory.
  xmp_rt_operator op = XMP_RT_SUM;  ///< A Reduction's, or that of the updates.
  bool isBool = false;              ///< Holds only 0 or 1.
  /// Set in Memory that stands for `original` in atomic updates of this type: Effects of Update.
  std::optional<Type> updated{};
  const Variable* original = nullptr;

  /// An Index that ascends here, although it descends in the serial program.
  bool isReversed = false;
  /// Of Memory that keeps a last value: the indices of the loops in which only the last iteration writes it.
  std::set<const Variable*> writtenLastOver{};
  bool isScattered = false;  ///< Memory whose stores a launch must find to go to different elements.

  // Of a Reduction.
  bool isSection = false;  ///< The user's array may have more elements.
  long spare = 0;  ///< Unless 0, a last row catches the updates that miss a section. Its length, if constant.
  bool keepsNan = false;    ///< No update replaces a NaN.
  bool losesOrder = false;  ///< Updates take a NaN, and replace it, so the terms before it are lost.
  Expr setTo{};             ///< A constant that updates assign, which must prevail over the value before.

  std::vector<Expr> elements{};  ///< Of a Table.
};

struct Node {
  Kind kind = Kind::Constant;
  Type type;
  Op op = Op::None;
  std::vector<Expr> operands{};
  long integer = 0;
  long double real = 0;
  Variable* variable = nullptr;
  std::vector<const Field*> fields{};
  bool viaPointer = false;  ///< The last subscript may run on past its dimension.
  Location where = 0;
  /// A mask of the subscripts that a launch must find to stay within the node's part.
  unsigned testedAxes = 0;
  bool catchesMiss = false;  ///< A Select between a row of a reduced section and the spare one.

  bool is(auto... ops) const { return ((op == ops) || ...); }
  /// Whether it may skip the operands after its first.
  bool isLazy() const { return kind == Kind::Select || is(Op::And, Op::Or); }
};

struct Stmt;
using Block = std::vector<Stmt>;

struct Stmt {
  enum class Kind {
    Declare,  ///< variable
    Assign,   ///< target = value
    Effect,   ///< value
    If,       ///< value, body, otherwise
    While,    ///< value, body
    For,  ///< variable from `from` by `step`, stopping before `to`; body. The bounds do not change meanwhile.
    Scope,  ///< body, which an Exit with the same label leaves
    Exit,
  };
  /// What the next compiler is told to do with a For.
  enum class Unrolling { Free, None, Partly, Whole, OnGpus, InSixteenLanes };
  Kind kind = Kind::Declare;
  Variable* variable = nullptr;
  Expr target{}, value{}, from{}, to{}, step{};
  Block body{}, otherwise{};
  int label = 0;
  bool descending = false;
  bool independent = false;  ///< A For whose iterations may run in any order.
  bool isUnsigned = false;   ///< A For whose bounds compare as U64, until normaliseLoops.
  Unrolling unrolling = Unrolling::Free;
  /// For estimates, where the bounds would mislead. 0 in an If that hardly ever holds.
  std::optional<double> expectedTrips{};
  Location where = 0;

  bool isRare() const { return kind == Kind::If && expectedTrips == 0; }

  /// Some are null.
  std::array<Expr*, 5> expressions() { return {&target, &value, &from, &to, &step}; }
  std::array<const Expr*, 5> expressions() const { return {&target, &value, &from, &to, &step}; }
};

/// A loop of the directive's nest, as the user wrote it.
struct DeclaredLoop {
  const Variable* index = nullptr;
  std::optional<long> lowest{}, highest{};  ///< Of the whole loop, where they are constants.
  /// Set if iterations whose indices differ by this much would use one element of `conflicting`.
  std::optional<long> distance{};
  const Variable* conflicting = nullptr;
  bool mayBeShared = false;  ///< It is an inner one, and a launch could divide it in place of the outermost.
  bool descends = false;     ///< In the serial program.
  int cyclicAxis = -1;       ///< Unless negative, its index counts the node's own in this dimension.
};

/// Memory that repeats each write to a private variable, for the host to find the serial program's last. The
/// first subscript of both is a slot: the outermost iteration's number, or 0 if only the last one writes.
struct LastValue {
  Variable* values = nullptr;
  Variable* iterations = nullptr;  ///< The writer's indices, with the sign that makes them ascend.
};

struct GuardedUse {
  const Variable* array = nullptr;
  Location where = 0;
  bool isOffset = false;  ///< It must also stay within the shadow's width of the iteration's own element.
  bool operator==(const GuardedUse&) const = default;
};

/// A device loop. It owns the variables and records that its blocks, and its schedules', point to.
struct Kernel {
  /// Its body is one independent For. The shared loop, which workers divide, runs from `first` to `end`.
  Block body;
  Variable* first = nullptr;
  Variable* end = nullptr;
  /// If this is a Value, the outermost For counts from the serial loop's first index, which it holds.
  Variable* base = nullptr;
  std::vector<DeclaredLoop> nest;  ///< Outermost first.
  size_t sharedDepth = 0;          ///< The shared loop's place in the nest.
  std::vector<LastValue> lastValues;
  Expr lastIndex;             ///< With those: the outermost index of this node's last iteration.
  bool isDivided = false;     ///< Among nodes.
  bool needsProof = false;    ///< Nobody has promised that the iterations are independent.
  bool allowsRaces = false;   ///< OpenMP or OpenACC leaves open which store wins, and the order of a maximum.
  bool testsUpdates = false;  ///< A launch must find that its updates all go to different elements.
  bool wraps = false;         ///< Signed arithmetic does, as under -fwrapv.
  std::map<std::string, long> groupShape;  ///< From `map_threads`: powers of two, by index.
  bool mayOverlap = false;  ///< The form that is being scheduled must allow for arrays that overlap.
  /// What must hold for an array's subscripts to wrap as the kernel takes them to.
  std::vector<std::pair<const Variable*, Expr>> periodTests;
  /// The dimensions whose periodic shadows it reads even on a node that has the elements themselves.
  std::set<std::pair<const Variable*, size_t>> wrappedAxes;
  /// A minimum and a maximum, of which the first must not start above the second.
  std::vector<std::pair<const Variable*, const Variable*>> ranges;
  /// Unless null, a Reduction after the user's, which becomes 1 if a NaN reaches one that `losesOrder`.
  Variable* metNan = nullptr;
  /// The uses that may leave the node's part. A last Reduction gives the number, from 1, of one that did.
  std::vector<GuardedUse> guardedUses;
  bool mayTestUses = true;  ///< Whether a launch can still be called off once its arguments are made.
  std::deque<Variable> variables;
  std::deque<Record> records;  ///< Each after those that it holds.
  int labels = 0;
  /// Set if workers steal. Each kind of spawned call is then an If on it, at the start of the For's body.
  Variable* taskKind = nullptr;
  std::vector<const Record*> tasks;  ///< By kind, from 1.

  bool steals() const { return taskKind != nullptr; }
  const Variable* sharedIndex() const {
    return sharedDepth == 0 ? body.front().variable : nest[sharedDepth].index;
  }
  bool isTask(const Stmt& statement) const;

  Variable* add(Variable variable) { return &variables.emplace_back(std::move(variable)); }
  std::vector<Variable*> withRole(Role role);
};

}  // namespace xmp::ir
