#include "rewrite/loops/last_writers.h"

#include <llvm/ADT/SetVector.h>
#include "frontend/standard_types.h"

#include "analysis/allocations.h"
#include "analysis/fixed_places.h"
#include "analysis/liveness.h"
#include "analysis/shared_scalars.h"
#include "rewrite/loops/private_copies.h"
#include "rewrite/loops/reductions.h"
#include "rewrite/operands.h"

namespace xmp {
namespace {

using namespace host;

/// Appends the offsets of an object's pointers.
void findPointers(const clang::ASTContext& context, clang::QualType type, long offset,
                  std::vector<Long>& found) {
  if (!holdsPointers(context, type)) return;
  if (const auto* array = context.getAsConstantArrayType(type)) {
    for (long each = 0; each < array->getSExtSize(); ++each)
      findPointers(context, array->getElementType(),
                   offset + (each * bytesOf(context, array->getElementType())), found);
  } else if (const clang::RecordDecl* record = type->getAsRecordDecl()) {
    for (const clang::FieldDecl* field : fieldsOf(record))
      findPointers(
          context, field->getType(),
          offset + offsetOfBase(context, record, field->getParent()).value_or(0) +
              context.toCharUnitsFromBits(static_cast<long>(context.getFieldOffset(field))).getQuantity(),
          found);
  } else if (type->isPointerType()) {
    found.emplace_back(offset);
  }
}

/// Whether its bytes can be sent, once the runtime knows where its pointers are.
bool isSendable(const clang::ASTContext& context, clang::QualType type) {
  type = context.getBaseElementType(type);
  if (type->isIncompleteType() || type->isReferenceType()) return false;
  if (!holdsPointers(context, type) || type->isPointerType()) return true;
  return type.isTriviallyCopyableType(context) && !type->isUnionType() &&
         llvm::all_of(fieldsOf(type->getAsRecordDecl()),
                      [&](const clang::FieldDecl* each) { return isSendable(context, each->getType()); });
}

class WriterFollower {
 public:
  WriterFollower(const Program& program, const Mapping& mapping, const Loop& loop,
                 const TranslationOptions& options, Editor& editor)
      : program_(program), mapping_(mapping), loop_(loop), options_(options), editor_(editor) {}

  LastWriters run(const DeviceKernel* kernel) {
    // Some nodes may run the kernel, so this must communicate only where that does.
    const bool mirrorsKernel = kernel != nullptr && !options_.check;
    llvm::SetVector<const clang::VarDecl*> watched;
    std::map<const clang::VarDecl*, int> stores;
    for (const auto& [variable, writes] : temporaries_.variables) {
      if (writes.all.empty()) continue;
      stores[variable] = static_cast<int>(writes.all.size());
      if (mirrorsKernel       ? kernel->choices.kept.contains(variable)
          : kernel != nullptr ? kernel->lastValues.restored.contains(variable)
                              : isNeeded(variable))
        watched.insert(variable);
    }
    if (mirrorsKernel) {
      for (const clang::VarDecl* variable : privatisedBy(*kernel))
        if (kernel->choices.kept.contains(variable)) watched.insert(variable);
      writers_.counters = kernel->lastValues.counters;
    } else {
      Counters counters(placed_, loop_.nest, stores);
      for (const NestLoop& loop : llvm::reverse(loop_.nest))
        if (!loop.declaresIndex && mayBeReadUnnamed(program_, placed_, loop.index, options_.isWholeProgram))
          writers_.counters.push_back(counters.lastValueOf(loop.index).value_or(Code()));
    }
    if (kernel == nullptr)
      for (const Item& item : placed_.directive.lastPrivates) watchListed(item, watched);
    for (const clang::VarDecl* variable : watched)
      if (canTravel(variable)) watch(variable);
    if (kernel == nullptr)
      for (const FixedPlace& place :
           fixedPlacesOf(mapping_, placed_, loop_.nest.back().statement->getBody(), temporaries_))
        if (place.root == nullptr && !place.isCarried) watchMember(place);
    for (const Temporaries::Pointee& pointee : temporaries_.pointees)
      if (kernel == nullptr && !(placed_.isShared && placed_.directive.reshaping) && isScratch(pointee))
        share(pointee);
    return std::move(writers_);
  }

