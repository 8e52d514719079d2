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
{entries}    {{}}}};
}}
#endif
)";

constexpr const char* kFunction = R"(// {purpose}
#define XMP_ENTER(...) {enter}
#define XMP_STORE(array, ...) {store}
void {name}(void* const* arguments, {parameter}) {{
{body}}}
#undef XMP_ENTER
#undef XMP_STORE

)";

std::string observedFunction(const std::string& name, const char* purpose, const std::string& body) {
  return fmt::format(kFunction, fmt::arg("name", name), fmt::arg("purpose", purpose), fmt::arg("body", body),
                     fmt::arg("parameter", "xmp_rt_observer* observer"),
                     fmt::arg("enter", "observer->enter(observer, __VA_ARGS__)"),
                     fmt::arg("store", "observer->store(observer, array, __VA_ARGS__)"));
}

std::string markingFunction(const std::string& body) {
  return fmt::format(kFunction, fmt::arg("name", "mark"),
                     fmt::arg("purpose", "Marks the elements that they store to."), fmt::arg("body", body),
                     fmt::arg("parameter", "xmp_rt_marks* const* marks"), fmt::arg("enter", ""),
                     fmt::arg("store", "xmp_rt_mark(marks[array], __VA_ARGS__)"));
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
    uses += isRead ? 'r' : argument->isScattered && slice.purpose == XMP_RT_SCATTERS ? 's' : '-';
  }
  return uses;
}

}  // namespace

std::string slicesSource(const ir::CompiledKernel& compiled) {
  if (compiled.slices.empty()) return "";
  ir::Kernel& kernel = *compiled.kernel;
  const std::vector<ir::Variable*> reductions = kernel.withRole(ir::Role::Reduction);
  std::string functions;
  std::string entries;
  for (const ir::Slice& slice : compiled.slices) {
    const bool scatters = slice.purpose == XMP_RT_SCATTERS;
    const std::string name = scatters ? "scatters" : fmt::format("updates{}", slice.reduction);
    entries +=
        fmt::format("    {{{}, {}, {}, {}, \"{}\", {}}},\n", slice.purpose, slice.reduction,
                    std::ranges::find(reductions, kernel.metNan) - reductions.begin(),
                    slice.body ? name : "nullptr", usesOf(kernel, slice), scatters ? "mark" : "nullptr");
    if (!slice.body) continue;
    Printer printer(Dialect::Cpu, compiled.symbol);
    std::string body = unpackArguments(printer, kernel);
    body += printer.block(*slice.body);
    functions += observedFunction(name,
                                  scatters ? "Tells of the stores in which iterations may meet."
                                           : "Makes a reduction's updates again, after the loop.",
                                  body);
    if (scatters) functions += markingFunction(body);
    const auto isFollowed = [&](const ir::Variable* each) {
      return each->isPointer && reads(*slice.body, each);
    };
    if (scatters && std::ranges::any_of(kernel.withRole(ir::Role::Memory), isFollowed))
      functions += kNeedingBlocks;
  }
  return fmt::format(kSlices, fmt::arg("symbol", slicesSymbolOf(compiled)), fmt::arg("functions", functions),
                     fmt::arg("entries", entries));
}

}  // namespace xmp::codegen
