#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "codegen/dependence_test.h"
#include "codegen/slices.h"
#include "codegen/updates.h"
#include "ir/build.h"
#include "support/text.h"

namespace xmp::codegen {
namespace {

std::string function(const ir::CompiledKernel& compiled, const ir::Form& form, const LineMarker& marker) {
  Printer printer(Dialect::Cpu, compiled.symbol);
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (const ir::Variable* argument : argumentsOf(*compiled.kernel)) {
    parameters.push_back(parameterOf(printer, argument, form));
    arguments.push_back(fmt::format("argument<{}{}>(arguments, {})", printer.type(argument->type),
                                    isPassedByAddress(argument) ? "*" : "", arguments.size()));
  }
  std::string start = stealingStart(compiled, printer);
  if (!start.empty()) {
    start.insert(0, "  constexpr long thread = 0;\n");
    for (const auto& [type, name] : {std::pair("char*", "domains"), {"char*", "pool"}, {"long", "group"}}) {
      parameters.push_back(fmt::format("{} {}", type, name));
      arguments.push_back(fmt::format("argument<{}>(arguments, {})", type, arguments.size()));
    }
  }
  start += printer.tables(*compiled.kernel);
  if (form.cpu.races)
    start += fmt::format("  static thread_local RaceRecord record;\n  Race race(record, {}, {}, {}, {});\n",
                         printer.name(compiled.kernel->first), printer.name(compiled.kernel->end),
                         form.cpu.grain, form.cpu.grain > 1 ? "W * 3 / 4" : "0");
  const std::string iterate = fmt::format(
      "template <int VectorBytes, int... Lane> XMP_INLINE void iterate(Numbers<int, Lane...>, {}) {{\n"
      "  constexpr long W = VectorBytes / {};\n{}{}}}\n",
      fmt::join(parameters, ", "), form.cpu.laneBytes, start,
      printer.markedBlock(form.cpu.body, marker, compiled.where()));
  return fmt::format(
      "// {}\n{}\ntemplate <int VectorBytes>\nXMP_INLINE void run(void* const* arguments) {{\n  "
      "iterate<VectorBytes>(FirstNumbers<VectorBytes / {}>(), {});\n}}\n\n",
      form.cpu.summary, placed(iterate, compiled, marker), form.cpu.laneBytes, fmt::join(arguments, ", "));
}

/// Defines the functions of <math.h> that the kernels call in lanes.
std::string laneFunctionsOf(const Kernels& kernels) {
  std::set<std::string> lines;
  for (const ir::CompiledKernel& compiled : kernels)
    for (const ir::Form& form : compiled.forms)
      forEachNode(form.cpu.body, [&](const ir::Expr& expr) {
        if (expr->type.isLanes() && infoOf(expr->op).lanes == ir::InLanes::Library)
          lines.insert(fmt::format("XMP_LANE_FUNCTION({}, {})\n", infoOf(expr->op).spelling,
                                   expr->operands.size() == 1 ? "v, x" : "vv, x, y"));
      });
  return fmt::format("{}", fmt::join(lines, ""));
}

/// That of the plainest form does the work, which the other shares.
std::string footprintFunction(const ir::CompiledKernel& compiled, const ir::Form& form) {
  constexpr long kMostOptimisedNodes = 600;
  Printer printer(Dialect::Cpu, compiled.symbol);
  const ir::Form& plainest = compiled.forms.front();
  std::string body = unpackArguments(printer, *compiled.kernel);
  body += &form == &plainest ? printer.block(compiled.footprint.body)
                             : fmt::format("  {}_form::footprint(arguments, footprint);\n",
                                           compiled.symbol + plainest.suffix);
  if (form.gpu) {
    body += fmt::format("  footprint->across = {};\n", printer.expression(form.gpu->across));
    body += fmt::format("  footprint->down = {};\n", printer.expression(form.gpu->down));
  }
  return fmt::format(
      "// The bytes that a share of the iterations may touch.\n"
      "[[{}]] void footprint(void* const* arguments, xmp_rt_footprint* footprint) {{\n{}}}\n\n",
      sizeOf(compiled.footprint.body) > kMostOptimisedNodes ? "clang::optnone" : "gnu::noinline", body);
}

/// The last members of a descriptor, and the definitions that they need.
struct Extras {
  std::string definitions, members;
};

Extras extrasOf(const ir::CompiledKernel& compiled) {
  ir::Kernel& kernel = *compiled.kernel;
  const std::vector<ir::Variable*> arrays = kernel.withRole(ir::Role::Memory);
  const auto numberOf = [&](const ir::Variable* array) {
    return std::ranges::find(arrays, array) - arrays.begin();
  };
  Printer printer(Dialect::Cpu, compiled.symbol);
  const std::string arguments = unpackArguments(printer, kernel);
  std::string updates;
  for (const ir::Variable* array : arrays)
    if (array->updated)
      updates +=
          fmt::format("{{{}, xmp_rt_operator({}), xmp_rt_type({})}}, ", numberOf(array),
                      static_cast<int>(array->op), static_cast<int>(ir::runtimeTypeOf(*array->updated)));
  Extras extras{"", "0, nullptr"};
  // A worker's buffer for its updates is as large as the block.
  const bool needsBlocks =
      std::ranges::any_of(arrays, [](const ir::Variable* each) { return each->updated && each->isPointer; });
  if (!updates.empty())
    extras = {fmt::format("const xmp_rt_update kUpdates[] = {{{}}};\n{}", updates,
                          needsBlocks ? kNeedingBlocks : ""),
              "sizeof kUpdates / sizeof *kUpdates, kUpdates"};

  std::string tests;
  for (const auto& [array, test] : kernel.periodTests)
    tests += fmt::format("  if (!({})) return {};\n", printer.expression(test), numberOf(array));
  extras.members += tests.empty() ? ", nullptr" : ", misfit";
  if (!tests.empty())
    extras.definitions +=
        fmt::format("int misfit(void* const* arguments) {{\n{}{}  return -1;\n}}\n", arguments, tests);

  const ir::Expr& start = compiled.rowStart;
  extras.members += start ? fmt::format(", startOf, {}", numberOf(start->variable)) : ", nullptr, 0";
  if (start)
    extras.definitions +=
        fmt::format("long startOf(void* const* arguments, long {}) {{\n{}  return {};\n}}\n",
                    printer.name(kernel.body.front().variable), arguments, printer.expression(start));
  return extras;
}

/// The same for those that follow `task_words`.
Extras workOf(const ir::CompiledKernel& compiled) {
  if (!compiled.work) return {"", "nullptr, 0"};
  Printer printer(Dialect::Cpu, compiled.symbol);
  const ir::Variable* shared = compiled.kernel->sharedIndex();
  const std::string arguments = unpackArguments(printer, *compiled.kernel);
  return {fmt::format("double costOf(void* const* arguments, long {}) {{\n{}  return {};\n}}\n",
                      printer.name(shared), arguments, printer.expression(compiled.work)),
          fmt::format("costOf, {:d}", dependsOn(compiled.work, {shared}))};
}

/// The forms that are worth optimising for every processor: tiles, and the shortest others, up to a limit on
/// the time that a file takes to compile.
std::set<const ir::Form*> formsOfEveryWidth(const Kernels& kernels) {
  constexpr long kMostNodes = 8000;
  std::multimap<long, const ir::Form*> bySize;
  for (const ir::CompiledKernel& compiled : kernels) {
    const ir::Form& form = compiled.forms.back();
    bySize.emplace(form.cpu.isTiled ? 0 : sizeOf(form.cpu.body), &form);
  }
  std::set<const ir::Form*> chosen;
  long nodes = 0;
  for (const auto& [size, form] : bySize) {
    nodes += size;
    if (nodes <= kMostNodes) chosen.insert(form);
  }
  return chosen;
}

std::string descriptor(const ir::CompiledKernel& compiled, const ir::Form& form, bool withCuda,
                       bool withOpenCl, bool hasEveryWidth) {
  ir::Kernel& kernel = *compiled.kernel;
  std::vector<long> valueBytes;
  for (const ir::Variable* argument : argumentsOf(kernel))
    if (!isPassedByAddress(argument)) valueBytes.push_back(argument->type.bytes());
  const std::string symbol = compiled.symbol + form.suffix;
  const ir::Form& plainest = compiled.forms.front();
  const bool hasCuda = withCuda && form.gpu;
  const Extras extras = extrasOf(compiled);
  const Extras work = workOf(compiled);
  return fmt::format(
      "{definitions}const int kValueBytes[] = {{{bytes}}};\n{cudaDeclaration}"
      "extern \"C\" const xmp_rt_kernel {symbol} = {{\n"
      "    \"{symbol}\", {values}, {arrays}, {reductions}, {touches}, kValueBytes, footprint,\n"
      "    XMP_DISPATCH(run, {everyWidth:d}, {plainest}_form::run), {overlapping}, {openCl}, {cuda}, "
      "{threads}, {width}, "
      "{grain},\n    {extras}, {anyOrder:d}, {words}, {streams:d}, {work}, {extents}}};\n",
      fmt::arg("extents", addressOf(compiled, compiled.extents)), fmt::arg("everyWidth", hasEveryWidth),
      fmt::arg("streams", !compiled.streams      ? 0
                          : compiled.crossesRows ? 2
                                                 : 1),
      fmt::arg("plainest", compiled.symbol + plainest.suffix), fmt::arg("work", work.members),
      fmt::arg("words",
               kernel.steals() ? fmt::format("sizeof({}_task) / sizeof(long)", compiled.symbol) : "0"),
      fmt::arg("anyOrder", form.gpu && form.gpu->addsInAnyOrder),
      fmt::arg("definitions", extras.definitions + work.definitions), fmt::arg("extras", extras.members),
      fmt::arg("symbol", symbol), fmt::arg("bytes", fmt::format("{}", fmt::join(valueBytes, ", "))),
      fmt::arg("values", valueBytes.size() - 2), fmt::arg("arrays", kernel.withRole(ir::Role::Memory).size()),
      fmt::arg("reductions", kernel.withRole(ir::Role::Partial).size()),
      fmt::arg("touches", compiled.footprint.touches),
      fmt::arg("overlapping", &form == &plainest
                                  ? "nullptr"
                                  : fmt::format("&{0}_form::{0}", compiled.symbol + plainest.suffix)),
      fmt::arg("openCl", hasCuda || (withOpenCl && form.gpu) ? "kOpenCl" : "nullptr"),
      fmt::arg("cudaDeclaration",
               hasCuda ? fmt::format("extern \"C\" const void* const {}_cuda;\n", symbol) : ""),
      fmt::arg("cuda", hasCuda ? "&" + symbol + "_cuda" : "nullptr"), fmt::arg("grain", form.cpu.grain),
      fmt::arg("width", form.gpu ? form.gpu->groupWidth : 0),
      fmt::arg("threads", form.gpu ? form.gpu->groupThreads : 0));
}

}  // namespace

std::string cpuSource(const Kernels& kernels, const std::string& openCl, bool withCuda,
                      const LineMarker& marker) {
  std::string text =
      "// CPU kernels, generated by xmpcc. W is the number of SIMD lanes.\n"
      "#include <xmpdev/cpu_kernel.hpp>\n#include <xmpdev/footprint.hpp>\n" +
      std::string(anySteals(kernels) ? "#include <xmpdev/steal/protocol.h>\n" : "") +
      "\nusing namespace xmp;\n\n" + laneFunctionsOf(kernels) +
      "namespace {\nextern const char kOpenCl[];\n" + updatersOf(kernels, Dialect::Cpu) + "}\n";
  const std::set<const ir::Form*> everyWidth = formsOfEveryWidth(kernels);
  for (const ir::CompiledKernel& compiled : kernels) {
    text += fmt::format("\n// ---- {} ----\n\n{}", compiled.origin, recordsOf(compiled, Dialect::Cpu));
    text += slicesSource(compiled);
    for (const ir::Form& form : compiled.forms)
      text += fmt::format(
          "namespace {0} {{\n{1}}}\nXMP_FORMS_OF({0}::run, {4:d})\n\n#if XMP_HAS_DESCRIPTORS\nnamespace {0} "
          "{{\n{2}{3}}}\n#endif\n",
          compiled.symbol + form.suffix + "_form", function(compiled, form, marker),
          footprintFunction(compiled, form),
          descriptor(compiled, form, withCuda, !openCl.empty(), everyWidth.contains(&form)),
          everyWidth.contains(&form));
    text += dependenceTestSource(compiled);
  }
  if (std::ranges::any_of(kernels, &ir::CompiledKernel::needsBlocks))
    text +=
        "\n#if XMP_HAS_DESCRIPTORS\n__attribute__((constructor(101))) static void start() { "
        "xmp_rt_need_blocks(); }\n#endif\n";
  text += "\nnamespace {\nconst char kOpenCl[] = \"\"";
  for (const auto line : std::views::split(openCl, '\n'))
    text += "\n    " + stringLiteral(std::string(line.begin(), line.end()) + "\n");
  return text + ";\n}\n";
}

}  // namespace xmp::codegen
