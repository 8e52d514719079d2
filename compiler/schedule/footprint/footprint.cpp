#include <algorithm>

#include "ir/addresses.h"
#include "ir/build.h"
#include "ir/coverage.h"
#include "passes/passes.h"
#include "passes/propagate_indices.h"
#include "schedule/footprint/field_runs.h"
#include "schedule/footprint/overwrites.h"
#include "schedule/footprint/stored_bounds.h"
#include "schedule/footprint/value_ranges.h"
#include "schedule/schedule.h"

namespace xmp::ir {
namespace {

class FootprintBuilder {
 public:
  explicit FootprintBuilder(Kernel& kernel) : kernel_(kernel), arrays_(kernel.withRole(Role::Memory)) {}

  FootprintFunction run(const Block& body) {
    moving_.insert(kernel_.sharedIndex());
    for (const Variable* array : arrays_)
      if (!exposedRead(body, array)) readsOwnWrites_.insert(array);
    const StoredBounds bounds = findStoredBounds(body);
    const ValueRanges known([&](const Node& reference, const ValueRanges& there) {
      return bounds.arrays.contains(reference.variable) || offsets_.contains(reference.variable)
                 ? stored(reference, there)
                 : nullptr;
    });
    offsetTables_ = bounds.offsets;
    FootprintFunction footprint{block(bounds.body, known)};
    for (const Expr& overwrite : overwritesOf(body, arrays_))
      footprint.body.push_back(effect(intrinsic(Op::AddTo, kInt, {overwrite, ref(result_)})));
    for (long number = 0; number < std::ssize(arrays_); ++number)
      if (arrays_[number]->isPointer)
        for (const Expr& use : certainUsesOf(body, arrays_[number], number))
          footprint.body.push_back(effect(intrinsic(Op::AddEndsTo, kInt, {use, ref(result_)})));
    footprint.endless = std::move(endless_);
    forEachStmt(footprint.body, [&](const Stmt& statement) {
      footprint.touches += statement.kind == Stmt::Kind::Effect ? 1 : 0;
    });
    if (Block tests = testsOf(body);
        !tests.empty() || (kernel_.mayTestUses && !kernel_.periodTests.empty())) {
      footprint.hasTests = true;
      footprint.body = {ifThen(intrinsic(Op::IsTesting, kTruth, {ref(result_)}), std::move(tests),
                               std::move(footprint.body))};
    }
    return footprint;
  }

 private:
  Block testsOf(const Block& body) {
    Variables tables;
    forEachNode(body, [&](const Expr& use) {
      for (size_t axis = 0; (use->testedAxes >> axis) != 0; ++axis)
        forEachNode(use->operands[axis], [&](const Expr& each) {
          if ((use->testedAxes >> axis & 1U) != 0 && each->kind == Kind::Ref &&
              each->variable->role == Role::Memory)
            tables.insert(each->variable);
        });
    });
    isTesting_ = true;
    return block(body, ValueRanges([&](const Node& reference, const ValueRanges& there) {
                   return tables.contains(reference.variable) ? stored(reference, there) : nullptr;
                 }));
  }

  Block test(const Variable* array, const Dimension& dimension, const Expr& subscript,
             const ValueRanges& known) const {
    const auto& operands = subscript->operands;
    if (subscript->kind == Kind::Cast && subscript->type.isSigned() && subscript->type.bytes() >= 4 &&
        operands[0]->type.isInteger())
      return test(array, dimension, operands[0], known);
    Block out;
    if (subscript->kind == Kind::Select) {
      for (const bool holds : {true, false})
        given(operands[0], holds, known, out, [&](const ValueRanges& inside) {
          return test(array, dimension, operands[holds ? 1 : 2], inside);
        });
      return out;
    }
    const auto expect = [&](const Expr& value, const Expr& lowest, const Expr& highest) {
      out.push_back(effect(intrinsic(Op::ExpectWithin, kInt,
                                     {ref(result_), numberOf(array), known.of(value), lowest, highest})));
    };
    expect(subscript, dimension.lower, dimension.lower + dimension.extent - index(1));
    if (const Shadow shadow = dimension.shadow.value_or(Shadow()); isOffset(shadow, subscript))
      expect((Polynomial(subscript) - Polynomial(ref(shadow.index)) - shadow.offset).toExpr(),
             index(-shadow.below), index(shadow.above));
    return out;
  }

