// Makes the updates of what a loop reduces go to its worker's record.
#include "support/reductions.h"
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/KnownBits.h>

#include "general/analysis/accesses.h"
#include "general/analysis/variance.h"
#include "general/routines.h"
#include "slice.h"

namespace xmp::general {
namespace {

/// The loads and the stores of one address.
using Updates = std::vector<Access>;

struct Reduced {
  long number = 0;
  const Outline::Reduction* what = nullptr;
  llvm::CallInst* marker = nullptr;
  Linear origin;

  bool holds(const Linear& address) const {
    if (address.rootShape != origin.rootShape) return false;
    if (what->bytes < 0) return true;
    return spans(address) && (what->isArray ? std::ranges::includes(address.terms, origin.terms)
                                            : address.terms == origin.terms);
  }
  bool spans(const Linear& address) const {
    return address.constant >= origin.constant && address.constant < origin.constant + what->bytes;
  }
};

bool compares(xmp_rt_operator op) { return op >= XMP_RT_AND; }

/// Whether an instruction passes a value on to its update, under an operator.
bool carries(const llvm::Use& use, xmp_rt_operator op) {
  const auto* user = cast<Instruction>(use.getUser());
  const unsigned opcode = user->getOpcode();
  if (isa<llvm::PHINode, llvm::SExtInst, llvm::ZExtInst, llvm::TruncInst, llvm::FPExtInst, llvm::FPTruncInst>(
          user))
    return true;
  if (isa<llvm::SelectInst>(user)) return use.getOperandNo() > 0 || compares(op);
  const auto* call = dyn_cast<llvm::IntrinsicInst>(user);
  switch (op) {
    case XMP_RT_SUM:
      return opcode == Instruction::Add || opcode == Instruction::FAdd ||
             ((opcode == Instruction::Sub || opcode == Instruction::FSub) && use.getOperandNo() == 0) ||
             (call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::fmuladd &&
              use.getOperandNo() == 2);
    case XMP_RT_PRODUCT: return opcode == Instruction::Mul || opcode == Instruction::FMul;
    case XMP_RT_BIT_AND: return opcode == Instruction::And || isa<llvm::ICmpInst>(user);
    case XMP_RT_BIT_OR: return opcode == Instruction::Or || isa<llvm::ICmpInst>(user);
    case XMP_RT_BIT_XOR: return opcode == Instruction::Xor;
    case XMP_RT_AND:
    case XMP_RT_OR:
      return isa<llvm::CmpInst>(user) ||
             ((opcode == Instruction::And || opcode == Instruction::Or) &&
              llvm::computeKnownBits(user->getOperand(1 - use.getOperandNo()), user->getDataLayout())
                      .countMaxActiveBits() <= 1);
    default: {
      const std::string name = calleeOf(user) != nullptr ? deviceMathName(*calleeOf(user)) : "";
      return isa<llvm::CmpInst>(user) || isa<llvm::MinMaxIntrinsic>(user) || name == "fmax" || name == "fmin";
    }
  }
}

/// Whether a use of a reduction's value cuts it, or compares it as a type of another sign.
bool changesMeaning(const llvm::Use& use, const Outline::Reduction& reduction) {
  const auto* user = cast<Instruction>(use.getUser());
  if (isa<llvm::TruncInst>(user))
    return !user->getType()->isIntegerTy(1) &&
           user->getType()->getIntegerBitWidth() < 8 * bytesOf(reduction.type);
  if (reduction.op != XMP_RT_MAX && reduction.op != XMP_RT_MIN) return false;
  const auto* test = dyn_cast<llvm::ICmpInst>(user);
  const auto* choice = dyn_cast<llvm::MinMaxIntrinsic>(user);
  if ((test == nullptr || test->isEquality()) && choice == nullptr) return false;
  const bool isSigned = llvm::is_contained({XMP_RT_I8, XMP_RT_I16, XMP_RT_I32, XMP_RT_I64}, reduction.type);
  const bool isWidened = use->getType()->getIntegerBitWidth() > 8 * bytesOf(reduction.type);
  return isSigned != (test != nullptr ? test->isSigned() : choice->isSigned()) && (isSigned || !isWidened);
}

/// Whether the value that is loaded leads to nothing but the value that is stored, as the operator would have
/// it.
bool suit(const Updates& updates, const Outline::Reduction& reduction, const PointsTo& pointers) {
  const xmp_rt_operator op = reduction.op;
  const auto isOwn = [&](const Value* each) {
    return llvm::any_of(updates, [&](const Access& access) { return access.instruction == each; });
  };
  llvm::SetVector<Value*> carried;
  for (const Access& access : updates) {
    if (!isa<llvm::LoadInst, llvm::StoreInst>(access.instruction)) return false;
    if (access.reads) carried.insert(access.instruction);
  }
  std::set<const BasicBlock*> chosen;
  for (size_t next = 0; next < carried.size(); ++next)
    for (const llvm::Use& use : carried[next]->uses()) {
      if (isOwn(use.getUser()) && use.getOperandNo() == 0) continue;
      if (const auto* branch = dyn_cast<llvm::BranchInst>(use.getUser()); branch != nullptr && compares(op)) {
        for (const BasicBlock* side : branch->successors())
          if (side->getSinglePredecessor() != nullptr) chosen.insert(side);
        continue;
      }
      if (!carries(use, op) || changesMeaning(use, reduction)) return false;
      carried.insert(use.getUser());
    }
  const auto isCarried = [&](Value* each) { return carried.contains(each); };
  for (Value* each : carried) {
    const auto inputs = llvm::count_if(cast<Instruction>(each)->operands(), isCarried);
    const auto wanted = isa<llvm::PHINode>(each)      ? cast<llvm::PHINode>(each)->getNumIncomingValues()
                        : isa<llvm::SelectInst>(each) ? 2
                                                      : 1;
    if (!compares(op) && !isa<llvm::LoadInst>(each) && inputs != wanted) return false;
  }
  if (llvm::any_of(pointers.shared, [&](const Access& other) {
        return other.writes && !isOwn(other.instruction) && chosen.contains(other.instruction->getParent());
      }))
    return false;
  return llvm::all_of(updates, [&](const Access& access) {
    Value* stored = access.instruction->getOperand(0);
    return !access.writes || isCarried(stored) || chosen.contains(access.instruction->getParent()) ||
           (op == XMP_RT_OR && constantOf(stored) == 1) || (op == XMP_RT_AND && constantOf(stored) == 0);
  });
}

/// The terms that the updates take where they cannot be compared with the old value, as `m = m > x ? m : x`
/// does. Each is an operand of its comparison.
std::vector<llvm::Use*> termsTakenOnNan(const Updates& updates) {
  // In `max(max(m, x), y)`, the inner result is an old value too.
  llvm::SetVector<const Value*> old;
  for (const Access& access : updates)
    if (access.reads) old.insert(access.instruction);
  for (size_t next = 0; next < old.size(); ++next)
    for (const llvm::User* user : old[next]->users())
      if (isa<llvm::CastInst, llvm::SelectInst, llvm::PHINode>(user)) old.insert(user);
  const auto isOld = [&](const Value* each) { return old.contains(each); };
  const auto replaces = [&](const BasicBlock* from, const BasicBlock* side) {
    const BasicBlock* join = side->getSinglePredecessor() != nullptr ? side->getSingleSuccessor() : side;
    const auto bringsTerm = [&](const llvm::PHINode& phi) {
      return llvm::any_of(phi.incoming_values(), isOld) &&
             !isOld(phi.getIncomingValueForBlock(join == side ? from : side));
    };
    if (join != nullptr && llvm::any_of(join->phis(), bringsTerm)) return true;
    return join != side && llvm::any_of(updates, [&](const Access& each) {
             return each.writes && each.instruction->getParent() == side &&
                    !isOld(each.instruction->getOperand(0));
           });
  };
  std::vector<llvm::Use*> taken;
  for (llvm::FCmpInst* test : allOf<llvm::FCmpInst>(*updates.front().instruction->getFunction())) {
    if (llvm::none_of(test->operands(), isOld)) continue;
    // It asks whether the old value is a NaN.
    if (llvm::all_of(test->operands(), isOld) || test->getPredicate() == llvm::CmpInst::FCMP_UNO ||
        test->getPredicate() == llvm::CmpInst::FCMP_ORD)
      return {};
    const unsigned side = llvm::CmpInst::isUnordered(test->getPredicate()) ? 0 : 1;
    const auto takes = [&](const llvm::User* user) {
      const auto* branch = dyn_cast<llvm::BranchInst>(user);
      return branch != nullptr ? replaces(branch->getParent(), branch->getSuccessor(side))
                               : isa<llvm::SelectInst>(user) && isOld(user->getOperand(2 - side));
    };
    if (llvm::any_of(test->users(), takes))
      taken.push_back(&test->getOperandUse(isOld(test->getOperand(0)) ? 1 : 0));
  }
  return taken;
}

/// The terms before a NaN would have to be forgotten by all workers.
void failOnNan(llvm::Use* term) {
  auto* test = cast<Instruction>(term->getUser());
  Builder builder(test);
  Instruction* end = llvm::SplitBlockAndInsertIfThen(builder.CreateFCmpUNO(*term, *term), test, true);
  builder.SetInsertPoint(end);
  endWithFailure(builder, XMP_RT_MET_NAN);
  end->eraseFromParent();
}

/// `std::max` chooses between addresses.
void splitChoices(Kernel& kernel, const std::function<bool(Value*)>& isReduced) {
  for (llvm::LoadInst* load : allOf<llvm::LoadInst>(*kernel.iteration)) {
    auto* choice = dyn_cast<llvm::SelectInst>(load->getPointerOperand());
    if (choice == nullptr || (!isReduced(choice->getTrueValue()) && !isReduced(choice->getFalseValue())))
      continue;
    std::array<Instruction*, 2> ends{};
    llvm::SplitBlockAndInsertIfThenElse(choice->getCondition(), load, ends.data(), &ends[1]);
    llvm::PHINode* chosen = Builder(load).CreatePHI(load->getType(), 2);
    for (const unsigned side : {0, 1})
      chosen->addIncoming(
          Builder(ends[side])
              .CreateAlignedLoad(load->getType(), choice->getOperand(1 + side), load->getAlign()),
          ends[side]->getParent());
    load->replaceAllUsesWith(chosen);
    load->eraseFromParent();
    if (choice->use_empty()) choice->eraseFromParent();
  }
}

/// Makes a pointer lead to the record of whichever of the reductions holds its element.
void redirect(const Kernel& kernel, llvm::Use& pointer, llvm::ArrayRef<const Reduced*> candidates) {
  const bool isOwnElement =
      llvm::any_of(candidates, [](const Reduced* each) { return each->what->isPart; }) &&
      Variance(kernel).of(pointer) == Variance::Kind::Follows;
  auto* user = cast<Instruction>(pointer.getUser());
  Builder builder(user);
  llvm::Type* word = builder.getInt64Ty();
  Value* offset = nullptr;
  Value* isHeld = builder.getFalse();
  Shapes shapes(kernel);
  for (const Reduced* each : candidates) {
    const long place = XMP_RT_WORD_REDUCTIONS + (2 * each->number);
    Value* distance =
        each->what->isArray
            ? builder.CreatePtrDiff(builder.getInt8Ty(), pointer, each->marker->getArgOperand(2))
            : builder.getInt64(shapes.linearOf(pointer).constant -
                               shapes.linearOf(each->marker->getArgOperand(2)).constant);
    Value* own =
        each->number == 0 ? distance : builder.CreateAdd(kernel.word(builder, word, place), distance);
    Value* isIn =
        each->what->isArray && each->what->isPart
            ? builder.CreateICmpULT(distance, builder.CreateMul(kernel.word(builder, word, place + 1),
                                                                builder.getInt64(bytesOf(each->what->type))))
            : builder.getTrue();
    offset = offset == nullptr ? own : builder.CreateSelect(isIn, own, offset);
    isHeld = builder.CreateOr(isIn, isHeld);
  }
  Value* inRecord = builder.CreatePtrAdd(kernel.record(), offset);
  // Beside the sections, an element that is the iteration's own is ordinary.
  pointer.set(isOwnElement && !isa<llvm::Constant>(isHeld) ? builder.CreateSelect(isHeld, inRecord, pointer)
                                                           : inRecord);
  if (isOwnElement || isa<llvm::Constant>(isHeld)) return;
  Instruction* end = llvm::SplitBlockAndInsertIfThen(builder.CreateNot(isHeld), user, true);
  builder.SetInsertPoint(end);
  endWithFailure(builder, XMP_RT_OUTSIDE_SECTION);
  end->eraseFromParent();
}

Refusal misused(const Reduced& reduced, const Instruction& use) {
  return {fmt::format("it uses '{}'{} other than to update it by '{}'", reduced.what->name, placeOf(use),
                      xmp::spellingOf(reduced.what->op))};
}

}  // namespace

void redirectReductions(Kernel& kernel) {
  std::vector<Reduced> all;
  for (llvm::CallInst* marker : allOf<llvm::CallInst>(*kernel.iteration))
    if (calls(marker, kReducedMarker)) {
      const long number = constantOf(marker->getArgOperand(0)).value();
      all.push_back({number, &kernel.outline.reductions[number], marker, {}});
    }
  if (all.empty()) return;
  std::optional<Shapes> shapes;
  const auto findOrigins = [&] {
    shapes.emplace(kernel);
    for (Reduced& each : all) each.origin = shapes->linearOf(each.marker->getArgOperand(1));
  };
  const auto holdersOf = [&](Value* address) {
    std::vector<const Reduced*> holders;
    for (const Reduced& each : all)
      if (address->getType()->isPointerTy() && each.holds(shapes->linearOf(address)))
        holders.push_back(&each);
    return holders;
  };
  findOrigins();
  splitChoices(kernel, [&](Value* address) { return !holdersOf(address).empty(); });
  findOrigins();

  const PointsTo pointers(kernel);
  std::map<std::tuple<int, std::map<int, long>, long>, Updates> byAddress;
  for (const Access& access : pointers.shared) {
    const Linear address = shapes->linearOf(access.address);
    byAddress[{address.rootShape, address.terms, address.constant}].push_back(access);
  }
  std::vector<std::pair<llvm::Use*, std::vector<const Reduced*>>> redirected;
  std::vector<llvm::Use*> takingNan;
  const int test = ++kernel.tests;
  for (const auto& [address, updates] : byAddress) {
    std::vector<const Reduced*> holders = holdersOf(updates.front().address);
    const bool isOnlyRead = llvm::none_of(updates, std::mem_fn(&Access::writes));
    if (llvm::all_of(holders, [&](const Reduced* each) {
          return each->what->isArray && each->what->isPart && isOnlyRead;
        })) {
      // The rest of an array is ordinary, if it is the rest.
      for (const Reduced& each : all)
        if (each.what->isPart && each.origin.rootShape == std::get<0>(address)) {
          setTest(*each.marker, test);
          for (const Access& access : updates) setTest(*access.instruction, test);
        }
      continue;
    }
    const Reduced& first = *holders.front();
    std::erase_if(holders,
                  [&, &own = updates](const Reduced* each) { return !suit(own, *each->what, pointers); });
    if (!kernel.outline.allowsRaces && !holders.empty())
      llvm::append_range(takingNan, termsTakenOnNan(updates));
    for (const Access& access : updates) {
      if (holders.empty() || access.instruction->getFunction() != kernel.iteration)
        throw misused(first, *access.instruction);
      redirected.emplace_back(&access.instruction->getOperandUse(access.writes ? 1 : 0), holders);
    }
  }
  for (Instruction* each : allOf(*kernel.iteration))
    for (llvm::Use& operand : each->operands()) {
      const std::vector<const Reduced*> holders = holdersOf(operand);
      const bool isAddress =
          isa<llvm::LoadInst, llvm::GetElementPtrInst, llvm::CmpInst, llvm::MemIntrinsic>(each) ||
          (isa<llvm::StoreInst>(each) && operand.getOperandNo() == 1);
      if (holders.empty() || isAddress || calls(each, kReducedMarker) || calls(each, kOriginalMarker) ||
          (isa<llvm::StoreInst>(each) && calls(shapes->linearOf(each->getOperand(1)).root, kFailureRecord)))
        continue;
      if (!isa<llvm::CallInst>(each) || holders.size() > 1 || holders.front()->what->isPart)
        throw misused(*holders.front(), *each);
      redirected.emplace_back(&operand, holders);
    }
  for (const auto& [pointer, holders] : redirected) redirect(kernel, *pointer, holders);
  llvm::for_each(takingNan, failOnNan);
  for (const Reduced& each : all)
    if (testOf(*each.marker) == 0) each.marker->eraseFromParent();
}

}  // namespace xmp::general
