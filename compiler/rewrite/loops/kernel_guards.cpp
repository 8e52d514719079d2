#include "rewrite/loops/kernel_guards.h"

namespace xmp {

using namespace host;

KernelGuards::KernelGuards(const Loop& loop, const DeviceKernel& kernel, const ReductionList& own)
    : reductions(own) {
  const Location where = loop.placed.directive.where;
  const Int stray = host::own<int>("stray", where);
  std::vector<Int> flags;
  if (kernel.code().metNan != nullptr) flags.push_back(host::own<int>("met_nan", where));
  if (!kernel.code().guardedUses.empty()) flags.push_back(stray);
  if (flags.empty()) return;
  std::vector<Typed<xmp_rt_reduction>> entries;
  for (size_t number = 0; number < loop.reductions.size(); ++number) entries.push_back(own[number]);
  for (const auto& [number, flag] : llvm::enumerate(flags)) {
    declarations.push_back(declare(flag, 0));
    entries.insert(entries.begin() + static_cast<long>(loop.plainReductions() + number),
                   record<xmp_rt_reduction>(MEMBER(data) = address(flag), MEMBER(count) = 1,
                                            MEMBER(type) = RT(XMP_RT_I32), MEMBER(op) = RT(XMP_RT_MAX),
                                            MEMBER(nested_axes) = 0, MEMBER(label) = nullptr,
                                            MEMBER(locations) = nullptr));
  }
  reductions = host::own<xmp_rt_reduction*>("guarded", where);
  declarations.push_back(declareArray(reductions, entries, kConstant));
  for (const auto& [number, use] : llvm::enumerate(kernel.code().guardedUses))
    after.push_back(
        ifThen(test(ir::Op::Eq, stray, Int(number + 1)),
               RT(xmp_rt_strayed)(
                   pointerToTemporary(placeOf(loop.placed.context, use.where != 0 ? use.where : where)),
                   kernel.lowered.bindings.at(use.array).array[MEMBER(label)], use.isOffset)));
}

}  // namespace xmp