  Block block(const Block& statements, const ValueRanges& known) {
    Block out;
    for (const Stmt& statement : statements) {
      for (const Expr* expr : statement.expressions()) visit(*expr, expr == &statement.target, known, out);
      if (statement.kind == Stmt::Kind::For) {
        loop(statement, known, out);
      } else if (statement.kind == Stmt::Kind::Scope) {
        append(out, block(statement.body, known));
      } else if (statement.kind == Stmt::Kind::If || statement.kind == Stmt::Kind::While) {
        given(statement.value, true, known, out,
              [&](const ValueRanges& inside) { return block(statement.body, inside); });
        given(statement.value, false, known, out,
              [&](const ValueRanges& inside) { return block(statement.otherwise, inside); });
      }
    }
    return out;
  }

  void loop(const Stmt& statement, ValueRanges known, Block& out) {
    if (dependsOn(statement.from, moving_) && dependsOn(statement.to, moving_))
      moving_.insert(statement.variable);
    Variable* range = kernel_.add({statement.variable->name, kRange});
    const Expr values = known.enter(statement, range);
    Block body = block(statement.body, known);
    if (!body.empty())
      append(out, {declare(range), assign(ref(range), values),
                   ifThen(intrinsic(Op::IsPossible, kTruth, {ref(range)}), std::move(body))});
  }

  static void given(const Expr& condition, bool holds, ValueRanges known, Block& out,
                    const std::function<Block(const ValueRanges&)>& make) {
    const Expr test = known.assume(condition, holds);
    Block body = make(known);
    append(out, test && !body.empty() ? Block{ifThen(test, std::move(body))} : body);
  }

  void visit(const Expr& expr, bool written, const ValueRanges& known, Block& out) {
    if (!expr) return;
    const auto add = [&](Stmt statement) {
      const auto repeats = [&](const Stmt& earlier) {
        return earlier.kind == Stmt::Kind::Effect && same(earlier.value, statement.value);
      };
      if (std::ranges::none_of(out, repeats)) out.push_back(std::move(statement));
    };
    for (size_t axis = 0; isTesting_ && (expr->testedAxes >> axis) != 0; ++axis)
      if ((expr->testedAxes >> axis & 1U) != 0)
        std::ranges::for_each(
            test(expr->variable, expr->variable->dimensions[axis], expr->operands[axis], known), add);
    if (!isTesting_ && expr->kind == Kind::Ref && expr->variable->role == Role::Memory &&
        (written || !readsOwnWrites_.contains(expr->variable)))
      add(effect(touch(*expr, written || expr->variable->updated, known)));

    for (size_t at = 0; at < expr->operands.size(); ++at) {
      if (!expr->isLazy() || at == 0) {
        visit(expr->operands[at], false, known, out);
        continue;
      }
      given(expr->operands[0], at == 1 && expr->op != Op::Or, known, out, [&](const ValueRanges& inside) {
        Block body;
        visit(expr->operands[at], false, inside, body);
        return body;
      });
    }
  }

  Expr numberOf(const Variable* array) const {
    return constant(kInt, std::ranges::find(arrays_, array) - arrays_.begin());
  }

  Expr stored(const Node& reference, const ValueRanges& known) const {
    return intrinsic(Op::Stored, kRange,
                     {ref(result_), numberOf(reference.variable), known.of(byteOffsetOf(reference)),
                      stepsOf(reference).back().stride, constant(kInt, runtimeTypeOf(reference.type))});
  }

  /// An offset from the iteration's own element that depends on data stays within the shadow.
  static bool isOffset(const Shadow& shadow, const Expr& subscript) {
    return shadow.index != nullptr && !isStable(subscript) && Polynomial(subscript).stride(shadow.index) == 1;
  }

