#include "general/analysis/accesses.h"

#include <llvm/ADT/MapVector.h>

#include "general/routines.h"
#include "general/text_copies.h"

namespace xmp::general {
namespace {

bool mayHoldPointer(const llvm::Type* type) {
  return type->isPointerTy() || type->isIntegerTy(64) || type->isAggregateType();
}

}  // namespace

llvm::SmallVector<Access, 2> accessesOf(Instruction& instruction) {
  const auto sized = [&](Value* address, llvm::Type* type, bool reads, bool writes) {
    return Access{&instruction, address,
                  Builder(type->getContext()).getInt64(bytesOf(type, *instruction.getModule())), reads,
                  writes};
  };
  if (isa<llvm::LoadInst>(instruction))
    return {sized(instruction.getOperand(0), instruction.getType(), true, false)};
  if (isa<llvm::StoreInst>(instruction))
    return {sized(instruction.getOperand(1), instruction.getOperand(0)->getType(), false, true)};
  if (isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction))
    return {sized(instruction.getOperand(0), instruction.getOperand(1)->getType(), true, true)};
  llvm::SmallVector<Access, 2> all;
  if (auto* copy = dyn_cast<llvm::MemTransferInst>(&instruction))
    all.push_back({copy, copy->getRawSource(), copy->getLength(), true, false});
  if (auto* block = dyn_cast<llvm::MemIntrinsic>(&instruction))
    all.push_back({block, block->getRawDest(), block->getLength(), false, true});
  if (auto* call = dyn_cast<llvm::CallInst>(&instruction); call != nullptr && !call->isIndirectCall())
    for (unsigned at = 0; at < call->arg_size(); ++at)
      if (call->isByValArgument(at))
        all.push_back(sized(call->getArgOperand(at), call->getParamByValType(at), true, false));
  return all;
}

llvm::LoadInst* byteCopiedBy(const Instruction& store) {
  if (!isa<llvm::StoreInst>(store) || !store.getOperand(0)->getType()->isIntegerTy(8) || copiesText(store))
    return nullptr;
  Value* byte = store.getOperand(0);
  while (isa<llvm::TruncInst, llvm::ZExtInst, llvm::SExtInst>(byte))
    byte = cast<Instruction>(byte)->getOperand(0);
  // A member is no view of another object.
  const auto* step = dyn_cast<llvm::GEPOperator>(store.getOperand(1));
  const bool isDeclared = step != nullptr && step->getSourceElementType()->isStructTy();
  return byte->getType()->isIntegerTy(8) && !isDeclared ? dyn_cast<llvm::LoadInst>(byte) : nullptr;
}

PointsTo::PointsTo(const Kernel& kernel) : functions(functionsFrom(*kernel.iteration)) {
  targets_[kernel.record()].insert(kernel.record());
  targets_[kernel.words()].insert(kernel.words());
  contents_[kernel.words()].insert(nullptr);
  contents_[nullptr].insert(nullptr);
  while (std::exchange(hasGrown_, false))
    for (Function* function : functions)
      for (Instruction& each : llvm::instructions(*function)) visit(each);
  for (Function* function : functions)
    for (Instruction& each : llvm::instructions(*function))
      for (const Access& access : accessesOf(each)) {
        if (mayBeShared(access.address)) shared.push_back(access);
        if (access.writes) writes.push_back(access);
      }
}

PointsTo::Objects PointsTo::of(const Value* value) const {
  Objects objects = targets_.lookup(value);
  if (isa<llvm::GlobalValue, llvm::ConstantExpr>(value)) objects.insert(nullptr);
  return objects;
}

void PointsTo::flow(Objects& to, const Objects& from) { hasGrown_ |= to.set_union(from); }