 private:
  /// Whether it is one of the loop's surroundings, and the nodes can exchange it.
  bool canTravel(const clang::VarDecl* variable) const {
    const clang::QualType type = variable->getMostRecentDecl()->getType();
    const bool isReferredNumber =
        type->isLValueReferenceType() && type.getNonReferenceType()->isArithmeticType();
    return (variable->isFileVarDecl() || variable->getParentFunctionOrMethod() == placed_.function) &&
           !isWithin(context_, at(variable), placed_.body) && mapping_.firstOf(variable) == nullptr &&
           variable->getTLSKind() == clang::VarDecl::TLS_None &&
           variable->getStorageClass() != clang::SC_Register && !type->isIncompleteType() &&
           (isReferredNumber || isSendable(context_, type));
  }

  bool isNeeded(const clang::VarDecl* variable) const {
    if (isInClause(placed_, variable) || !temporaries_.isTemporary(variable) || !canTravel(variable) ||
        isCombinedLater(program_, variable))
      return false;
    Liveness liveness(program_);
    bool isReleased = false;
    // Each node may release what it has allocated.
    if (variable->getType()->isPointerType() && holdsOnlyAllocations(variable, placed_.body))
      for (const clang::FunctionDecl* function : program_.functions)
        for (const clang::Expr* mention : housekeepingIn(context_, function->getBody())) {
          liveness.ignore(mention, variable);
          isReleased |= variableOf(mention) == variable && !isWithin(context_, at(mention), placed_.body);
        }
    return variable->getType()->isReferenceType() ||
           (!isReleased && mayBeReadUnnamed(program_, placed_, variable, options_.isWholeProgram)) ||
           liveness.readAfter(placed_.function, loop_.nest.front().statement, variable) != nullptr;
  }

  /// Whether some code assigns it nothing but null and new memory, and the latter at least once.
  bool holdsOnlyAllocations(const clang::VarDecl* pointer, const clang::Stmt* code) const {
    std::vector<const clang::Expr*> values;
    if (pointer->hasInit() && isWithin(context_, at(pointer), code)) values.push_back(pointer->getInit());
    forEach<clang::BinaryOperator>(code, [&](const clang::BinaryOperator* each) {
      if (variableOf(assignedBy(each)) == pointer) values.push_back(each->getRHS());
    });
    std::erase_if(values, [&](const clang::Expr* each) {
      return each->IgnoreParenCasts()->isNullPointerConstant(
                 context_, clang::Expr::NPC_ValueDependentIsNotNull) != clang::Expr::NPCK_NotNull;
    });
    return !values.empty() &&
           llvm::all_of(values, [&](const clang::Expr* each) { return isAllocation(context_, each); });
  }

  static clang::QualType elementOf(const Temporaries::Pointee& pointee) {
    const std::optional<Container> container = containerOf(pointee.holder->getType());
    return container ? container->element : pointee.holder->getType()->getPointeeType();
  }

  bool isScratch(const Temporaries::Pointee& pointee) const {
    const clang::Expr* root = pointee.holder;
    while (isa<clang::MemberExpr>(root)) root = takenFrom(root);
    const clang::VarDecl* variable = variableOf(root);
    return !pointee.all.empty() && temporaries_.isTemporary(pointee) &&
           (elementOf(pointee)->isVoidType() || isSendable(context_, elementOf(pointee))) &&
           (variable == nullptr ||
            (temporaries_.isInvariant(variable) && placed_.point().canName(variable) &&
             !isInClause(placed_, variable) && !identifierOf(variable).starts_with("xmp__"))) &&
           !isCombinedLater(program_, declarationOf(pointee.holder));
  }

  /// Whether the function allocates it, and outside the loop does no more than release it.
  bool isUnread(const Temporaries::Pointee& pointee) const {
    const clang::VarDecl* variable =
        isa<clang::DeclRefExpr>(pointee.holder) ? variableOf(pointee.holder) : nullptr;
    const clang::Stmt* function = placed_.function->getBody();
    if (variable == nullptr || !variable->isLocalVarDecl() || !variable->hasLocalStorage() ||
        (standardName(variable->getType()) != "vector" && !holdsOnlyAllocations(variable, function)) ||
        variable->getType()->isReferenceType())
      return false;
    std::set<const clang::Expr*> harmless = housekeepingIn(context_, function);
    forEach<clang::Expr>(function, [&](const clang::Expr* each) { harmless.insert(assignedBy(each)); });
    return !contains(function, [&](const clang::Stmt* each) {
      const auto* name = dyn_cast<clang::DeclRefExpr>(each);
      return variableOf(name) == variable && !harmless.contains(name) &&
             !isWithin(context_, at(name), placed_.body);
    });
  }

