#include "codegen/sources.h"

#include <fmt/core.h>

#include <algorithm>

namespace xmp::codegen {

std::string placed(const std::string& function, const ir::CompiledKernel& compiled,
                   const LineMarker& marker) {
  return marker(compiled.where()) + "\n" + function + "#line 1 \"<xmpcc>\"\n";
}

std::vector<ir::Variable*> argumentsOf(ir::Kernel& kernel) {
  std::vector<ir::Variable*> arguments;
  for (const ir::Role role : {ir::Role::Value, ir::Role::Memory, ir::Role::Partial})
    for (ir::Variable* variable : kernel.withRole(role))
      if (variable != kernel.first && variable != kernel.end) arguments.push_back(variable);
  arguments.insert(arguments.end(), {kernel.first, kernel.end});
  return arguments;
}

std::string unpackArguments(Printer& printer, ir::Kernel& kernel) {
  std::string text;
  int position = 0;
  for (const ir::Variable* argument : argumentsOf(kernel))
    text += fmt::format("  const auto {} = argument<{}{}>(arguments, {});\n", printer.name(argument),
                        printer.type(argument->type), isPassedByAddress(argument) ? "*" : "", position++);
  return text;
}

std::string parameterOf(Printer& printer, const ir::Variable* argument, const ir::Form& form) {
  const bool isApart = argument->role == ir::Role::Partial || (form.arraysAreApart && !argument->updated);
  const char* pointer = isApart ? "* __restrict__ " : "* ";
  return printer.type(argument->type) + (isPassedByAddress(argument) ? pointer : " ") +
         printer.name(argument);
}

std::string recordsOf(const ir::CompiledKernel& compiled, Dialect dialect) {
  std::string text;
  for (const ir::Record& record : compiled.kernel->records)
    text += Printer(dialect, compiled.symbol).record(record);
  if (!compiled.kernel->steals()) return text;
  std::string members = "  int kind;\n  long iterations[3];\n";
  int kind = 0;
  for (const ir::Record* task : compiled.kernel->tasks)
    members += fmt::format("  {} as{};\n", Printer(dialect, compiled.symbol).type({.record = task}), ++kind);
  return text + fmt::format(
                    "union {0}_kinds {{\n{1}}};\n"
                    "union {0}_task {{\n  long words[sizeof(union {0}_kinds) / sizeof(long)];\n{1}}};\n",
                    compiled.symbol, members);
}

bool anySteals(const Kernels& kernels) {
  return std::ranges::any_of(kernels, [](const ir::CompiledKernel& each) { return each.kernel->steals(); });
}

std::string stealingStart(const ir::CompiledKernel& compiled, Printer& printer) {
  if (!compiled.kernel->steals()) return "";
  return fmt::format("  XMP_START_STEALING(union {}_task, {} < {} ? domains : 0, pool, group);\n",
                     compiled.symbol, printer.name(compiled.kernel->first),
                     printer.name(compiled.kernel->end));
}

}  // namespace xmp::codegen