void PointsTo::visit(Instruction& instruction) {
  Objects own;
  Objects stored;
  for (const Access& access : accessesOf(instruction)) {
    if (isa<llvm::StoreInst>(instruction) && !copiesText(instruction)) stored = of(instruction.getOperand(0));
    if (const llvm::LoadInst* byte = byteCopiedBy(instruction))
      for (const Value* source : of(byte->getPointerOperand())) stored.set_union(contentsOf(source));
    if (access.reads && access.writes) stored = of(instruction.getOperand(instruction.getNumOperands() - 1));
    for (const Value* object : of(access.address)) {
      if (access.reads && !copiesText(instruction))
        (isa<llvm::MemTransferInst>(instruction) ? stored : own).set_union(contentsOf(object));
      if (access.writes) flow(contents_[object], stored);
    }
  }
  const Function* callee = calleeOf(&instruction);
  if (isa<llvm::AllocaInst>(instruction) || allocates(&instruction) || calls(&instruction, kFailureRecord)) {
    own.insert(&instruction);
  } else if (calls(&instruction, "realloc")) {
    // It holds what the old block did.
    own = of(instruction.getOperand(0));
    own.insert(&instruction);
  } else if (callee != nullptr && !callee->isDeclaration()) {
    for (const llvm::Argument& parameter : callee->args()) {
      const Objects given = of(instruction.getOperand(parameter.getArgNo()));
      flow(targets_[&parameter], given);
    }
    own = targets_.lookup(callee);
  } else if (isa<llvm::CallBase>(instruction)) {
    if (instruction.getType()->isPointerTy() && !isIndirectCall(&instruction)) own.insert(nullptr);
  } else if (isa<llvm::ReturnInst>(instruction) && instruction.getNumOperands() > 0) {
    const Objects result = of(instruction.getOperand(0));
    flow(targets_[instruction.getFunction()], result);
  } else if (isa<llvm::GetElementPtrInst>(instruction)) {
    own = of(instruction.getOperand(0));
  } else if (isa<llvm::PHINode, llvm::SelectInst, llvm::CastInst, llvm::FreezeInst, llvm::ExtractValueInst,
                 llvm::InsertValueInst>(instruction) ||
             instruction.isBitwiseLogicOp() || instruction.getOpcode() == Instruction::Add ||
             (instruction.getOpcode() == Instruction::Sub &&
              !isa<llvm::PtrToIntInst>(instruction.getOperand(1)))) {
    for (const Value* operand : instruction.operands()) own.set_union(of(operand));
    if (isa<llvm::IntToPtrInst>(instruction) && own.empty()) own.insert(nullptr);
  }
  if (mayHoldPointer(instruction.getType()) && !own.empty()) flow(targets_[&instruction], own);
}

int Shapes::of(Value* value) {
  if (const auto known = byValue_.find(value); known != byValue_.end()) return known->second;
  std::vector<uintptr_t> form{reinterpret_cast<uintptr_t>(value)};
  if (isa<llvm::BinaryOperator, llvm::CastInst, llvm::GetElementPtrInst, llvm::LoadInst, llvm::SelectInst>(
          value)) {
    auto* instruction = cast<Instruction>(value);
    const auto* element = dyn_cast<llvm::GetElementPtrInst>(value);
    form = {
        instruction->getOpcode(),
        reinterpret_cast<uintptr_t>(element != nullptr ? element->getSourceElementType() : value->getType())};
    for (Value* operand : instruction->operands()) form.push_back(of(operand));
  }
  return byValue_[value] = byForm_.try_emplace(form, byForm_.size()).first->second;
}

void Shapes::add(Linear& sum, Value* value, long factor) {
  constexpr long kMostFactor = 1L << 30;
  auto* instruction = dyn_cast<Instruction>(value);
  const unsigned opcode =
      instruction != nullptr && std::abs(factor) < kMostFactor ? instruction->getOpcode() : 0;
  const auto small = [&](Value* operand) {
    return std::abs(constantOf(operand).value_or(kMostFactor) / 2) < kMostFactor / 2;
  };
  if (small(value)) {
    sum.constant += constantOf(value).value() * factor;
  } else if (opcode == Instruction::SExt || opcode == Instruction::ZExt || opcode == Instruction::Trunc) {
    add(sum, instruction->getOperand(0), factor);
  } else if (opcode == Instruction::Add || opcode == Instruction::Sub) {
    add(sum, instruction->getOperand(0), factor);
    add(sum, instruction->getOperand(1), opcode == Instruction::Add ? factor : -factor);
  } else if (opcode == Instruction::Mul && llvm::any_of(instruction->operands(), small)) {
    const unsigned known = small(instruction->getOperand(0)) ? 0 : 1;
    add(sum, instruction->getOperand(1 - known), factor * constantOf(instruction->getOperand(known)).value());
  } else {
    sum.terms[of(value)] += factor;
    if (sum.terms[of(value)] == 0) sum.terms.erase(of(value));
  }
}

