#include "general/dependence_test.h"

#include "general/analysis/linear_values.h"
#include "support/linear_accesses.h"

namespace xmp::general {
namespace {

constexpr const char* kWordsAndLoads =
    R"(  const auto& [words, variables] = *static_cast<const xmp_rt_general_arguments*>(arguments);
  const auto load = [](long pointer, long offset, long bytes) {
    unsigned long value = 0;
    if (pointer == 0) return value;
    XMP_RT_HOST(xmp_rt_host_pointer(pointer + offset, xmp_rt_between(0, bytes - 1), XMP_RT_READ));
    __builtin_memcpy(&value, xmp_rt_value_at(pointer + offset), bytes);
    return value;
  };
  const auto word = [&](const xmp_rt_variable& variable) {
    return variable.bytes == 0 ? (unsigned long)variable.address : load((long)variable.address, 0, variable.bytes);
  };
)";

/// The atoms that a table needs, with those that they are made of.
std::string definitionsOf(const std::vector<std::string>& atoms, std::set<int> used) {
  std::string text;
  for (int number = static_cast<int>(atoms.size()) - 1; number >= 0; --number) {
    if (!used.contains(number)) continue;
    text.insert(0, fmt::format("  const unsigned long atom{} = {};\n", number, atoms[number]));
    for (size_t at = atoms[number].find("atom"); at != std::string::npos;
         at = atoms[number].find("atom", at + 1))
      used.insert(std::stoi(atoms[number].substr(at + 4)));
  }
  return text;
}

}  // namespace

std::string dependenceTestSource(const Kernel& kernel, const PointsTo& pointers, const Symbols& symbols) {
  // OpenMP and OpenACC define no result for iterations that meet.
  if (kernel.outline.allowsRaces) return "";
  LinearValues values(kernel, symbols);
  Shapes shapes(kernel);
  linear::AccessTable table;
  for (const Access& each : pointers.shared) {
    BasicBlock* block = each.instruction->getParent();
    const std::optional<int> pointer =
        block->getParent() == kernel.iteration ? values.pointerOf(each.address) : std::nullopt;
    if (!pointer) continue;
    const linear::Form bytes = values.of(each.bytes, block);
    if (!isFixed(bytes)) continue;
    linear::Access access{*pointer,
                          values.domainOf(block) + (values.of(each.address, block) - linear::atom(*pointer)),
                          bytes[0].value,
                          {LinearValues::kIteration},
                          *pointer,
                          0,
                          0,
                          arrayNameOf(kernel, each.address)};
    const bool isUpdate = each.isAtomic() || testOf(*each.instruction) < 0;
    if (const Linear sum = shapes.linearOf(each.address);
        access.offset.empty() && (!each.writes || isUpdate) && !kernel.outline.isDivided &&
        sum.terms.size() == 1 && !isa<llvm::PHINode>(sum.root)) {
      access.traits |= XMP_RT_GATHERS;
      access.offset = values.domainOf(block) + linear::constant(sum.constant) +
                      (upTo(linear::counter(LinearValues::kAnyElement), INT_MAX) *
                       linear::constant(sum.terms.begin()->second));
    }
    if (access.offset.empty()) continue;
    const bool isGuarded = llvm::any_of(access.offset, std::mem_fn(&linear::Piece::isGuarded));
    if (each.writes)
      access.traits |= XMP_RT_IS_STORE | (isGuarded || mayKeep(each, shapes) ? XMP_RT_MAY_KEEP : 0);
    if (isUpdate) access.traits |= XMP_RT_IS_ATOMIC;
    if (testOf(*each.instruction) != 0) access.traits |= XMP_RT_IS_SETTLED;
    if (isa<llvm::StoreInst, llvm::MemSetInst>(each.instruction)) {
      Value* stored = each.instruction->getOperand(isa<llvm::StoreInst>(each.instruction) ? 0 : 1);
      if (isa<llvm::Constant>(stored) || kernel.wordOf(stored)) access.value = shapes.of(stored) + 1;
    }
    table.add(access);
  }
  if (!table.hasWrites()) return "";
  return "#include <xmpdev/general_dependence_test.h>\n" +
         table.source(kernel.outline.symbol + "_test",
                      kWordsAndLoads + definitionsOf(values.atoms, table.atoms()));
}

}  // namespace xmp::general
