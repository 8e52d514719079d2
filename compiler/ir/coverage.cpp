#include "ir/coverage.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "ir/affine.h"
#include "ir/build.h"

namespace xmp::ir {
namespace {

class Coverage {
 public:
  explicit Coverage(const Variable* variable) : variable_(variable) {}

  Expr exposedIn(const Block& block) {
    walk(block, Written(), affine_.always());
    return exposed_;
  }

 private:
  /// The elements that have certainly been written, by the fields that lead to them. Their subscripts are the
  /// parameters `axes_`.
  using Written = std::map<std::vector<const Field*>, isl::set>;
  /// Absent where the code cannot be reached.
  using State = std::optional<Written>;
  /// Where the indices may be, if reads are to be checked.
  using Context = std::optional<isl::set>;

  State walk(const Block& block, State state, const Context& context) {
    for (const Stmt& statement : block) {
      if (!state || exposed_) break;
      affine_.beginQuestion();
      for (const Expr& read : context ? readsOf(statement) : std::vector<Expr>())
        if (read->variable == variable_ && !exposed_ && !covers(*state, *read, *context)) exposed_ = read;
      state = after(statement, std::move(*state), context);
    }
    return state;
  }

  State after(const Stmt& statement, Written written, const Context& context) {
    using enum Stmt::Kind;
    if (statement.kind == Assign || statement.kind == While || statement.kind == For)
      forget(written, changedBy(only(statement)));
    if (statement.kind == Assign && targetOf(statement)->variable == variable_ &&
        std::ranges::all_of(targetOf(statement)->operands, isStable))
      add(written, targetOf(statement)->fields, elementsOf(*targetOf(statement)));
    if (statement.kind == If)
      return meet(walk(statement.body, written, context), walk(statement.otherwise, written, context));
    if (statement.kind == While) walk(statement.body, written, context);
    if (statement.kind == For && (mentions(statement.body, variable_) || escapes(statement.body)))
      sweep(statement, written, context);
    if (statement.kind == Scope) {
      const State end = walk(statement.body, written, context);
      return meet(end, std::exchange(exits_[statement.label], std::nullopt));
    }
    if (statement.kind == Exit) exits_[statement.label] = meet(written, exits_[statement.label]);
    const bool goesOn =
        statement.kind != Exit && (statement.kind != While || constantOf(statement.value) != 1);
    return goesOn ? State(std::move(written)) : std::nullopt;
  }

  /// Adds what a For's iterations write. Each of them finds what the earlier ones have.
  void sweep(const Stmt& loop, Written& written, const Context& context) {
    const isl::id id = affine_.idOf(ref(loop.variable));
    const isl::pw_aff current = affine_.valueOf(id);
    const auto ahead = [&](const isl::pw_aff& value, const isl::pw_aff& base) {
      return loop.descending ? base.sub(value) : value.sub(base);
    };
    const long step = std::abs(constantOf(loop.step).value_or(0));
    const isl::pw_aff zero = affine_.of(index(0));
    isl::set runs = affine_.always();
    if (isStable(loop.from)) {
      const isl::pw_aff distance = ahead(current, affine_.ofIndex(loop.from));
      runs = distance.ge_set(zero).intersect(distance.mod(std::max(step, 1L)).eq_set(zero));
    }
    if (isStable(loop.to)) runs = runs.intersect(ahead(current, affine_.ofIndex(loop.to)).lt_set(zero));
    // Whatever its step, a loop starts with its first value.
    const isl::set known = !isStable(loop.from) || !isStable(loop.to) ? affine_.never()
                           : step == 0 ? runs.intersect(current.eq_set(affine_.ofIndex(loop.from)))
                                       : runs;

    std::map<int, State> outerExits = std::exchange(exits_, {});
    const Variables changed = changedBy(only(loop));
    Written gained = walk(loop.body, Written(), std::nullopt).value_or(Written());
    forget(gained, changed, loop.variable);
    Written inside = written;
    for (const auto& [fields, elements] : gained) {
      const isl::set writers = Affine::along(elements.intersect(known), id);
      const isl::pw_aff writer = writers.space().identity_multi_pw_aff_on_domain().at(0);
      add(inside, fields,
          writers
              .intersect(ahead(writer, isl::pw_aff::param_on_domain(writers, id))
                             .lt_set(writers.pw_aff_on_domain(0)))
              .params());
      add(written, fields, writers.params());
    }
    if (context || escapes(loop.body)) {
      exits_.clear();
      walk(loop.body, inside, context ? Context(context->intersect(runs)) : std::nullopt);
    }
    for (auto& [label, state] : std::exchange(exits_, std::move(outerExits))) {
      if (state) forget(*state, changed);
      exits_[label] = meet(state, exits_[label]);
    }
  }

