// Finds where iterations may meet in shared memory. The directive promises that they do not, but where the
// subscripts give cause for doubt, the runtime tests that.
#include "general/analysis/accesses.h"
#include "general/analysis/variance.h"

namespace xmp::general {
namespace {

using Rmw = llvm::AtomicRMWInst;

/// A store of what a load gave, combined with something else.
struct Update {
  llvm::StoreInst* store = nullptr;
  std::vector<llvm::Use*> chain;  ///< Its last is the load.
  Rmw::BinOp op = Rmw::BAD_BINOP;
};

/// BAD_BINOP unless the order of such operations on this operand makes no difference.
Rmw::BinOp operationOn(const llvm::Use& operand) {
  const auto* user = cast<Instruction>(operand.getUser());
  switch (user->getOpcode()) {
    case Instruction::Add: return Rmw::Add;
    case Instruction::FAdd: return Rmw::FAdd;
    case Instruction::Sub: return operand.getOperandNo() == 0 ? Rmw::Add : Rmw::BAD_BINOP;
    case Instruction::FSub: return operand.getOperandNo() == 0 ? Rmw::FAdd : Rmw::BAD_BINOP;
    case Instruction::And: return Rmw::And;
    case Instruction::Or: return Rmw::Or;
    case Instruction::Xor: return Rmw::Xor;
    default: break;
  }
  const auto* call = dyn_cast<llvm::IntrinsicInst>(user);
  const auto intrinsic = call != nullptr ? call->getIntrinsicID() : llvm::Intrinsic::not_intrinsic;
  if (intrinsic == llvm::Intrinsic::fmuladd && operand.getOperandNo() == 2) return Rmw::FAdd;
  return intrinsic == llvm::Intrinsic::maxnum   ? Rmw::FMax
         : intrinsic == llvm::Intrinsic::minnum ? Rmw::FMin
                                                : Rmw::BAD_BINOP;
}

bool followBack(Update& update, llvm::Use& operand, const std::function<bool(Value*)>& isTarget) {
  auto* link = dyn_cast<Instruction>(operand.get());
  // A narrower type on the way would cut or round the total.
  if (link == nullptr || !link->hasOneUse() ||
      link->getType()->getScalarSizeInBits() <
          update.store->getValueOperand()->getType()->getScalarSizeInBits())
    return false;
  update.chain.push_back(&operand);
  if (isa<llvm::LoadInst>(link) && update.op != Rmw::BAD_BINOP && isTarget(link)) return true;
  const Rmw::BinOp before = update.op;
  for (llvm::Use& next : link->operands()) {
    const bool converts =
        isa<llvm::FPExtInst, llvm::FPTruncInst, llvm::SExtInst, llvm::ZExtInst, llvm::TruncInst>(link);
    update.op = converts ? before : operationOn(next);
    if ((converts || (update.op != Rmw::BAD_BINOP && (before == Rmw::BAD_BINOP || before == update.op))) &&
        followBack(update, next, isTarget))
      return true;
  }
  update.op = before;
  update.chain.pop_back();
  return false;
}

/// Empty unless the accesses are all parts of updates by one operation, which any worker can make atomic.
std::vector<Update> updatesAmong(const Kernel& kernel, llvm::ArrayRef<Access> accesses, Shapes& shapes) {
  std::vector<Update> updates;
  for (const Access& access : accesses) {
    if (!access.writes) continue;
    Update& update = updates.emplace_back(Update{dyn_cast<llvm::StoreInst>(access.instruction), {}});
    const long bytes = constantOf(access.bytes).value_or(0);
    const auto isTarget = [&](Value* load) {
      return load->getType() == update.store->getValueOperand()->getType() &&
             shapes.of(cast<llvm::LoadInst>(load)->getPointerOperand()) == shapes.of(access.address);
    };
    if (update.store == nullptr || update.store->getFunction() != kernel.iteration ||
        (bytes != 4 && bytes != 8) || std::cmp_less(update.store->getAlign().value(), bytes) ||
        !followBack(update, update.store->getOperandUse(0), isTarget) || update.op != updates.front().op)
      return {};
  }
  return 2 * updates.size() == accesses.size() ? updates : std::vector<Update>();
}

/// The store stays, for launches in which no iterations meet.
void addAtomicForm(const Kernel& kernel, const Update& update) {
  Builder builder(update.store);
  Instruction* atomic = nullptr;
  Instruction* plain = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(
      builder.CreateIsNotNull(kernel.word(builder, builder.getInt64Ty(), XMP_RT_WORD_ATOMIC)), update.store,
      &atomic, &plain);
  update.store->moveBefore(plain);
  builder.SetInsertPoint(atomic);
  llvm::Type* type = update.store->getValueOperand()->getType();
  Value* operand = update.op == Rmw::And       ? llvm::Constant::getAllOnesValue(type)
                   : update.op == Rmw::FAdd    ? llvm::ConstantFP::getNegativeZero(type)
                   : type->isFloatingPointTy() ? llvm::ConstantFP::getNaN(type)
                                               : llvm::Constant::getNullValue(type);
  for (const llvm::Use* link : llvm::reverse(llvm::drop_begin(update.chain))) {
    Instruction* copy = builder.Insert(cast<Instruction>(link->getUser())->clone());
    copy->dropPoisonGeneratingFlags();
    copy->setOperand(link->getOperandNo(), operand);
    operand = copy;
  }
  builder.CreateAtomicRMW(update.op, update.store->getPointerOperand(), operand, {},
                          llvm::AtomicOrdering::Monotonic);
}

class Doubts {
 public:
  Doubts(const Kernel& kernel, Shapes& shapes) : kernel_(kernel), shapes_(shapes), variance_(kernel) {}