  Typed<const xmp_rt_scratch*> describe(const Long& address, const Long& bytes, clang::QualType type,
                                        const clang::ValueDecl* named) {
    if (!writers_.eachIteration) {
      const std::vector<Long> numbers = iterationNumbersOf(loop_);
      writers_.before.push_back(RT(xmp_rt_loop_follow)(numbers.size()));
      writers_.eachIteration = RT(xmp_rt_loop_iteration)(list(numbers));
    }
    type = context_.getBaseElementType(type);
    std::vector<Long> pointers;
    findPointers(context_, type, 0, pointers);
    return pointerToTemporary(record<xmp_rt_scratch>(
        MEMBER(address) = address, MEMBER(bytes) = bytes, MEMBER(label) = labelOf(named),
        MEMBER(stride) = pointers.empty() ? 1 : bytesOf(context_, type),
        MEMBER(pointer_count) = pointers.size(), MEMBER(pointers) = list(pointers)));
  }

  /// The address of a pointer's or a container's first element.
  Long firstAddressOf(const Code& holder, clang::QualType type) const {
    // It may be a pointer in one instantiation and a container in another.
    return as<long>(placed_.isShared    ? address(firstElement(holder, 1))
                    : containerOf(type) ? dataOf(holder)
                                        : holder);
  }

  static bool canNote(const Temporaries::Write& write) {
    return write.isEditable &&
           llvm::all_of(std::array{write.whole, write.target, write.bytes, write.base},
                        [](const clang::Expr* each) { return each == nullptr || isPlainText(each); });
  }

  void note(const Temporaries::Write& write) const {
    const Code target = original(write.target);
    const Long base = write.base != nullptr ? firstAddressOf(original(write.base), write.base->getType()) : 0;
    editor_.surround(
        write.whole,
        comma({write.bytes != nullptr
                   ? RT(xmp_rt_loop_wrote)(as<long>(target), as<long>(original(write.bytes)), base)
                   : RT(xmp_rt_loop_wrote)(as<long>(address(target)), sizeOf(target), base),
               hole()}));
  }

  void watch(const clang::VarDecl* variable) {
    const clang::QualType type = variable->getMostRecentDecl()->getType().getNonReferenceType();
    const Temporaries::Writes writes = temporaries_.variables.lookup(variable);
    const Long bytes = variable->getType()->isReferenceType() ? sizeOf(spellingOf(variable))
                       : !type->isPointerType()               ? memoryOf(variable, placed_.point()).bytes
                       : placed_.point().canName(variable)    ? sizeOf(spellingOf(variable))
                                                              : bytesOf(context_, type);
    const auto scratch = describe(as<long>(addressOf(variable, placed_.point())), bytes, type, variable);
    writers_.before.push_back(
        RT(xmp_rt_loop_watch)(scratch, !writes.all.empty() && llvm::all_of(writes.all, canNote)));
    for (const Temporaries::Write& write : writes.all)
      if (canNote(write)) note(write);
  }

  /// An item of `lastprivate`, however the loop writes it.
  void watchListed(const Item& item, llvm::SetVector<const clang::VarDecl*>& watched) {
    const clang::Expr* object = placed_[item.object];
    const clang::VarDecl* variable = variableOf(object);
    if (std::ranges::count(loop_.nest, variable, &NestLoop::index) > 0) return;
    if (variable != nullptr && canTravel(variable) && item.sections.empty())
      return void(watched.insert(variable));
    const auto isShared = [&](const Temporaries::Pointee& each) {
      return declarationOf(each.holder) == declarationOf(object) && isScratch(each);
    };
    if (llvm::any_of(temporaries_.pointees, isShared)) return;
    if (!isSendable(context_, object->getType()) || object->refersToBitField() ||
        object->getType()->isPointerType())
      throw UserError{
          item.object.where(),
          fmt::format("the nodes cannot exchange the last value of '{}'; use a plain array or number",
                      item.name())};
    const Code own = valueOf(placed_.operand(item.object));
    writers_.before.push_back(RT(xmp_rt_loop_watch)(
        describe(as<long>(address(own)), sizeOf(own), object->getType(), declarationOf(object)), false));
  }

