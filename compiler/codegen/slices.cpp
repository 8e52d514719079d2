#include "codegen/slices.h"

#include <fmt/format.h>

#include <algorithm>

namespace xmp::codegen {
namespace {

constexpr const char* kSlices = R"(
#if XMP_HAS_DESCRIPTORS
#include <xmpdev/slice.h>
namespace {symbol}_functions {{
{functions}extern "C" const xmp_rt_slice {symbol}[] = {{
{entries}}};
}}
#endif
)";

constexpr const char* kFunction = R"(// {purpose}
#define XMP_ENTER(...) {enter}
#define XMP_USE(array, offset, bytes, isStore) {use}
void {name}(void* const* arguments, {parameter}) {{
{body}}}
#undef XMP_ENTER
#undef XMP_USE

)";

std::string observedFunction(const std::string& name, const char* purpose, const std::string& body) {
  return fmt::format(kFunction, fmt::arg("name", name), fmt::arg("purpose", purpose), fmt::arg("body", body),
                     fmt::arg("parameter", "xmp_rt_observer* observer"),
                     fmt::arg("enter", "observer->enter(observer, __VA_ARGS__)"),
                     fmt::arg("use", "if (observer->use(observer, array, offset, bytes, isStore)) return"));
}

std::string markingFunction(const std::string& body) {
  return fmt::format(kFunction, fmt::arg("name", "mark"),
                     fmt::arg("purpose", "Marks the elements that they store to."), fmt::arg("body", body),
                     fmt::arg("parameter", "xmp_rt_marks* const* marks"), fmt::arg("enter", ""),
                     fmt::arg("use", "xmp_rt_mark(marks[array], offset, bytes)"));
}

/// The name of a slice's function, and what that does.
std::pair<std::string, const char*> titleOf(const ir::Slice& slice) {
  switch (slice.purpose) {
    case XMP_RT_SCATTERS: return {"scatters", "Tells of the stores in which iterations may meet."};
    case XMP_RT_DOUBTS: return {"doubts", "Tells of the uses in which the data may make iterations meet."};
    case XMP_RT_PIVOTS: return {"pivots", "Tells of a store that changes its element."};
    case XMP_RT_EXTENTS: return {"extents", "Tells of the uses that a footprint may not bound."};
    default:
      return {fmt::format("updates{}", slice.reduction),
              "Makes a reduction's updates again, after the loop."};
  }
}

/// As xmp_rt_slice has them.
std::string usesOf(ir::Kernel& kernel, const ir::Slice& slice) {
  std::string uses;
  for (const ir::Variable* argument : argumentsOf(kernel)) {
    if (argument->role == ir::Role::Partial || argument == kernel.first) break;
    bool isRead = slice.body && reads(*slice.body, argument);
    // A subscript counts from the bounds of its array.
    for (const ir::Variable& array : kernel.variables)
      for (const ir::Dimension& dimension : array.dimensions)
        for (const ir::Expr& bound : {dimension.extent, dimension.lower})
          isRead |= bound && dependsOn(bound, {argument});
    uses +=
        std::to_string((isRead ? XMP_RT_IS_READ : 0) + (slice.told.contains(argument) ? XMP_RT_IS_TOLD : 0));
  }
  return uses;
}

}  // namespace

std::string addressOf(const ir::CompiledKernel& compiled, const std::optional<ir::Slice>& slice) {
  if (!slice) return "nullptr";
  const std::vector<const ir::Slice*> all = compiled.allSlices();
  return fmt::format("{0}_functions::{0} + {1}", slicesSymbolOf(compiled),
                     std::ranges::find(all, &*slice) - all.begin() + 1);
}

std::string slicesSource(const ir::CompiledKernel& compiled) {
  const std::vector<const ir::Slice*> all = compiled.allSlices();
  if (all.empty()) return "";
  ir::Kernel& kernel = *compiled.kernel;
  const std::vector<ir::Variable*> reductions = kernel.withRole(ir::Role::Reduction);
  std::string functions;
  std::vector<std::string> entries;
  bool needsBlocks = false;
  for (const ir::Slice* slice : all) {
    const auto [name, purpose] = titleOf(*slice);
    entries.push_back(fmt::format("    {{{}, {}, {}, {}, \"{}\", {}}},\n", slice->purpose, slice->reduction,
                                  std::ranges::find(reductions, kernel.metNan) - reductions.begin(),
                                  slice->body ? name : "nullptr", usesOf(kernel, *slice),
                                  slice->onlyStores ? "mark" : "nullptr"));
    if (!slice->body) continue;
    Printer printer(Dialect::Cpu, compiled.symbol);
    std::string body = unpackArguments(printer, kernel);
    body += printer.block(*slice->body);
    functions += observedFunction(name, purpose, body);
    if (slice->onlyStores) functions += markingFunction(body);
    const auto isFollowed = [&](const ir::Variable* each) {
      return each->isPointer && reads(*slice->body, each);
    };
    needsBlocks |= (slice->purpose == XMP_RT_SCATTERS || slice->purpose == XMP_RT_DOUBTS) &&
                   std::ranges::any_of(kernel.withRole(ir::Role::Memory), isFollowed);
  }
  entries.insert(entries.begin() + std::ssize(compiled.slices), "    {},\n");
  return fmt::format(kSlices, fmt::arg("symbol", slicesSymbolOf(compiled)),
                     fmt::arg("functions", functions + (needsBlocks ? kNeedingBlocks : "")),
                     fmt::arg("entries", fmt::format("{}", fmt::join(entries, ""))));
}

}  // namespace xmp::codegen