  /// Of the accesses that go through one pointer.
  bool about(llvm::ArrayRef<Access> accesses) {
    const bool isRead = llvm::any_of(accesses, std::mem_fn(&Access::reads));
    return !llvm::all_of(accesses, std::mem_fn(&Access::isAtomic)) &&
           llvm::any_of(accesses, [&](const Access& write) {
             if (!write.writes) return false;
             const Variance::Kind kind = variance_.of(write.address);
             if (kind == Variance::Kind::Follows && !slides(write))
               return (kernel_.outline.allowsRaces ||
                       variance_.loops.isUnconditional(write.instruction->getParent()) ||
                       variance_.loops.around(write.instruction->getParent()) != nullptr) &&
                      llvm::any_of(accesses,
                                   [&](const Access& other) { return areNeighbours(write, other); });
             if (isRead) return true;
             if (kind == Variance::Kind::Fixed) return !storesFixedValue(write);
             return !kernel_.outline.allowsRaces && !storeOneValue(accesses) && !isAppend(write);
           });
  }

  /// Null unless every iteration makes one of these writes, to the same bytes.
  const Access* certainConflict(llvm::ArrayRef<Access> accesses) {
    const auto* found = llvm::find_if(accesses, [&](const Access& write) {
      return write.writes && !write.isAtomic() && variance_.of(write.address) == Variance::Kind::Fixed &&
             variance_.loops.isUnconditional(write.instruction->getParent());
    });
    return found != accesses.end() ? found : nullptr;
  }

 private:
  static bool storesFixedValue(const Access& write) {
    return isa<llvm::StoreInst>(write.instruction) && isa<llvm::Constant>(write.instruction->getOperand(0));
  }

  static bool storeOneValue(llvm::ArrayRef<Access> writes) {
    const auto fillOf = [](const Access& write) -> const Value* {
      if (const auto* fill = dyn_cast<llvm::MemSetInst>(write.instruction)) return fill->getValue();
      return isa<llvm::StoreInst>(write.instruction) ? write.instruction->getOperand(0) : nullptr;
    };
    return llvm::isa_and_nonnull<llvm::Constant>(fillOf(writes.front())) &&
           llvm::all_of(writes, [&](const Access& each) { return fillOf(each) == fillOf(writes.front()); });
  }

