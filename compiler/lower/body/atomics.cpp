#include "lower/body/body.h"
#include "sema/update.h"

namespace xmp {

using ir::Op;

void BodyLowering::atomic(const clang::Stmt* body) {
  const Location where = at(body);
  const std::optional<Update> update = updateOf(context_, body);
  if (!update || !update->target->getType()->isRealType() || update->target->getType()->isBooleanType())
    throw NotAKernel{where, "a kernel's atomic update must be of a real number or an integer"};
  if (update->captured != nullptr)
    throw NotAKernel{where, "only a general kernel can capture what it updates"};
  Place target;
  ir::Block finding = builder_.blockOf([&] { target = place(update->target); });
  const ir::Type type = refTo(target, where)->type;
  const ir::Role role = target.variable->role;
  if (role != ir::Role::Memory && role != ir::Role::Value) return statement(body);
  ir::append(*builder_.out, std::move(finding));

  ir::Expr operand = update->operand != nullptr ? value(update->operand) : ir::constant(type, 1);
  if (type.bytes() > 8 || (operand->type.isReal() && !type.isReal()))
    throw NotAKernel{where,
                     "a kernel cannot update a 'long double' atomically, or an integer by a real number"};
  const bool compares = update->op == XMP_RT_MAX || update->op == XMP_RT_MIN;
  if (compares && !type.isReal() && operand->type != type)
    throw NotAKernel{where, "a kernel's atomic maximum or minimum needs both sides to have one type"};
  const ir::Type promoted = type.bytes() < 4 ? ir::kInt : type;
  if (update->subtracts) operand = ir::unary(Op::Neg, ir::cast(promoted, operand));
  target.variable = standInFor(target.variable, update->op, type, where);
  builder_.add(
      ir::effect(ir::intrinsic(Op::Update, ir::kInt, {refTo(target, where), ir::cast(type, operand)})));
}

ir::Variable* BodyLowering::standInFor(const ir::Variable* original, xmp_rt_operator op, ir::Type type,
                                       Location where) {
  for (ir::Variable& known : kernel_.variables)
    if (known.original == original && known.op == op && known.updated == type) return &known;
  ir::Variable* made = kernel_.add(*original);
  made->role = ir::Role::Memory;
  made->op = op;
  made->updated = type;
  made->original = original;
  if (!inputs_.result.bindings.contains(original) ||
      objects_.listed.contains(inputs_.result.bindings[original].variable))
    throw NotAKernel{where,
                     fmt::format("it updates '{}' atomically, which a clause makes private", original->name)};
  Binding binding = inputs_.result.bindings[original];
  if (original->role == ir::Role::Value) {
    if (const clang::VarDecl* variable = binding.variable)
      binding = {.address = host::as<long>(host::addressOf(variable, placed_.point())), .named = variable};
    binding.bytes = original->type.bytes();
    if (placed_.directive.on && !program_.isReducedApart(dyn_cast_or_null<clang::ValueDecl>(binding.named)))
      reporter_.warn(Warning::MissingReduction,
                     {where, fmt::format("each node adds only its own iterations to its copy of '{}'; a "
                                         "'reduction' clause combines them",
                                         original->name)});
    if (const auto* variable = dyn_cast_or_null<clang::VarDecl>(binding.named))
      inputs_.result.roots.push_back(variable);
  }
  inputs_.result.bindings[made] = binding;
  return made;
}

}  // namespace xmp
