#include "general/device/values.h"

#include <llvm/ADT/MapVector.h>

namespace xmp::general {
namespace {

std::string arithmetic(const Instruction& binary, const llvm::Type* type, const std::string& left,
                       const std::string& right) {
  static const std::map<unsigned, const char*> kOperators{
      {Instruction::Add, "+"},   {Instruction::FAdd, "+"},  {Instruction::Sub, "-"},
      {Instruction::FSub, "-"},  {Instruction::Mul, "*"},   {Instruction::FMul, "*"},
      {Instruction::UDiv, "/"},  {Instruction::SDiv, "/"},  {Instruction::FDiv, "/"},
      {Instruction::URem, "%"},  {Instruction::SRem, "%"},  {Instruction::Shl, "<<"},
      {Instruction::LShr, ">>"}, {Instruction::AShr, ">>"}, {Instruction::And, "&"},
      {Instruction::Or, "|"},    {Instruction::Xor, "^"}};
  const unsigned opcode = binary.getOpcode();
  if (opcode == Instruction::FRem) return fmt::format("fmod({}, {})", left, right);
  if (type->isFloatingPointTy()) return fmt::format("{} {} {}", left, kOperators.at(opcode), right);
  const bool dividesSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  return fromBits(
      type,
      fmt::format("{} {} {}", dividesSigned || opcode == Instruction::AShr ? asSigned(type, left) : left,
                  kOperators.at(opcode), dividesSigned ? asSigned(type, right) : right));
}

std::string comparison(const llvm::CmpInst& test, std::string left, std::string right) {
  using Test = llvm::CmpInst;
  const llvm::Type* type = test.getOperand(0)->getType()->getScalarType();
  const bool isNegated = test.isFPPredicate() && test.getPredicate() >= Test::FCMP_UNO;
  const Test::Predicate predicate = isNegated ? test.getInversePredicate() : test.getPredicate();
  if (test.isSigned()) std::tie(left, right) = std::pair(asSigned(type, left), asSigned(type, right));
  static const std::map<llvm::StringRef, const char*> kForms{{"eq", "{0} == {1}"},
                                                             {"ne", "{0} < {1} || {0} > {1}"},
                                                             {"gt", "{0} > {1}"},
                                                             {"ge", "{0} >= {1}"},
                                                             {"lt", "{0} < {1}"},
                                                             {"le", "{0} <= {1}"},
                                                             {"rd", "{0} == {0} && {1} == {1}"},
                                                             {"se", "0"}};
  const char* form =
      predicate == Test::ICMP_NE ? "{0} != {1}" : kForms.at(Test::getPredicateName(predicate).take_back(2));
  return fmt::format("{}({})", isNegated ? "!" : "", fmt::format(fmt::runtime(form), left, right));
}

std::string conversion(const Instruction& cast, const std::string& value) {
  const llvm::Type* from = cast.getOperand(0)->getType()->getScalarType();
  const llvm::Type* to = cast.getType()->getScalarType();
  const std::string source = isa<llvm::SExtInst, llvm::SIToFPInst>(cast) ? asSigned(from, value) : value;
  if (to->isFloatingPointTy()) return fmt::format("({}){}", spellingOf(to), source);
  return fromBits(to, isa<llvm::FPToSIInst>(cast)
                          ? fmt::format("({}){}", bitsOf(to) > 32 ? "long" : "int", source)
                          : source);
}

}  // namespace

std::vector<std::pair<llvm::Type*, long>> scalarsOf(llvm::Type* type, const llvm::DataLayout& layout) {
  if (type->isX86_FP80Ty() || type->isFP128Ty()) throw Obstacle{"devices have no 'long double'"};
  if (type->isFloatTy() || type->isDoubleTy() || type->isPointerTy() ||
      (type->isIntegerTy() && type->getIntegerBitWidth() <= 64))
    return {{type, 0}};
  auto* record = dyn_cast<llvm::StructType>(type);
  const auto* lanes = dyn_cast<llvm::FixedVectorType>(type);
  if (!type->isAggregateType() && lanes == nullptr)
    throw Obstacle{"devices have no numbers of 16 or 128 bits"};
  std::vector<std::pair<llvm::Type*, long>> all;
  const uint64_t count = record != nullptr  ? record->getNumElements()
                         : lanes != nullptr ? lanes->getNumElements()
                                            : type->getArrayNumElements();
  for (unsigned at = 0; at < count; ++at) {
    llvm::Type* part = type->getContainedType(record != nullptr ? at : 0);
    const uint64_t start = record != nullptr ? layout.getStructLayout(record)->getElementOffset(at)
                                             : at * layout.getTypeAllocSize(part);
    for (const auto& [scalar, offset] : scalarsOf(part, layout)) all.emplace_back(scalar, start + offset);
  }
  return all;
}

unsigned bitsOf(const llvm::Type* scalar) {
  return scalar->isPointerTy() ? 64 : scalar->getScalarSizeInBits();
}

const char* spellingOf(const llvm::Type* scalar) {
  return scalar->isFloatTy()    ? "float"
         : scalar->isDoubleTy() ? "double"
         : bitsOf(scalar) > 32  ? "Word"
                                : "unsigned";
}

std::string toBits(const llvm::Type* scalar, const std::string& value) {
  return fmt::format("(Word){}({})",
                     scalar->isFloatTy()    ? "FLOAT_BITS"
                     : scalar->isDoubleTy() ? "DOUBLE_BITS"
                                            : "",
                     value);
}

std::string fromBits(const llvm::Type* scalar, const std::string& bits) {
  if (scalar->isFloatingPointTy())
    return fmt::format(
        fmt::runtime(scalar->isFloatTy() ? "BITS_FLOAT((unsigned)({}))" : "BITS_DOUBLE((Word)({}))"), bits);
  const unsigned width = bitsOf(scalar);
  if (width == 32 || width == 64) return fmt::format("({})({})", spellingOf(scalar), bits);
  return fmt::format("({})(({}) & {:#x}{})", spellingOf(scalar), bits,
                     llvm::maskTrailingOnes<uint64_t>(width), width > 32 ? "UL" : "U");
}

std::string asSigned(const llvm::Type* scalar, const std::string& value) {
  const unsigned unused = (bitsOf(scalar) > 32 ? 64 : 32) - bitsOf(scalar);
  const char* type = bitsOf(scalar) > 32 ? "long" : "int";
  return unused == 0 ? fmt::format("({}){}", type, value)
                     : fmt::format("(({})({} << {}) >> {})", type, value, unused, unused);
}

std::string ValueNames::fresh(const char* type) {
  std::string name = fmt::format("v{}", ++count_);
  declarations += fmt::format("  {} {};\n", type, name);
  return name;
}

std::string ValueNames::constant(const llvm::Constant* value) {
  if (isa<llvm::GlobalValue>(value)) return fmt::format("words[{}]", symbols_.wordOf(value));
  if (const auto* formula = dyn_cast<llvm::ConstantExpr>(value)) {
    const std::unique_ptr<Instruction, llvm::ValueDeleter> computing(formula->getAsInstruction());
    return "(" + resultOf(*computing).value().front() + ")";
  }
  if (isa<llvm::BlockAddress>(value)) throw Obstacle{"it takes the address of a label"};
  const auto* real = dyn_cast<llvm::ConstantFP>(value);
  if (real != nullptr && real->getValue().isFinite())
    return value->getType()->isFloatTy() ? fmt::format("({:#}f)", real->getValue().convertToFloat())
                                         : fmt::format("({:#})", real->getValue().convertToDouble());
  const auto* integer = dyn_cast<llvm::ConstantInt>(value);
  const uint64_t bits = real != nullptr      ? real->getValue().bitcastToAPInt().getZExtValue()
                        : integer != nullptr ? integer->getZExtValue()
                                             : 0;
  const std::string text = fmt::format("{}{}", bits, bitsOf(value->getType()) > 32 ? "UL" : "U");
  return value->getType()->isFloatingPointTy() ? fromBits(value->getType(), text) : text;
}

Texts ValueNames::of(const Value* value) {
  if (const auto known = names_.find(value); known != names_.end()) return known->second;
  const auto scalars = scalarsOf(value->getType(), layout_);
  const auto* known = dyn_cast<llvm::Constant>(value);
  if (known != nullptr && !value->getType()->isAggregateType() && !value->getType()->isVectorTy())
    return {constant(known)};
  Texts texts;
  for (unsigned at = 0; texts.size() < scalars.size(); ++at)
    llvm::append_range(texts, known != nullptr ? of(known->getAggregateElement(at))
                                               : Texts{fresh(spellingOf(scalars[at].first))});
  return names_[value] = texts;
}

std::string ValueNames::address(const llvm::GetElementPtrInst& element) {
  llvm::MapVector<Value*, llvm::APInt> subscripts;
  llvm::APInt offset(64, 0);
  element.collectOffset(layout_, 64, subscripts, offset);
  std::string text = scalar(element.getPointerOperand());
  for (const auto& [subscript, scale] : subscripts)
    text += fmt::format(" + (Word){} * {}UL", asSigned(subscript->getType(), scalar(subscript)),
                        scale.getZExtValue());
  return offset == 0 ? text : fmt::format("{} + {}UL", text, offset.getZExtValue());
}

Texts ValueNames::reinterpreted(const Value* value, llvm::Type* type) {
  const llvm::Type* from = value->getType()->getScalarType();
  const unsigned sourceBits = bitsOf(from);
  const unsigned targetBits = bitsOf(type->getScalarType());
  const Texts source = of(value);
  Texts target;
  for (unsigned first = 0; first < source.size() * sourceBits; first += targetBits) {
    Texts parts;
    for (unsigned lane = first / sourceBits; lane * sourceBits < first + targetBits; ++lane)
      parts.push_back(fmt::format("({} {} {})", toBits(from, source[lane]),
                                  lane * sourceBits < first ? ">>" : "<<",
                                  std::abs(static_cast<int>((lane * sourceBits) - first))));
    target.push_back(fromBits(type->getScalarType(), fmt::format("{}", fmt::join(parts, " | "))));
  }
  return target;
}

std::optional<Texts> ValueNames::movedLanes(const Instruction& instruction) {
  if (!isa<llvm::ExtractValueInst, llvm::InsertValueInst, llvm::ExtractElementInst, llvm::InsertElementInst,
           llvm::ShuffleVectorInst>(instruction))
    return std::nullopt;
  Texts whole = of(instruction.getOperand(0));
  if (const auto* shuffle = dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
    llvm::append_range(whole, of(instruction.getOperand(1)));
    Texts chosen;
    for (const int lane : shuffle->getShuffleMask()) chosen.push_back(whole[std::max(lane, 0)]);
    return chosen;
  }
  long first = 0;
  if (llvm::Type* type = instruction.getOperand(0)->getType(); type->isVectorTy()) {
    first = constantOf(instruction.getOperand(instruction.getNumOperands() - 1)).value_or(-1);
    if (first < 0) throw Obstacle{"it subscripts a vector type by a variable" + placeOf(instruction)};
  } else {
    for (const unsigned index : isa<llvm::ExtractValueInst>(instruction)
                                    ? cast<llvm::ExtractValueInst>(instruction).getIndices()
                                    : cast<llvm::InsertValueInst>(instruction).getIndices()) {
      for (unsigned before = 0; before < index; ++before)
        first += std::ssize(scalarsOf(llvm::ExtractValueInst::getIndexedType(type, before), layout_));
      type = llvm::ExtractValueInst::getIndexedType(type, index);
    }
  }
  if (isa<llvm::ExtractValueInst, llvm::ExtractElementInst>(instruction))
    return Texts(whole.begin() + first,
                 whole.begin() + first + std::ssize(scalarsOf(instruction.getType(), layout_)));
  llvm::copy(of(instruction.getOperand(1)), whole.begin() + first);
  return whole;
}

std::string ValueNames::laneOf(const Instruction& instruction, size_t lane) {
  const auto operand = [&](unsigned at) {
    const Texts lanes = of(instruction.getOperand(at));
    return lanes[lanes.size() == 1 ? 0 : lane];
  };
  if (isa<llvm::BinaryOperator>(instruction))
    return arithmetic(instruction, instruction.getType()->getScalarType(), operand(0), operand(1));
  if (const auto* test = dyn_cast<llvm::CmpInst>(&instruction))
    return comparison(*test, operand(0), operand(1));
  if (isa<llvm::CastInst>(instruction)) return conversion(instruction, operand(0));
  if (isa<llvm::SelectInst>(instruction))
    return fmt::format("{} ? {} : {}", operand(0), operand(1), operand(2));
  return (isa<llvm::FreezeInst>(instruction) ? "" : "-") + operand(0);
}

std::optional<Texts> ValueNames::resultOf(const Instruction& instruction) {
  if (const auto* element = dyn_cast<llvm::GetElementPtrInst>(&instruction)) return Texts{address(*element)};
  if (isa<llvm::BitCastInst>(instruction))
    return reinterpreted(instruction.getOperand(0), instruction.getType());
  if (std::optional<Texts> moved = movedLanes(instruction)) return moved;
  const auto* call = dyn_cast<llvm::CallInst>(&instruction);
  if (call != nullptr
          ? call->getType()->isVoidTy() || calleeOf(call) == nullptr || !calleeOf(call)->isDeclaration()
          : !isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CmpInst, llvm::CastInst, llvm::SelectInst,
                 llvm::FreezeInst>(instruction))
    return std::nullopt;
  Texts lanes;
  while (lanes.size() < scalarsOf(instruction.getType(), layout_).size()) {
    if (call == nullptr) {
      lanes.push_back(laneOf(instruction, lanes.size()));
      continue;
    }
    Texts operands;
    for (const Value* each : call->args())
      operands.push_back(of(each)[each->getType()->isVectorTy() ? lanes.size() : 0]);
    const std::optional<Texts> own = builtinResult(*call, operands);
    if (!own) return std::nullopt;
    llvm::append_range(lanes, *own);
  }
  return lanes;
}

}  // namespace xmp::general
