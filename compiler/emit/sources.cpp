#include "emit/sources.h"

namespace xmp::emit {

std::vector<ir::Variable*> argumentsOf(ir::Kernel& kernel) {
  std::vector<ir::Variable*> arguments;
  for (const ir::Role role : {ir::Role::Value, ir::Role::Memory, ir::Role::Partial})
    for (ir::Variable* variable : kernel.withRole(role))
      if (variable != kernel.first && variable != kernel.end) arguments.push_back(variable);
  arguments.insert(arguments.end(), {kernel.first, kernel.end});
  return arguments;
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
  return text;
}

}  // namespace xmp::emit
