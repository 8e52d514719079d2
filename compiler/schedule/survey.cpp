#include <algorithm>

#include "kernel/build.h"
#include "schedule/schedule.h"
#include "schedule/value_ranges.h"

namespace xmp::ir {
namespace {

/// One subscript of a Ref.
struct Step {
  Expr subscript;  ///< Counted from the dimension's start.
  Expr extent;
  Expr stride;      ///< In bytes.
  long offset = 0;  ///< Of the fields before it.
};

std::vector<Step> stepsOf(const Node& reference) {
  std::vector<Step> steps;
  auto subscript = reference.operands.begin();
  long offset = 0;
  const auto add = [&](const std::vector<Dimension>& dimensions, Type element) {
    for (auto dimension = dimensions.begin(); dimension != dimensions.end(); ++dimension, ++subscript) {
      Expr stride = index(element.bytes());
      for (auto inner = dimension + 1; inner != dimensions.end(); ++inner) stride = stride * inner->extent;
      steps.push_back(
          {dimension->lower ? *subscript - dimension->lower : *subscript, dimension->extent, stride, offset});
    }
  };
  if (reference.variable->dimensions.empty())
    steps.push_back({index(0), index(1), index(reference.variable->type.bytes())});
  add(reference.variable->dimensions, reference.variable->type);
  for (const Field* field : reference.fields) {
    std::vector<Dimension> dimensions(field->extents.size());
    std::ranges::transform(field->extents, dimensions.begin(),
                           [](long extent) { return Dimension{index(extent)}; });
    offset += field->offset;
    add(dimensions, field->type);
  }
  return steps;
}

class Surveyor {
 public:
  explicit Surveyor(Kernel& kernel) : kernel_(kernel), arrays_(kernel.withRole(Role::Memory)) {}

  Survey run(const Block& body) {
    moving_.insert(body.front().variable);
    Survey survey{block(body, {})};
    forEachStmt(survey.body, [&](const Stmt& statement) {
      survey.touches += statement.kind == Stmt::Kind::Effect ? 1 : 0;
    });
    return survey;
  }

 private:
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
                   ifThen(support("isPossible", kTruth, {ref(range)}), std::move(body))});
  }

  static void given(const Expr& condition, bool holds, ValueRanges known, Block& out,
                    const std::function<Block(const ValueRanges&)>& make) {
    const Expr test = known.assume(condition, holds);
    Block body = make(known);
    append(out, test && !body.empty() ? Block{ifThen(test, std::move(body))} : body);
  }

  void visit(const Expr& expr, bool written, const ValueRanges& known, Block& out) {
    if (!expr) return;
    if (expr->kind == Kind::Ref && expr->variable->role == Role::Memory) {
      const Expr call = touch(*expr, written, known);
      const auto repeats = [&](const Stmt& earlier) {
        return earlier.kind == Stmt::Kind::Effect && same(earlier.value, call);
      };
      if (std::ranges::none_of(out, repeats)) out.push_back(effect(call));
    }
    const bool isLazy = expr->kind == Kind::Select || expr->op == "&&" || expr->op == "||";
    for (size_t at = 0; at < expr->operands.size(); ++at) {
      if (!isLazy || at == 0) {
        visit(expr->operands[at], false, known, out);
        continue;
      }
      given(expr->operands[0], at == 1 && expr->op != "||", known, out, [&](const ValueRanges& inside) {
        Block body;
        visit(expr->operands[at], false, inside, body);
        return body;
      });
    }
  }

  Expr touch(const Node& reference, bool written, const ValueRanges& known) {
    const std::vector<Step> steps = stepsOf(reference);
    auto cut =
        std::ranges::find_if(steps, [&](const Step& step) { return dependsOn(step.subscript, moving_); });
    if (cut == steps.end()) cut = steps.begin();
    const long array = std::ranges::find(arrays_, reference.variable) - arrays_.begin();
    Expr call = support("Touch", kRange,
                        {constant(kInt, array), constant(kTruth, written ? 1 : 0), index(cut->offset)});
    for (auto step = steps.begin(); step != steps.end(); ++step) {
      Expr range = known.of(step->subscript);
      if (step->extent && !reference.viaPointer) range = support("within", kRange, {range, step->extent});
      call = step > cut ? support(".after", kRange, {call, range, step->stride, step->extent})
                        : support(step == cut ? ".cut" : ".before", kRange, {call, range, step->stride});
    }
    return support(".addTo", kInt, {call, ref(result_)});
  }

  Kernel& kernel_;
  std::vector<Variable*> arrays_;
  Variable* result_ = kernel_.add({"survey", kInt, Role::Builtin});
  Variables moving_;  ///< The shared loop's index, and those whose range follows it.
};

}  // namespace

Survey makeSurvey(Kernel& kernel) { return Surveyor(kernel).run(kernel.body); }

}  // namespace xmp::ir
