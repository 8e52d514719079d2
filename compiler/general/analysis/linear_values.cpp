#include "general/analysis/linear_values.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/PatternMatch.h>

namespace xmp::general {

using linear::Form;
using linear::Relation;

int LinearValues::atomOf(const std::string& text) {
  const auto number = static_cast<int>(llvm::find(atoms, text) - atoms.begin());
  if (number == std::ssize(atoms)) atoms.push_back(text);
  return number;
}

int LinearValues::counterOf(const llvm::Loop* loop) {
  int& counter = counterOfLoop_[loop];
  return counter = counter != 0 ? counter : counters_.add();
}

std::optional<int> LinearValues::fixedOf(Value* value) {
  if (const auto [known, isNew] = fixed_.try_emplace(value); !isNew) return known->second;
  std::optional<std::string> text;
  if (const std::optional<long> known = constantOf(value))
    text = fmt::format("{}UL", static_cast<unsigned long>(*known));
  if (llvm::is_contained(symbols_.all, value))
    text = fmt::format("(unsigned long){}_symbols[{}]", kernel_.outline.symbol,
                       symbols_.wordOf(value) - symbols_.firstWord);
  if (auto* instruction = dyn_cast<Instruction>(value)) {
    const llvm::Type* type = value->getType();
    const long bits = type->isPointerTy() ? 64 : type->isIntegerTy() ? type->getIntegerBitWidth() : 0;
    if (bits > 0 && bits <= 64) text = textOf(*instruction);
    if (text && bits < 64) text = fmt::format("(long)(({0}) << {1}) >> {1}", *text, 64 - bits);
  }
  return fixed_[value] = text ? std::optional(atomOf(*text)) : std::nullopt;
}

std::optional<std::string> LinearValues::textOf(Instruction& instruction) {
  static const std::map<unsigned, const char*> kFormats{
      {Instruction::Add, "{} + {}"},
      {Instruction::Sub, "{} - {}"},
      {Instruction::Mul, "{} * {}"},
      {Instruction::And, "{} & {}"},
      {Instruction::Shl, "{} << ({} & 63)"},
      {Instruction::AShr, "(long){} >> ({} & 63)"},
      {Instruction::SDiv, "(long){1} > 0 ? (long){0} / (long){1} : 0"},
      {Instruction::SRem, "(long){1} > 0 ? (long){0} % (long){1} : 0"},
      {Instruction::SExt, "{}"},
      {Instruction::Trunc, "{}"},
      {Instruction::PtrToInt, "{}"}};
  if (const std::optional<long> word = kernel_.wordOf(&instruction)) {
    const long variable = *word - kernel_.outline.firstVariableWord();
    if (*word < XMP_RT_WORD_ATOMIC) return fmt::format("(unsigned long)words[{}]", *word);
    return variable >= 0 ? std::optional(fmt::format("word(variables[{}])", variable)) : std::nullopt;
  }
  if (auto* load = dyn_cast<llvm::LoadInst>(&instruction); load != nullptr && load->isSimple()) {
    llvm::APInt offset(64, 0);
    Value* object =
        load->getPointerOperand()->stripAndAccumulateConstantOffsets(load->getDataLayout(), offset, true);
    // Under a test, a pointer from memory may lead anywhere.
    const bool isSafe =
        isa<llvm::GlobalValue>(object) || kernel_.wordOf(object) || loops_.isUnconditional(load->getParent());
    const std::optional<int> pointer = isSafe ? fixedOf(object) : std::nullopt;
    if (!pointer) return std::nullopt;
    return fmt::format("load(atom{}, {}, {})", *pointer, offset.getSExtValue(),
                       bytesOf(load->getType(), *kernel_.module));
  }
  const auto format = kFormats.find(instruction.getOpcode());
  if (format == kFormats.end()) return std::nullopt;
  std::array<std::string, 2> operands;
  for (const llvm::Use& operand : instruction.operands()) {
    const std::optional<int> number = fixedOf(operand.get());
    if (!number) return std::nullopt;
    operands.at(operand.getOperandNo()) = fmt::format("atom{}", *number);
  }
  return fmt::format(fmt::runtime(format->second), operands[0], operands[1]);
}

std::optional<int> LinearValues::pointerOf(Value* address) {
  if (auto* element = dyn_cast<llvm::GEPOperator>(address)) return pointerOf(element->getPointerOperand());
  auto* phi = dyn_cast<llvm::PHINode>(address);
  const std::optional<Induction> induction = phi != nullptr ? loops_.inductionOf(phi) : std::nullopt;
  return induction ? pointerOf(induction->start) : fixedOf(address);
}

Form LinearValues::of(Value* value, BasicBlock* user) {
  const std::pair key(value, loops_.around(user));
  if (const auto [known, isNew] = forms_.try_emplace(key); !isNew) return known->second;
  return forms_[key] = find(value, user);
}

Form LinearValues::find(Value* value, BasicBlock* user) {
  if (value == kernel_.number()) return linear::counter(kIteration);
  if (!value->getType()->isIntOrPtrTy() || value->getType()->isIntegerTy(1)) return {};
  if (const std::optional<long> known = constantOf(value)) return linear::constant(*known);
  if (const std::optional<int> number = fixedOf(value)) return linear::atom(*number);
  if (auto* element = dyn_cast<llvm::GEPOperator>(value)) {
    llvm::MapVector<Value*, llvm::APInt> subscripts;
    llvm::APInt bytes(64, 0);
    element->collectOffset(kernel_.module->getDataLayout(), 64, subscripts, bytes);
    Form address = of(element->getPointerOperand(), user) + linear::constant(bytes.getSExtValue());
    for (const auto& [subscript, scale] : subscripts)
      address = address + (of(subscript, user) * linear::constant(scale.getSExtValue()));
    return address;
  }
  auto* instruction = dyn_cast<Instruction>(value);
  if (instruction == nullptr) return {};
  const auto operand = [&](unsigned at) { return of(instruction->getOperand(at), user); };
  if (auto* phi = dyn_cast<llvm::PHINode>(value)) return ofPhi(phi, user);
  if (auto* operation = dyn_cast<llvm::BinaryOperator>(value)) return ofArithmetic(*operation, user);
  if (isa<llvm::SExtInst, llvm::FreezeInst, llvm::PtrToIntInst>(value)) return operand(0);
  if (isa<llvm::ZExtInst>(value)) return upTo(operand(0), INT_MAX);
  if (isa<llvm::TruncInst>(value)) return value->getType()->getIntegerBitWidth() >= 32 ? operand(0) : Form();
  if (!isa<llvm::SelectInst>(value)) return {};
  Form both = (where(instruction->getOperand(0), true, user) + operand(1)) |
              (where(instruction->getOperand(0), false, user) + operand(2));
  std::erase_if(both, std::mem_fn(&linear::Piece::isGuarded));
  return both;
}

Form LinearValues::ofArithmetic(llvm::BinaryOperator& operation, BasicBlock* user) {
  const Form left = of(operation.getOperand(0), user);
  const Form right = of(operation.getOperand(1), user);
  const long known = constantOf(operation.getOperand(1)).value_or(-1);
  const Form power = known >= 0 && known < 31 ? linear::constant(1L << known) : Form();
  switch (operation.getOpcode()) {
    case Instruction::Add: return left + right;
    case Instruction::Sub: return left - right;
    case Instruction::Mul: return left * right;
    case Instruction::Shl: return left * power;
    case Instruction::SDiv:
    case Instruction::UDiv: return counters_.quotient(upTo(left, INT_MAX), right);
    case Instruction::SRem:
    case Instruction::URem: return counters_.remainder(upTo(left, INT_MAX), right);
    case Instruction::AShr:
    case Instruction::LShr: return counters_.quotient(upTo(left, INT_MAX), power);
    case Instruction::And:
      return known >= 0 && known < INT_MAX && (known & (known + 1)) == 0
                 ? counters_.remainder(left, linear::constant(known + 1))
                 : Form();
    default: return {};
  }
}

Form LinearValues::ofPhi(llvm::PHINode* phi, BasicBlock* user) {
  llvm::Loop* loop = loops_.around(phi->getParent());
  const std::optional<Induction> induction = loops_.inductionOf(phi);
  if (!induction || !induction->isRegular || !loop->contains(user)) return {};
  const Induction::Step& step = induction->steps[0];
  const Form amount = of(step.amount, induction->entry) * linear::constant(step.scale);
  return isFixed(amount)
             ? of(induction->start, induction->entry) + (amount * linear::counter(counterOf(loop)))
             : Form();
}

Form LinearValues::where(Value* condition, bool holds, BasicBlock* user) {
  using namespace llvm::PatternMatch;
  using Test = llvm::ICmpInst;
  Value* left = nullptr;
  Value* right = nullptr;
  if (match(condition, m_Not(m_Value(left)))) return where(left, !holds, user);
  if (const bool isBoth = match(condition, m_LogicalAnd(m_Value(left), m_Value(right)));
      isBoth || match(condition, m_LogicalOr(m_Value(left), m_Value(right)))) {
    const Form first = where(left, holds, user);
    return isBoth == holds ? first + where(right, holds, user) : first | where(right, holds, user);
  }
  if (const std::optional<int> flag = fixedOf(condition))
    return linear::where(linear::atom(*flag), holds ? Relation::Less : Relation::AtLeast,
                         linear::constant(0));
  auto* test = dyn_cast<Test>(condition);
  if (test == nullptr) return linear::somewhere();
  const auto predicate = holds ? test->getPredicate() : test->getInversePredicate();
  const Relation relation = predicate == Test::ICMP_EQ   ? Relation::Equal
                            : predicate == Test::ICMP_NE ? Relation::Unequal
                            : Test::isLT(predicate)      ? Relation::Less
                            : Test::isLE(predicate)      ? Relation::AtMost
                            : Test::isGT(predicate)      ? Relation::Greater
                                                         : Relation::AtLeast;
  const Form first = of(test->getOperand(0), user);
  return linear::where(first, relation, of(test->getOperand(1), user), !Test::isUnsigned(predicate));
}

/// Where the test in a loop's header lets it go on, and has done so in all earlier turns. If that cannot be
/// told, it gives the first turn.
Form LinearValues::whereContinues(llvm::Loop* loop) {
  Form first = linear::somewhere() +
               linear::where(linear::counter(counterOf(loop)), Relation::AtMost, linear::constant(0));
  BasicBlock* header = loop->getHeader();
  auto* branch = dyn_cast<llvm::BranchInst>(header->getTerminator());
  if (branch == nullptr || !branch->isConditional() || !loop->isLoopExiting(header) ||
      header == loop->getLoopLatch())
    return first;
  const bool holds = loop->contains(branch->getSuccessor(0));
  auto* test = dyn_cast<llvm::ICmpInst>(branch->getCondition());
  if (test == nullptr) return first;
  const Form left = of(test->getOperand(0), header);
  const Form right = of(test->getOperand(1), header);
  const Form excess = left - right;
  const auto moves = [&](const linear::Piece& piece) {
    return llvm::any_of(piece.value.terms,
                        [&](const auto& term) { return term.first.first == counterOf(loop); });
  };
  if (excess.empty() || !llvm::all_of(excess, moves)) return first;
  if (test->isRelational()) return where(test, holds, header);
  const auto pace = excess[0].value.terms.find({counterOf(loop), {}});
  if (excess.size() > 1 || pace == excess[0].value.terms.end() ||
      holds != (test->getPredicate() == llvm::ICmpInst::ICMP_NE))
    return first;
  return linear::where(left, pace->second > 0 ? Relation::Less : Relation::Greater, right);
}

Form LinearValues::domainOf(BasicBlock* block) {
  if (const auto known = domains_.find(block); known != domains_.end()) return known->second;
  Form found = findDomain(block);
  return domains_[block] = std::move(found);
}

Form LinearValues::findDomain(BasicBlock* block) {
  const Form zero = linear::constant(0);
  const llvm::DomTreeNode* node = loops_.dominatorsOf(block).getNode(block);
  if (node == nullptr || !live_.contains(block)) return {};
  if (node->getIDom() == nullptr) {
    const Form own = linear::counter(kIteration);
    return linear::where(own, Relation::AtLeast, zero) +
           linear::where(own, Relation::AtMost,
                         linear::atom(atomOf(
                             fmt::format("(unsigned long)words[{}]", static_cast<int>(XMP_RT_WORD_LAST)))));
  }
  // What comes after a loop follows what came before it.
  BasicBlock* above = node->getIDom()->getBlock();
  while (loops_.around(above) != nullptr && !loops_.around(above)->contains(block))
    above = loops_.dominatorsOf(block).getNode(loops_.around(above)->getHeader())->getIDom()->getBlock();
  Form domain = domainOf(above);
  llvm::Loop* outer = loops_.around(above);
  auto* branch = dyn_cast<llvm::BranchInst>(above->getTerminator());
  if (!isCertainAfter(above, block)) {
    const bool isChosen = branch != nullptr && branch->isConditional() &&
                          llvm::is_contained(llvm::successors(above), block) &&
                          loops_.dominatorsOf(block).dominates(llvm::BasicBlockEdge(above, block), block);
    const bool continues =
        isChosen && outer != nullptr && above == outer->getHeader() && outer->isLoopExiting(above);
    if (!continues)
      domain = domain + (isChosen ? where(branch->getCondition(), branch->getSuccessor(0) == block, above)
                                  : linear::somewhere());
  }
  llvm::Loop* loop = loops_.around(block);
  if (loop == nullptr || loop->getHeader() != block) return domain;
  llvm::SmallVector<llvm::Loop::Edge> exits;
  loop->getExitEdges(exits);
  const auto isEarly = [&](const llvm::Loop::Edge& each) {
    return each.first != block && live_.contains(each.second);
  };
  if (llvm::any_of(exits, isEarly)) domain = domain + linear::somewhere();
  return domain + linear::where(linear::counter(counterOf(loop)), Relation::AtLeast, zero) +
         whereContinues(loop);
}

bool LinearValues::isCertainAfter(BasicBlock* earlier, const BasicBlock* block) {
  llvm::SetVector<BasicBlock*> reached;
  reached.insert(earlier);
  for (size_t next = 0; next < reached.size(); ++next) {
    if (isa<llvm::ReturnInst>(reached[next]->getTerminator())) return false;
    for (BasicBlock* each : llvm::successors(reached[next])) {
      if (each == earlier) return false;
      if (each != block && live_.contains(each)) reached.insert(each);
    }
  }
  return true;
}

}  // namespace xmp::general
