// A bound that is too large takes in stale pointers, which may lead anywhere. So a callee counts only if the
// call could really reach it.
#include "plan/inspect/callees.h"

#include <cxxabi.h>

#include "memory/blocks/blocks.h"

namespace xmp {
namespace {

/// Absent unless a loaded file has it.
std::optional<Index> wordAt(Index address) {
  if (!blocks::isWritableStatic({address, address + 8}).has_value()) return std::nullopt;
  return integerAt(pointerTo(address), 8);
}

/// Null unless the address is that of such a record, as its own virtual table shows.
template <class Record>
const Record* recordAt(Index address) {
  const std::optional<Index> table = wordAt(address);
  return table && wordAt(*table - 8) == addressesOf(&typeid(Record), 0).begin
             ? std::bit_cast<const Record*>(address)
             : nullptr;
}

bool derivesFrom(Index type, std::string_view symbol) {
  const auto derives = [&](const abi::__class_type_info* base) {
    return derivesFrom(addressesOf(base, 0).begin, symbol);
  };
  const auto isNamed = [&](const std::type_info* own) {
    return own != nullptr && symbol == std::string("_ZTS") + own->name();
  };
  if (const auto* single = recordAt<abi::__si_class_type_info>(type))
    return isNamed(single) || derives(single->__base_type);
  if (const auto* multiple = recordAt<abi::__vmi_class_type_info>(type))
    return isNamed(multiple) ||
           std::ranges::any_of(std::span(&multiple->__base_info[0], multiple->__base_count), derives,
                               &abi::__base_class_type_info::__base_type);
  return isNamed(recordAt<abi::__class_type_info>(type));
}

bool isUnknown(const xmp_rt_general_kernel& kernel, Index callee) {
  const std::span callees(kernel.symbols + kernel.callees, kernel.symbols + kernel.symbol_count);
  return std::ranges::count(callees, pointerTo(callee)) == 0 &&
         std::ranges::count(std::span(kernel.uncalled, kernel.uncalled_count), pointerTo(callee)) == 0 &&
         blocks::mappingAround(callee).isCode;
}

}  // namespace

bool mayCallUnknown(const xmp_rt_general_kernel& kernel, const xmp_rt_access& call,
                    const Evaluator& evaluator) {
  const std::string_view symbol = call.label->name;
  return std::ranges::any_of(evaluator.pointsAt(call.addresses), [&](Index address) {
    if (call.kind == XMP_RT_CALLS) return isUnknown(kernel, address);
    const Index callee = wordAt(address + evaluator.numberAt(call.bytes).low).value_or(0);
    // Without a record of its type, a class is known only by the file that holds its code.
    const std::optional<Index> type = wordAt(address - 8);
    if (symbol.empty() || type == 0)
      return blocks::mappingAround(addressesOf(std::bit_cast<void*>(kernel.portable), 0).begin)
                 .bytes.contains(callee) &&
             isUnknown(kernel, callee);
    return type && derivesFrom(*type, symbol) && isUnknown(kernel, callee);
  });
}

}  // namespace xmp
