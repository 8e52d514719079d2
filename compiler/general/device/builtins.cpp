// The maths and the intrinsics of arithmetic, on a device.
#include "general/device/values.h"
#include "general/routines.h"

namespace xmp::general {
namespace {

namespace id = llvm::Intrinsic;

std::string classTest(const llvm::Type* type, const std::string& x, long classes) {
  const std::string least = type->isFloatTy() ? "0x1p-126f" : "0x1p-1022";
  const std::array<std::string, 4> sizes{"fabs({0}) == INFINITY",
                                         "fabs({0}) >= " + least + " && fabs({0}) < INFINITY",
                                         "{0} != 0 && fabs({0}) < " + least, "{0} == 0"};
  Texts tests{(classes & llvm::fcNan) != 0 ? fmt::format("{0} != {0}", x) : "0"};
  for (int bit = 0; bit < 8; ++bit)
    if ((classes >> (2 + bit) & 1) != 0)
      tests.push_back(fmt::format("({} >> {} == {} && {})", toBits(type, x), bitsOf(type) - 1,
                                  bit < 4 ? 1 : 0,
                                  fmt::format(fmt::runtime(sizes[bit < 4 ? bit : 7 - bit]), x)));
  return fmt::format("({})", fmt::join(tests, " || "));
}

/// The result, and whether it has overflowed.
Texts checked(const llvm::WithOverflowInst& call, const std::string& a, const std::string& b) {
  const llvm::Type* type = call.getLHS()->getType();
  const auto value = [&](const std::string& text) { return call.isSigned() ? asSigned(type, text) : text; };
  const char op = call.getBinaryOp() == Instruction::Add   ? '+'
                  : call.getBinaryOp() == Instruction::Sub ? '-'
                                                           : '*';
  const std::string result = fromBits(type, fmt::format("{} {} {}", a, op, b));
  const char* test =
      op == '*'   ? (call.isSigned() ? "({0} == -1 ? {1} != 0 && {2} == {1} : {0} != 0 && {2} / {0} != {1})"
                                     : "({0} != 0 && {2} / {0} != {1})")
      : op == '+' ? "(({2} < {0}) != ({1} < 0))"
                  : "(({2} > {0}) != ({1} < 0))";
  return {result, fmt::format(fmt::runtime(test), value(a), value(b), value(result))};
}

/// `{0}` to `{2}` are the operands, `{3}` and `{4}` the first two with signs, and `{5}` is their width.
const char* integerFormOf(id::ID intrinsic) {
  static const std::map<id::ID, const char*> kForms{
      {id::abs, "{3} < 0 ? 0 - {0} : {0}"},
      {id::smax, "{3} > {4} ? {0} : {1}"},
      {id::smin, "{3} < {4} ? {0} : {1}"},
      {id::umax, "{0} > {1} ? {0} : {1}"},
      {id::umin, "{0} < {1} ? {0} : {1}"},
      {id::ctpop, "COUNT_ONES((Word){0})"},
      {id::ctlz, "leading_zeros({0}) + {5} - 64"},
      {id::cttz, "{0} == 0 ? {5} : COUNT_ONES((Word)(({0} - 1) & ~{0}))"},
      {id::bswap, "reversed({0}, {5}, 8)"},
      {id::bitreverse, "reversed({0}, {5}, 1)"},
      {id::fshl, "{2} % {5} == 0 ? {0} : {0} << {2} % {5} | {1} >> ({5} - {2} % {5})"},
      {id::fshr, "{2} % {5} == 0 ? {1} : {1} >> {2} % {5} | {0} << ({5} - {2} % {5})"},
      {id::ptrmask, "{0} & {1}"},
      {id::launder_invariant_group, "{0}"}};
  return kForms.contains(intrinsic) ? kForms.at(intrinsic) : nullptr;
}

}  // namespace

std::optional<Texts> builtinResult(const llvm::CallInst& call, const Texts& operands) {
  if (operands.empty()) return std::nullopt;
  const llvm::Type* type = call.getArgOperand(0)->getType()->getScalarType();
  const llvm::Type* result = call.getType()->getScalarType();
  const id::ID intrinsic = call.getIntrinsicID();
  const std::string& x = operands[0];
  if (const std::string name = deviceMathName(*calleeOf(&call)); !name.empty() && type->isFloatingPointTy()) {
    const std::string text = name == "ldexp" ? fmt::format("ldexp({}, (int){})", x, operands[1])
                                             : fmt::format("{}({})", name, fmt::join(operands, ", "));
    return Texts{result->isIntegerTy() ? fromBits(result, "(long)" + text) : text};
  }
  if (intrinsic == id::fmuladd) return Texts{fmt::format("{} * {} + {}", x, operands[1], operands[2])};
  if (intrinsic == id::powi)
    return Texts{fmt::format("pow({}, ({})(int){})", x, spellingOf(type), operands[1])};
  if (intrinsic == id::is_fpclass)
    return Texts{classTest(type, x, constantOf(call.getArgOperand(1)).value())};
  if (intrinsic == id::frexp) {
    const std::string exponent = fmt::format("({0} == 0 || !(fabs({0}) < INFINITY) ? 0 : ilogb({0}) + 1)", x);
    return Texts{fmt::format("ldexp({}, -{})", x, exponent), "(unsigned)" + exponent};
  }
  if (const auto* overflows = dyn_cast<llvm::WithOverflowInst>(&call))
    return checked(*overflows, x, operands[1]);
  const char* form = integerFormOf(intrinsic);
  if (form == nullptr) return std::nullopt;
  const std::string& y = operands[std::min<size_t>(1, operands.size() - 1)];
  return Texts{fromBits(result, fmt::format(fmt::runtime(form), x, y, operands.back(), asSigned(type, x),
                                            asSigned(type, y), bitsOf(type)))};
}

}  // namespace xmp::general