  /// Keeps what holds whatever values these variables have, but for an index that is `spared`.
  void forget(Written& written, const Variables& changed, const Variable* spared = nullptr) const {
    for (auto& [fields, elements] : written)
      for (const Affine::Unknown& unknown : affine_.unknowns())
        if (dependsOn(unknown.expr, changed) && (spared == nullptr || unknown.expr->variable != spared) &&
            isl_set_find_dim_by_id(elements.get(), isl_dim_param, unknown.id.get()) >= 0)
          elements = elements.complement().project_out_param(unknown.id).complement().coalesce();
  }

  static void add(Written& written, const std::vector<const Field*>& fields, const isl::set& elements) {
    const auto [known, isNew] = written.try_emplace(fields, elements);
    if (!isNew) known->second = known->second.unite(elements).coalesce();
  }

  static State meet(const State& first, const State& second) {
    if (!first || !second) return first ? first : second;
    Written common;
    for (const auto& [fields, elements] : *first)
      if (const auto other = second->find(fields); other != second->end())
        common[fields] =
            elements.get() == other->second.get() ? elements : elements.intersect(other->second).coalesce();
    return common;
  }

  isl::pw_aff axis(size_t number) {
    while (axes_.size() <= number) axes_.push_back(affine_.fresh());
    return affine_.valueOf(axes_[number]);
  }

  /// A subscript that depends on data may be any.
  isl::set elementsOf(const Node& reference) {
    isl::set elements = affine_.always();
    for (size_t at = 0; at < reference.operands.size(); ++at)
      if (isStable(reference.operands[at]))
        elements = elements.intersect(axis(at).eq_set(affine_.ofIndex(reference.operands[at])));
    return elements;
  }

  isl::set existing(const Node& reference) {
    std::vector<Dimension> dimensions = reference.variable->dimensions;
    for (const Field* field : reference.fields)
      for (const long extent : field->extents) dimensions.push_back({index(extent)});
    isl::set elements = affine_.always();
    for (size_t at = 0; at < dimensions.size(); ++at)
      if (dimensions[at].extent && !dimensions[at].lower)
        elements = elements.intersect(axis(at).ge_set(affine_.of(index(0))))
                       .intersect(axis(at).lt_set(affine_.ofIndex(dimensions[at].extent)));
    return elements;
  }

  bool covers(const Written& written, const Node& read, const isl::set& context) {
    if (!written.contains(read.fields)) return false;
    const isl::set named = elementsOf(read).intersect(context);
    const isl::set& known = written.at(read.fields);
    // Through a pointer, the last subscript may run on into any other row.
    const bool mayRunOn = read.viaPointer && read.operands.size() > 1;
    return named.is_subset(known) || existing(read).intersect(mayRunOn ? context : named).is_subset(known);
  }

  Affine affine_;
  const Variable* variable_;
  std::vector<isl::id> axes_;
  Expr exposed_;
  std::map<int, State> exits_;
};

}  // namespace

Expr exposedRead(const Block& block, const Variable* variable) {
  Expr first;
  forEachStmt(block, [&](const Stmt& statement) {
    for (const Expr& read : first ? std::vector<Expr>() : readsOf(statement))
      if (read->variable == variable && !first) first = read;
  });
  try {
    return first && changedBy(block).contains(variable) ? Coverage(variable).exposedIn(block) : first;
  } catch (const isl::exception&) {
    return first;
  }
}

}  // namespace xmp::ir
