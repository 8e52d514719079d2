#include "codegen/updates.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/build.h"
#include "ir/reductions.h"

namespace xmp::codegen {
namespace {

constexpr const char* kOnCpu = R"(XMP_INLINE void {name}({type}* target, {type} operand_) {{
  update(*target, operand_, []({type} old_, {type} operand_) -> {type} {{ return {combined}; }});
}}
)";

constexpr const char* kNative = R"({qualifier}void {name}({space}{type}* target, {type} operand_) {{
  {add}(({space}{addend}*)target, ({addend})operand_);
}}
)";

constexpr const char* kExchanging = R"({qualifier}void {name}({space}{type}* target, {type} operand_) {{
  union {{ {type} value; {word} bits; }} old, next;
  old.value = *target;
  for (;;) {{
    const {type} old_ = old.value;
    next.value = {combined};
    const {word} seen = {exchange}(({space}{word}*)target, old.bits, next.bits);
    if (seen == old.bits) return;
    old.bits = seen;
  }}
}}
)";

ir::Expr updated(const ir::Variable& array, const ir::Expr& old, const ir::Expr& operand) {
  const xmp_rt_operator op = array.op;
  if (op == XMP_RT_FMAX || op == XMP_RT_FMIN) return ir::math(ir::opOf(op), {old, operand});
  if (op != XMP_RT_MAX && op != XMP_RT_MIN) return ir::combined(array, old, operand);
  return ir::select(ir::binary(op == XMP_RT_MAX ? ir::Op::Lt : ir::Op::Gt, old, operand), operand, old);
}

std::string definitionOf(const ir::Variable& array, Dialect dialect) {
  const ir::Type type = array.updated.value();
  ir::Variable old{.name = "old", .type = type, .op = array.op};
  ir::Variable operand{"operand", type};
  Printer printer(dialect, "");
  const bool isCuda = dialect == Dialect::Cuda;
  const std::string prefix = type.bytes() == 8 ? "atom_" : "atomic_";
  const char* longWord = isCuda ? "unsigned long long" : "unsigned long";
  const std::string word = type.bytes() == 8 ? longWord : "unsigned";
  const bool isNative = array.op == XMP_RT_SUM && (isCuda || type.isInteger());
  const char* onDevice = isNative ? kNative : kExchanging;
  return fmt::format(fmt::runtime(dialect == Dialect::Cpu ? kOnCpu : onDevice),
                     fmt::arg("name", updaterName(array)), fmt::arg("type", printer.type(type)),
                     fmt::arg("word", word), fmt::arg("addend", type.isReal() ? printer.type(type) : word),
                     fmt::arg("combined", printer.expression(updated(old, ir::ref(&old), ir::ref(&operand)))),
                     fmt::arg("qualifier", isCuda ? "static __device__ " : ""),
                     fmt::arg("space", isCuda                           ? ""
                                       : array.role == ir::Role::Shared ? "volatile __local "
                                                                        : "volatile __global "),
                     fmt::arg("add", isCuda ? "atomicAdd" : prefix + "add"),
                     fmt::arg("exchange", isCuda ? "atomicCAS" : prefix + "cmpxchg"));
}

}  // namespace

std::string updaterName(const ir::Variable& array) {
  std::string name =
      fmt::format("update_{}{}_{}", array.role == ir::Role::Shared ? "shared_" : "", enumeratorOf(array.op),
                  Printer(Dialect::Cpu, "").type(array.updated.value()));
  std::ranges::replace(name, ' ', '_');
  return name;
}

std::set<std::string> updatersOf(const ir::CompiledKernel& compiled, Dialect dialect) {
  std::set<std::string> definitions;
  for (const ir::Variable& variable : compiled.kernel->variables)
    if (variable.updated && (dialect != Dialect::Cpu || variable.role != ir::Role::Shared))
      definitions.insert(definitionOf(variable, dialect));
  return definitions;
}

std::string updatersOf(const Kernels& kernels, Dialect dialect) {
  std::set<std::string> definitions;
  for (const ir::CompiledKernel& compiled : kernels) definitions.merge(updatersOf(compiled, dialect));
  return fmt::format("{}", fmt::join(definitions, ""));
}

}  // namespace xmp::codegen