  /// Whether its place comes from an atomic update, which gives each iteration another.
  static bool isAppend(const Access& write) {
    llvm::SetVector<const Value*> sources;
    sources.insert(write.address);
    for (size_t next = 0; next < sources.size(); ++next) {
      if (isa<Rmw, llvm::AtomicCmpXchgInst>(sources[next])) return true;
      if (isa<Instruction>(sources[next]) && !isa<llvm::LoadInst, llvm::CallBase>(sources[next]))
        for (const Value* operand : cast<Instruction>(sources[next])->operands()) sources.insert(operand);
    }
    return false;
  }

  /// Whether an inner loop's counter moves it just as the index does, as in `i + j`.
  bool slides(const Access& write) {
    const std::map<int, long> terms = shapes_.linearOf(write.address).terms;
    const auto strideOf = [&](Value* counter) {
      const auto found = terms.find(shapes_.of(counter));
      return found != terms.end() ? std::abs(found->second) : 0;
    };
    const long own = strideOf(kernel_.number());
    for (llvm::Loop* loop = variance_.loops.around(write.instruction->getParent());
         loop != nullptr && own != 0 && !kernel_.outline.allowsRaces; loop = loop->getParentLoop())
      for (llvm::PHINode& counter : loop->getHeader()->phis())
        if (const std::optional<Induction> induction = variance_.loops.inductionOf(&counter);
            induction && induction->isRegular &&
            strideOf(&counter) * std::abs(constantOf(induction->steps[0].amount).value_or(0)) == own)
          return true;
    return false;
  }

  /// Whether a later or an earlier iteration is sure to use what one writes.
  bool areNeighbours(const Access& write, const Access& other) {
    const Linear written = shapes_.linearOf(write.address);
    const Linear used = shapes_.linearOf(other.address);
    const auto stride = written.terms.find(shapes_.of(kernel_.number()));
    return written.differsByConstant(used) && written.constant != used.constant &&
           stride != written.terms.end() && (written.constant - used.constant) % stride->second == 0;
  }

  const Kernel& kernel_;
  Shapes& shapes_;
  Variance variance_;
};

}  // namespace

void guardUpdates(Kernel& kernel) {
  const PointsTo pointers(kernel);
  Shapes shapes(kernel);
  Doubts doubts(kernel, shapes);
  std::map<int, std::vector<Access>> byRoot;
  for (const Access& access : pointers.shared) {
    if (access.instruction->isVolatile() && !access.isAtomic())
      throw Refusal{"it uses shared memory that is 'volatile'" + placeOf(*access.instruction)};
    kernel.hasAtomics |= access.isAtomic() && access.writes;
    byRoot[shapes.linearOf(access.address).rootShape].push_back(access);
  }
  std::vector<Update> atomic;
  for (const auto& [root, all] : byRoot)
    for (const std::vector<Access>& accesses : partsOf(all)) {
      if (!doubts.about(accesses)) continue;
      const std::vector<Update> updates = updatesAmong(kernel, accesses, shapes);
      const std::string name = arrayNameOf(kernel, accesses.front().address);
      if (const Access* write = updates.empty() ? doubts.certainConflict(accesses) : nullptr)
        throw Refusal{
            fmt::format("every iteration writes the same bytes of '{}'{}; if they are scratch space, list "
                        "them in 'private', as in 'private({})'",
                        name, placeOf(*write->instruction), name == "this" ? "member" : name + "[0:n]")};
      const int test = updates.empty() ? ++kernel.tests : -++kernel.tests;
      for (const Access& access : accesses) {
        if (testOf(*access.instruction) != 0 && !isa<llvm::MemTransferInst>(access.instruction))
          throw Refusal{fmt::format("two iterations may update the same element of '{}'{}", name,
                                    placeOf(*access.instruction))};
        setTest(*access.instruction, test);
      }
      llvm::append_range(atomic, updates);
    }
  for (const Update& update : atomic) addAtomicForm(kernel, update);
}

}  // namespace xmp::general
