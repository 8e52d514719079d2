#include "general/device/memory.h"

#include <llvm/Analysis/ValueTracking.h>

#include "general/routines.h"

namespace xmp::general {
namespace {

using Rmw = llvm::AtomicRMWInst;

const char* unitOf(long bytes) {
  return bytes == 8 ? "AnyWord" : bytes == 4 ? "AnyInt" : bytes == 2 ? "AnyShort" : "unsigned char";
}

/// The widest unit in which so many bytes with this alignment can be moved.
long unitFor(long bytes, long alignment) {
  return std::min({1L << std::countr_zero<unsigned long>(bytes | 8), alignment, 8L});
}

long alignmentAt(llvm::Align start, long offset) {
  return static_cast<long>(llvm::commonAlignment(start, offset).value());
}

std::string updated(const Rmw& update, const std::string& old, const std::string& operand) {
  static const std::map<Rmw::BinOp, const char*> kForms{{Rmw::Xchg, "{1}"},
                                                        {Rmw::Add, "{0} + {1}"},
                                                        {Rmw::FAdd, "{0} + {1}"},
                                                        {Rmw::Sub, "{0} - {1}"},
                                                        {Rmw::FSub, "{0} - {1}"},
                                                        {Rmw::And, "{0} & {1}"},
                                                        {Rmw::Or, "{0} | {1}"},
                                                        {Rmw::Xor, "{0} ^ {1}"},
                                                        {Rmw::Max, "{2} > {3} ? {0} : {1}"},
                                                        {Rmw::Min, "{2} < {3} ? {0} : {1}"},
                                                        {Rmw::UMax, "{0} > {1} ? {0} : {1}"},
                                                        {Rmw::UMin, "{0} < {1} ? {0} : {1}"},
                                                        {Rmw::FMax, "fmax({0}, {1})"},
                                                        {Rmw::FMin, "fmin({0}, {1})"}};
  if (!kForms.contains(update.getOperation()))
    throw Obstacle{"devices lack one of its atomic operations" + placeOf(update)};
  return fmt::format(fmt::runtime(kForms.at(update.getOperation())), old, operand,
                     asSigned(update.getType(), old), asSigned(update.getType(), operand));
}

}  // namespace

MemoryPrinter::MemoryPrinter(const Kernel& kernel, const PointsTo& pointers, ValueNames& names)
    : kernel_(kernel), pointers_(pointers), names_(names) {
  constexpr long kMostArrayBytes = 16 << 10;
  requireContained();
  std::set<const Value*> mingled;
  for (Function* function : pointers.functions)
    for (Instruction& each : llvm::instructions(*function))
      for (const Access& access : accessesOf(each))
        if (const PointsTo::Objects objects = pointers.of(access.address); objects.size() > 1)
          mingled.insert(objects.begin(), objects.end());
  long room = kMostArrayBytes;
  for (const llvm::AllocaInst* object : allOf<llvm::AllocaInst>(*kernel.iteration)) {
    const long bytes =
        object->isStaticAlloca()
            ? static_cast<long>(object->getAllocationSize(object->getDataLayout())->getFixedValue())
            : room + 1;
    if (bytes > room || mingled.contains(object)) continue;
    room -= bytes;
    const std::string name = fmt::format("own{}", arrays_.size());
    names.declarations += fmt::format("  Word {}[{}];\n", arrays_[object] = name, (bytes / 8) + 1);
  }
}

void MemoryPrinter::requireContained() const {
  for (const Access& write : pointers_.shared) {
    Value* stored = isa<llvm::StoreInst>(write.instruction) ? write.instruction->getOperand(0) : nullptr;
    if (stored != nullptr && stored->getType()->isPointerTy() &&
        llvm::any_of(pointers_.of(stored), [](const Value* each) { return each != nullptr; }))
      throw Obstacle{"it keeps memory that an iteration has allocated" + placeOf(*write.instruction)};
  }
  if (llvm::any_of(pointers_.contentsOf(nullptr), [](const Value* each) {
        return each != nullptr && (allocates(each) || calls(each, "realloc"));
      }))
    throw Obstacle{"it keeps memory that an iteration has allocated"};
}

MemoryPrinter::Place MemoryPrinter::placeAt(Value* address) {
  const PointsTo::Objects objects = pointers_.of(address);
  const std::string value = names_.scalar(address);
  if (objects.size() == 1 && arrays_.contains(objects[0]))
    return {"", "", fmt::format("(char*){} + (unsigned){}", arrays_[objects[0]], value)};
  if (objects.size() == 1 && objects[0] == kernel_.words())
    return {"", "GLOBAL ", "(GLOBAL char*)words + " + value};
  if (!objects.contains(nullptr)) return {"", "GLOBAL ", fmt::format("slot + ({} - SLOT)", value)};
  std::string& range = rangeNames_[llvm::getUnderlyingObject(address, 0)];
  if (range.empty())
    ranges += fmt::format("  Range {} = {{0, 0, 0}};\n", range = fmt::format("range{}", rangeNames_.size()));
  const std::string pointer = names_.fresh("GLOBAL char*");
  return {fmt::format("TRANSLATE({}, {}, {}); ", pointer, range, value), "GLOBAL ", pointer};
}

std::string MemoryPrinter::load(const Place& place, llvm::Type* scalar, long offset, long alignment) {
  const long bytes = (bitsOf(scalar) + 7) / 8;
  const long unit = unitFor(bytes, alignment);
  if (unit == bytes && scalar->isFloatingPointTy())
    return place.as(bytes == 8 ? "AnyDouble" : "AnyFloat", std::to_string(offset));
  Texts parts;
  for (long at = 0; at < bytes; at += unit)
    parts.push_back(
        fmt::format("(Word){} << {}", place.as(unitOf(unit), std::to_string(offset + at)), 8 * at));
  return fromBits(scalar, fmt::format("{}", fmt::join(parts, " | ")));
}

std::string MemoryPrinter::store(const Place& place, llvm::Type* scalar, long offset, long alignment,
                                 const std::string& value) {
  const long bytes = (bitsOf(scalar) + 7) / 8;
  const long unit = unitFor(bytes, alignment);
  if (unit == bytes && scalar->isFloatingPointTy())
    return fmt::format("{} = {};", load(place, scalar, offset, alignment), value);
  std::string text;
  for (long at = 0; at < bytes; at += unit)
    text += fmt::format("{} = {} >> {};", place.as(unitOf(unit), std::to_string(offset + at)),
                        toBits(scalar, value), 8 * at);
  return text;
}

std::string MemoryPrinter::transfer(Instruction& instruction) {
  const bool loads = isa<llvm::LoadInst>(instruction);
  const Value* value = loads ? &instruction : instruction.getOperand(0);
  const Place place = placeAt(llvm::getLoadStorePointerOperand(&instruction));
  std::string text = place.before;
  for (const auto& [name, part] :
       llvm::zip(names_.of(value), scalarsOf(value->getType(), instruction.getDataLayout()))) {
    const long alignment = alignmentAt(llvm::getLoadStoreAlignment(&instruction), part.second);
    text += loads ? fmt::format("{} = {};", name, load(place, part.first, part.second, alignment))
                  : store(place, part.first, part.second, alignment, name);
  }
  return text;
}

std::string MemoryPrinter::block(llvm::MemIntrinsic& call) {
  auto* copy = dyn_cast<llvm::MemTransferInst>(&call);
  const Place to = placeAt(call.getRawDest());
  const Place from = copy != nullptr ? placeAt(copy->getRawSource()) : Place();
  const llvm::Align alignment =
      std::min(call.getDestAlign().valueOrOne(),
               copy != nullptr ? copy->getSourceAlign().valueOrOne() : llvm::Align(8));
  const long unit =
      unitFor(1L << std::min(
                  llvm::computeKnownBits(call.getLength(), call.getDataLayout()).countMinTrailingZeros(), 3U),
              alignmentAt(alignment, 0));
  const std::string bytes = names_.scalar(call.getLength());
  const std::string at = isa<llvm::MemMoveInst>(call)
                             ? fmt::format("({} > {} ? {} - {} - at : at)", names_.scalar(call.getRawDest()),
                                           names_.scalar(copy->getRawSource()), bytes, unit)
                             : "at";
  return fmt::format("if ({0} != 0) {{ {1}{2}for (at = 0; at < {0}; at += {3}) {4} = {5}; }}", bytes,
                     to.before, from.before, unit, to.as(unitOf(unit), at),
                     copy != nullptr ? from.as(unitOf(unit), at)
                                     : names_.scalar(call.getArgOperand(1)) + " * 0x101010101010101UL");
}

std::string MemoryPrinter::atomic(Instruction& instruction) {
  llvm::Type* type = instruction.getOperand(1)->getType();
  const Place place = placeAt(instruction.getOperand(0));
  const Texts result = names_.of(&instruction);
  const std::string operand = names_.scalar(instruction.getOperand(1));
  const auto* update = dyn_cast<Rmw>(&instruction);
  const std::string next =
      update != nullptr ? updated(*update, result[0], operand) : names_.scalar(instruction.getOperand(2));
  const std::string holds =
      update != nullptr ? "1" : fmt::format("({} = {} == {})", result[1], result[0], operand);
  const std::string reading = fmt::format("{}{} = {};", place.before, result[0], load(place, type, 0, 8));
  if (!pointers_.mayBeShared(instruction.getOperand(0)))
    return fmt::format("{} if ({}) {{ {} }}", reading, holds, store(place, type, 0, 8, "(" + next + ")"));
  if (bitsOf(type) < 32)
    throw Obstacle{"a device cannot update fewer than 32 bits atomically" + placeOf(instruction)};
  if (update != nullptr && update->getOperation() == Rmw::Add)
    return fmt::format("{}{} = ADD_{}({}, {});", place.before, result[0], bitsOf(type), place.pointer,
                       operand);
  if (update == nullptr)
    return fmt::format("{}{} = EXCHANGE_{}({}, {}, {}); {};", place.before, result[0], bitsOf(type),
                       place.pointer, operand, next, holds);
  return fmt::format("{} while ((at = EXCHANGE_{}({}, {}, {})) != {}) {} = {};", reading, bitsOf(type),
                     place.pointer, toBits(type, result[0]),
                     toBits(type, fmt::format("({})({})", spellingOf(type), next)), toBits(type, result[0]),
                     result[0], fromBits(type, "at"));
}

std::string MemoryPrinter::pushed(const std::string& name, const std::string& bytes, long alignment) {
  return fmt::format("PUSH({}, {}, {});", name, bytes, std::max(alignment, 16L));
}

std::string MemoryPrinter::local(llvm::AllocaInst& object) {
  const std::string name = names_.scalar(&object);
  if (arrays_.contains(&object))
    return fmt::format("{} = SLOT * 2 + ({}UL << 32);", name, arrays_[&object].substr(sizeof "own" - 1));
  const auto element = static_cast<long>(object.getDataLayout().getTypeAllocSize(object.getAllocatedType()));
  const long alignment = alignmentAt(object.getAlign(), 0);
  stackBytes +=
      alignment + 16 + (object.isStaticAlloca() ? element * constantOf(object.getArraySize()).value() : 0);
  // An array of variable length is popped before its loop's next turn, but what `alloca` gives is not.
  isStackUnbounded |= loops_.around(object.getParent()) != nullptr &&
                      llvm::none_of(llvm::instructions(*object.getFunction()), [](const Instruction& each) {
                        return calls(&each, "llvm.stackrestore.p0");
                      });
  return pushed(name, fmt::format("(Word){} * {}", names_.scalar(object.getArraySize()), element), alignment);
}

std::string MemoryPrinter::passByValue(const llvm::CallInst& call, unsigned position,
                                       const std::string& name) {
  const long bytes = bytesOf(call.getParamByValType(position), *kernel_.module);
  const Place from = placeAt(call.getArgOperand(position));
  return fmt::format("{}{} for (at = 0; at < {}; ++at) slot[{} - SLOT + at] = {};", from.before,
                     pushed(name, std::to_string(bytes), 16), bytes, name, from.as("char", "at"));
}

std::optional<std::string> MemoryPrinter::statementsOf(Instruction& instruction) {
  if (isa<llvm::LoadInst, llvm::StoreInst>(instruction)) return transfer(instruction);
  if (isa<Rmw, llvm::AtomicCmpXchgInst>(instruction)) return atomic(instruction);
  if (auto* call = dyn_cast<llvm::MemIntrinsic>(&instruction)) return block(*call);
  if (auto* object = dyn_cast<llvm::AllocaInst>(&instruction)) return local(*object);
  const auto operand = [&](unsigned at) { return names_.scalar(instruction.getOperand(at)); };
  if (calls(&instruction, "llvm.stacksave.p0")) return names_.scalar(&instruction) + " = stack;";
  if (calls(&instruction, "llvm.stackrestore.p0")) return fmt::format("stack = {};", operand(0));
  if (const bool moves = calls(&instruction, "realloc"); moves || frees(&instruction)) {
    if (pointers_.mayBeShared(instruction.getOperand(0)))
      throw Obstacle{"it frees memory that another iteration or the host may have allocated" +
                     placeOf(instruction)};
    isStackUnbounded |= moves;
    return moves ? fmt::format("REALLOCATE({}, {}, {});", names_.scalar(&instruction), operand(0), operand(1))
                 : fmt::format("heap = release(slot, heap, slot_end, {});", operand(0));
  }
  if (!allocates(&instruction)) return std::nullopt;
  isStackUnbounded |= loops_.around(instruction.getParent()) != nullptr;
  const std::string name = names_.scalar(&instruction);
  if (sizeArgumentsOf(&instruction) == 1) return fmt::format("ALLOCATE({}, {});", name, operand(0));
  return fmt::format(
      "ALLOCATE({0}, {1} * {2}); for (at = 0; at < {1} * {2}; ++at) slot[{0} - SLOT + at] = 0;", name,
      operand(0), operand(1));
}

}  // namespace xmp::general