  static Expr rangeOf(const Node& reference, const Step& step, size_t axis, const ValueRanges& known) {
    const std::vector<Dimension>& dimensions = reference.variable->dimensions;
    const Shadow shadow = axis < dimensions.size() ? dimensions[axis].shadow.value_or(Shadow()) : Shadow();
    if (reference.viaPointer || !isOffset(shadow, step.subscript)) return known.of(step.subscript);
    const auto edge = [&](long distance) {
      return known.of(ref(shadow.index) + index(shadow.offset + distance) - dimensions[axis].lower);
    };
    return intrinsic(Op::Hull, kRange, {edge(-shadow.below), edge(shadow.above)});
  }

  /// Old codes also reach all of a matrix from its first row, as in `m[0][k]`, and go on past a struct that
  /// ends in an array of one element.
  static bool mayRunOn(const Node& reference) {
    const auto& subscripts = reference.operands;
    const auto isOpen = [](const Field* each) { return !each->extents.empty() && each->extents[0] == 1; };
    return reference.viaPointer || std::ranges::any_of(reference.fields, isOpen) ||
           (subscripts.size() > 1 && reference.fields.empty() && !reference.variable->isDistributed &&
            std::all_of(subscripts.begin(), subscripts.end() - 1,
                        [](const Expr& each) { return constantOf(each) == 0; }));
  }

  Expr touch(const Node& reference, bool written, const ValueRanges& known) {
    const std::vector<Step> steps = stepsOf(reference);
    const bool runsOn = mayRunOn(reference);
    const auto tables = offsetTables_.find(&reference);
    if (tables != offsetTables_.end()) offsets_ = tables->second;
    auto cut =
        std::ranges::find_if(steps, [&](const Step& step) { return dependsOn(step.subscript, moving_); });
    if (cut == steps.end()) cut = steps.begin();

    Expr call =
        intrinsic(Op::Touch, kRange,
                  {numberOf(reference.variable), constant(kTruth, written ? 1 : 0), index(cut->offset)});
    for (auto step = steps.begin(); step != steps.end(); ++step) {
      Expr range = rangeOf(reference, *step, step - steps.begin(), known);
      const auto isListed = [&](const auto& each) { return each.first == reference.variable; };
      if (!(runsOn ? steps.front() : *step).extent &&
          anyNode(range, [](const Node& node) { return node.op == Op::Anything; }) &&
          std::ranges::none_of(endless_, isListed))
        endless_.emplace_back(reference.variable, reference.where);
      if (step->extent && !runsOn) range = intrinsic(Op::Within, kRange, {range, step->extent});
      if (const Expr runs = step == cut ? fieldRunsOf(step->subscript, moving_, known) : nullptr) {
        call = intrinsic(
            Op::CutRuns, kRange,
            {call, range, step->stride, runs, constant(kTruth, mayWrapEarly(step->subscript) ? 1 : 0)});
        continue;
      }
      call = step > cut ? intrinsic(Op::After, kRange, {call, range, step->stride, step->extent})
                        : intrinsic(step == cut ? Op::Cut : Op::Before, kRange, {call, range, step->stride});
    }
    offsets_.clear();
    return intrinsic(Op::AddTo, kInt, {call, ref(result_)});
  }

  Kernel& kernel_;
  std::vector<Variable*> arrays_;
  Variable* result_ = kernel_.add({"footprint", kInt, Role::Builtin});
  Variables readsOwnWrites_;  ///< Arrays of which an iteration reads only what it has written.
  std::vector<std::pair<const Variable*, Location>> endless_;
  std::map<const Node*, Variables> offsetTables_;
  Variables offsets_;  ///< Those of the use that is being bounded.
  bool isTesting_ = false;
  Variables moving_;  ///< The shared loop's index, and those whose range follows it.
};

}  // namespace

FootprintFunction makeFootprintFunction(Kernel& kernel) {
  Block body = kernel.body;
  propagateFormulas(body, kMostFootprintNodes);
  if (!kernel.wraps) return FootprintBuilder(kernel).run(body);
  // Sums and products of indices and extents stay in range. A large factor or term is there to wrap, as in a
  // hash.
  constexpr long kLarge = 1L << 20;
  wrapSignedArithmetic(body, [&](const Node& operation) {
    return operation.op != Op::Shl && !anyNode(make(operation), [&](const Node& each) {
             return each.kind == Kind::Constant && (each.integer > kLarge || each.integer < -kLarge);
           });
  });
  return FootprintBuilder(kernel).run(body);
}

}  // namespace xmp::ir
