#include "ir/slicing.h"

#include <algorithm>
#include <utility>

#include "ir/dependences.h"

namespace xmp::ir {
namespace {

class Slicer {
 public:
  Slicer(const Block& body, SliceTime time, const std::function<bool(const Stmt&)>& isWanted)
      : time_(time), isWanted_(isWanted) {
    for (size_t known = ~size_t{0}; std::exchange(known, kept_.size()) != kept_.size();) keepFrom(body);
  }

  Block cut(const Block& block) const {
    Block part;
    for (const Stmt& each : block) {
      if (!kept_.contains(&each)) continue;
      part.push_back(each);
      part.back().body = cut(each.body);
      part.back().otherwise = cut(each.otherwise);
    }
    return part;
  }

  /// Whether it needs only what the host has: no task's record, and no reduction but those that it updates.
  bool standsAlone() const {
    return std::ranges::all_of(needed_, [&](const Variable* each) {
      return each->role == Role::Reduction ? updated_.contains(each) : each->role < Role::Reduction;
    });
  }

  /// Memory that the slice reads, and that the whole body writes.
  struct Uses {
    std::vector<Expr> read, written;
  };

  /// Adds the block's to those that come `before` it.
  bool readsAsWhole(const Block& block, Uses& before) const {
    for (const Stmt& each : block) {
      const bool repeats =
          (each.kind == Stmt::Kind::For && !each.independent) || each.kind == Stmt::Kind::While;
      if (Uses own; repeats && meet(addUses(only(each), own), own) &&
                    (each.kind == Stmt::Kind::While || !isProvedIndependent(each, changedBy(only(each)))))
        return false;
      Uses own;
      addOwnUses(each, own);
      if (time_ == SliceTime::Before && meet(own, before)) return false;
      before.read.insert(before.read.end(), own.read.begin(), own.read.end());
      if (time_ == SliceTime::After && meet(before, own)) return false;
      before.written.insert(before.written.end(), own.written.begin(), own.written.end());
      if (!readsAsWhole(each.body, before) || !readsAsWhole(each.otherwise, before)) return false;
    }
    return true;
  }

 private:
  /// Returns whether any statement of the block is kept.
  bool keepFrom(const Block& block) {
    bool any = false;
    for (const Stmt& each : block) {
      const bool inBody = keepFrom(each.body);
      if (!keepFrom(each.otherwise) && !inBody && !isNeeded(each)) continue;
      any = true;
      if (!kept_.insert(&each).second) continue;
      if (each.kind == Stmt::Kind::Scope) labels_.insert(each.label);
      if (each.target) updated_.insert(each.target->variable);
      if (each.target) needed_.insert(each.target->variable);
      for (const Expr& read : readsOf(each)) needed_.insert(read->variable);
    }
    return any;
  }

  bool isNeeded(const Stmt& each) const {
    if (isWanted_(each)) return true;
    if (each.kind == Stmt::Kind::Exit) return labels_.contains(each.label);
    const Variable* variable = each.kind == Stmt::Kind::Assign    ? each.target->variable
                               : each.kind == Stmt::Kind::Declare ? each.variable
                                                                  : nullptr;
    return variable != nullptr && variable->role == Role::Local && needed_.contains(variable);
  }

  void addOwnUses(const Stmt& each, Uses& uses) const {
    if (kept_.contains(&each))
      for (const Expr& read : readsOf(each))
        if (read->variable->role == Role::Memory) uses.read.push_back(read);
    if (each.target && each.target->variable->role == Role::Memory) uses.written.push_back(each.target);
  }

  Uses& addUses(Statements statements, Uses& uses) const {
    forEachStmt(statements, [&](const Stmt& each) { addOwnUses(each, uses); });
    return uses;
  }

  static bool meet(const Uses& readers, const Uses& writers) {
    return std::ranges::any_of(writers.written, [&](const Expr& write) {
      return std::ranges::any_of(readers.read, [&](const Expr& read) {
        return read->variable == write->variable && read->fields == write->fields;
      });
    });
  }

  SliceTime time_;
  const std::function<bool(const Stmt&)>& isWanted_;
  std::set<const Stmt*> kept_;
  Variables needed_, updated_;
  std::set<int> labels_;  ///< Of the Scopes that are kept.
};

}  // namespace

std::optional<Block> sliceOf(const Block& body, SliceTime time,
                             const std::function<bool(const Stmt&)>& isWanted) {
  const Slicer slicer(body, time, isWanted);
  Slicer::Uses uses;
  if (!slicer.standsAlone() || !slicer.readsAsWhole(body, uses)) return std::nullopt;
  return slicer.cut(body);
}

}  // namespace xmp::ir