Linear Shapes::linearOf(Value* pointer) {
  Linear sum;
  for (auto* element = dyn_cast<llvm::GEPOperator>(pointer); element != nullptr;
       element = dyn_cast<llvm::GEPOperator>(pointer)) {
    llvm::MapVector<Value*, llvm::APInt> subscripts;
    llvm::APInt offset(64, 0);
    element->collectOffset(layout_, 64, subscripts, offset);
    sum.constant += offset.getSExtValue();
    for (const auto& [subscript, scale] : subscripts) add(sum, subscript, scale.getSExtValue());
    pointer = element->getPointerOperand();
  }
  sum.root = pointer;
  sum.rootShape = of(pointer);
  return sum;
}

std::vector<std::vector<Access>> partsOf(llvm::ArrayRef<Access> accesses) {
  std::map<long, std::vector<Access>> byMember;
  std::set<const llvm::Type*> records;
  for (const Access& access : accesses) {
    const llvm::GEPOperator* outermost = nullptr;
    for (const auto* step = dyn_cast<llvm::GEPOperator>(access.address); step != nullptr;
         step = dyn_cast<llvm::GEPOperator>(step->getPointerOperand()))
      if (step->getSourceElementType()->isStructTy() && step->getNumIndices() > 1) outermost = step;
    if (outermost != nullptr) records.insert(outermost->getSourceElementType());
    if (isa<llvm::CallInst>(access.instruction) || records.size() > 1) return {accesses};
    // The first member needs no step.
    byMember[outermost != nullptr ? constantOf(outermost->getOperand(2)).value_or(0) : 0].push_back(access);
  }
  const auto parts = llvm::make_second_range(byMember);
  return {parts.begin(), parts.end()};
}

bool mayKeep(const Access& write, Shapes& shapes) {
  constexpr size_t kMostSources = 64;
  if (!isa<llvm::StoreInst>(write.instruction)) return false;
  llvm::SetVector<Value*> sources;
  sources.insert(write.instruction->getOperand(0));
  bool isChosen = false;
  bool isOwn = false;
  for (size_t next = 0; next < std::min(sources.size(), kMostSources); ++next) {
    auto* each = dyn_cast<Instruction>(sources[next]);
    if (each == nullptr) continue;
    isChosen |= isa<llvm::SelectInst, llvm::PHINode>(each) || each->isBitwiseLogicOp() ||
                (calleeOf(each) != nullptr &&
                 (calleeOf(each)->getName().contains("min") || calleeOf(each)->getName().contains("max")));
    if (!isa<llvm::LoadInst>(each)) sources.insert(each->op_begin(), each->op_end());
    if (isa<llvm::LoadInst>(each)) isOwn |= shapes.of(each->getOperand(0)) == shapes.of(write.address);
  }
  return isChosen && isOwn;
}

std::string arrayNameOf(const Kernel& kernel, Value* address) {
  llvm::SetVector<Value*> sources;
  sources.insert(address);
  for (size_t next = 0; next < sources.size(); ++next) {
    if (std::string name = kernel.variableNameOf(sources[next]); !name.empty()) return name;
    if (isa<Instruction, llvm::ConstantExpr>(sources[next]))
      for (Value* operand : cast<llvm::User>(sources[next])->operands())
        if (operand->getType()->isPointerTy() && !isa<Function>(operand)) sources.insert(operand);
    if (const auto* parameter = dyn_cast<llvm::Argument>(sources[next]))
      for (const llvm::User* user : parameter->getParent()->users())
        if (calleeOf(user) == parameter->getParent()) sources.insert(user->getOperand(parameter->getArgNo()));
  }
  return "memory";
}

}  // namespace xmp::general