  /// One of `this`.
  void watchMember(const FixedPlace& place) {
    const auto* member = dyn_cast<clang::MemberExpr>(place.target);
    const auto isPlain = [](const clang::Expr* each) {
      return isPlainText(each) && isPlainText(assignedBy(each));
    };
    if (member == nullptr || !isa<clang::CXXThisExpr>(takenFrom(member)) || member->refersToBitField() ||
        isCombinedLater(program_, member->getMemberDecl()) || !llvm::all_of(place.writes, isPlain))
      return;
    const Code own = word("this->" + nameOf(member->getMemberDecl()));
    writers_.before.push_back(RT(xmp_rt_loop_watch)(
        describe(as<long>(address(own)), sizeOf(own), member->getType(), member->getMemberDecl()), true));
    for (const clang::Expr* write : place.writes) note({.whole = write, .target = assignedBy(write)});
  }

  /// Its extent is unknown, so each write must be noted. One that reads the target follows one that does not.
  void share(const Temporaries::Pointee& pointee) {
    if (isUnread(pointee)) return void(writers_.scratch.insert(variableOf(pointee.holder)));
    const auto plain = llvm::make_filter_range(pointee.all, std::mem_fn(&Temporaries::Write::isPlain));
    if (!llvm::all_of(plain, std::mem_fn(&Temporaries::Write::isEditable))) return;
    std::vector<const clang::Expr*> parts;
    if (isa<clang::MemberExpr>(pointee.holder)) parts.push_back(pointee.holder);
    for (const Temporaries::Write& write : plain)
      parts.insert(parts.end(), {write.whole, write.target, write.base, write.bytes});
    bool isReachable = true;
    for (const clang::Expr* part : parts)
      if (part != nullptr && !isPlainText(part)) {
        editor_.source.askForPlain(part->getBeginLoc());
        editor_.source.askForPlain(part->getEndLoc());
        isReachable = false;
      }
    if (!isReachable) return;

    const clang::QualType type = pointee.holder->getType();
    const Code holder = isa<clang::MemberExpr>(pointee.holder) ? original(pointee.holder)
                                                               : spellingOf(variableOf(pointee.holder));
    // A node without iterations may lack the struct.
    Codes exists;
    for (const clang::Expr* each = pointee.holder; isa<clang::MemberExpr>(each); each = takenFrom(each))
      if (llvm::cast<clang::MemberExpr>(each)->isArrow() && !isa<clang::CXXThisExpr>(takenFrom(each)) &&
          takenFrom(each)->getType()->isPointerType())
        exists.insert(exists.begin(), original(takenFrom(each)));
    const auto ifExists = [&](const Long& value) {
      return exists.empty() ? value : host::select(all(exists), value, 0);
    };
    const Long bytes = containerOf(type) && !placed_.isShared
                           ? ifExists(sizeOfContainer(holder) * bytesOf(context_, elementOf(pointee)))
                           : -1;
    writers_.after.push_back(RT(xmp_rt_loop_share)(describe(
        ifExists(firstAddressOf(holder, type)), bytes, elementOf(pointee), declarationOf(pointee.holder))));
    if (bytes == Long(-1)) editor_.atStart(RT(xmp_rt_need_blocks)(), true);
    for (const Temporaries::Write& write : plain) note(write);
    writers_.scratch.insert(variableOf(pointee.holder));
  }

  const Program& program_;
  const Mapping& mapping_;
  const Loop& loop_;
  const TranslationOptions& options_;
  Editor& editor_;
  const Placed& placed_ = loop_.placed;
  clang::ASTContext& context_ = program_.context;
  const Temporaries temporaries_{program_, mapping_, placed_, loop_.nest};
  LastWriters writers_;
};

}  // namespace

LastWriters followLastWriters(const Program& program, const Mapping& mapping, const Loop& loop,
                              const DeviceKernel* kernel, const TranslationOptions& options, Editor& editor) {
  return WriterFollower(program, mapping, loop, options, editor).run(kernel);
}

}  // namespace xmp
