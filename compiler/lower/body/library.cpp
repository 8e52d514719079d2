#include "lower/body/body.h"

namespace xmp {
namespace {

using ir::Op;

/// Null unless `name` is a function that reduces to plain operations on `x`.
ir::Expr expand(const std::string& name, const ir::Expr& x) {
  const ir::Expr zero = ir::constant(x->type, 0);
  if (name == "abs" || name == "labs" || name == "llabs")
    return ir::select(ir::binary(Op::Lt, x, zero), ir::unary(Op::Neg, x), x);
  if (!x->type.isReal()) return nullptr;
  const ir::Expr infinity = ir::real(x->type, std::numeric_limits<long double>::infinity());
  const ir::Expr sign = ir::math(Op::Copysign, {ir::constant(x->type, 1), x});
  const ir::Expr isInfinite = ir::binary(Op::Eq, ir::math(Op::Fabs, {x}), infinity);
  if (name == "isnan") return ir::binary(Op::Ne, x, x);
  if (name == "isinf" || name == "isinf_sign") return ir::select(isInfinite, sign, zero);
  if (name == "isfinite") return ir::binary(Op::Lt, ir::math(Op::Fabs, {x}), infinity);
  if (name == "signbit") return ir::binary(Op::Lt, sign, zero);
  if (name == "lround" || name == "llround") return ir::math(Op::Round, {x});
  if (name == "lrint" || name == "llrint" || name == "nearbyint") return ir::math(Op::Rint, {x});
  return nullptr;
}

}  // namespace

ir::Expr BodyLowering::libraryValue(const clang::CallExpr* call) {
  const clang::FunctionDecl* callee = call->getDirectCallee();
  const bool isLibrary = callee->getBuiltinID() != 0 || isInSystemHeader(context_, callee->getLocation());
  if (!isLibrary || call->getNumArgs() == 0 || !call->getArg(0)->getType()->isRealType())
    throw noSuchFunction(call);
  llvm::StringRef name = identifierOf(callee);
  name.consume_front("__builtin_");
  if (name == "expect") return value(call->getArg(0));
  // The name for double, if this is the one for float or long double.
  const ir::Scalar first = types_.typeOf(call->getArg(0)->getType(), at(call)).scalar;
  if (!name.starts_with("is") && first == ir::Scalar::F32) name.consume_back("f");
  if (!name.starts_with("is") && first == ir::Scalar::F80) name.consume_back("l");
  return mathCall(call, name.str());
}

ir::Expr BodyLowering::mathCall(const clang::CallExpr* call, const std::string& name) {
  if (name == "modf") {
    const ir::Expr x = value(call->getArg(0));
    const ir::Expr kept = builder_.keep(x);
    objects_.store(pointer(call->getArg(1)), ir::math(Op::Trunc, {kept}), at(call));
    const ir::Expr fraction =
        ir::select(expand("isfinite", kept), ir::binary(Op::Sub, kept, ir::math(Op::Trunc, {kept})),
                   ir::binary(Op::Div, ir::constant(x->type, 1), kept));
    return ir::math(Op::Copysign, {fraction, kept});
  }
  const ir::Op op = ir::findOp(ir::Kind::Math, name);
  if (op == Op::None) {
    const ir::Expr x = value(call->getArg(0));
    const ir::Expr expanded =
        expand(name, x->kind == ir::Kind::Ref || x->type.isInteger() ? x : builder_.keep(x));
    if (!expanded) throw noSuchFunction(call);
    return expanded;
  }
  std::vector<ir::Expr> arguments = argumentValues(call);
  if (op == Op::Pow && arguments[1]->kind == ir::Kind::Constant && arguments[1]->real == 2) {
    const ir::Expr base = builder_.keep(arguments[0]);
    return ir::binary(Op::Mul, base, base);
  }
  return ir::math(op, std::move(arguments));
}

bool BodyLowering::wholeObjectCall(const clang::CallExpr* call) {
  llvm::StringRef name = call->getBuiltinCallee() != 0 ? identifierOf(call->getDirectCallee()) : "";
  name.consume_front("__builtin_");
  if (name != "memset" && name != "memcpy") return false;
  const auto objectOf = [&](unsigned position) -> const clang::Expr* {
    const clang::Expr* object = call->getArg(position)->IgnoreParenImpCasts();
    const auto* address = dyn_cast<clang::UnaryOperator>(object);
    const bool isAddress = address != nullptr && address->getOpcode() == clang::UO_AddrOf;
    if (isAddress) object = address->getSubExpr();
    const clang::QualType type = object->getType();
    const bool isWhole = (isAddress || type->isArrayType()) && !type->isIncompleteType() &&
                         type->isConstantSizeType() &&
                         constantOf(context_, call->getArg(2)) == bytesOf(context_, type);
    return isWhole ? object : nullptr;
  };
  const clang::Expr* to = objectOf(0);
  if (to == nullptr) return false;
  if (name == "memset") {
    if (constantOf(context_, call->getArg(1)) != 0) return false;
    objects_.clear(place(to), to->getType(), at(call));
    return true;
  }
  const clang::Expr* from = objectOf(1);
  if (from == nullptr || !placed_.context.hasSimilarType(to->getType(), from->getType())) return false;
  const Place source = place(from);
  objects_.copy(place(to), source, to->getType(), at(call));
  return true;
}

}  // namespace xmp
