#include "ir/verify.h"

#include <gtest/gtest.h>

#include "ir/build.h"

namespace xmp::ir {
namespace {

class Verification : public testing::Test {
 protected:
  /// `for (i = 0; i < 8; ++i) { int t; t = a[i]; a[i] = t * t; }`
  Block valid() {
    const Expr element = ref(&a, {ref(&i)});
    return {
        forLoop(&i, index(0), index(8), index(1),
                {declare(&t), assign(ref(&t), element), assign(element, binary(Op::Mul, ref(&t), ref(&t)))})};
  }

  /// The verdict on that loop once its product has been altered.
  std::string withProduct(const std::function<void(Node&)>& alter) {
    Block block = valid();
    Node product = *block[0].body[2].value;
    alter(product);
    block[0].body[2].value = std::make_shared<const Node>(product);
    return firstViolation(block);
  }

  Variable i{"i", kIndex, Role::Index};
  Variable t{"t", kInt};
  Variable a{"a", kInt, Role::Memory, {{index(8)}}};
};

TEST_F(Verification, AcceptsWhatTheConstructorsBuild) { EXPECT_EQ(firstViolation(valid()), ""); }

TEST_F(Verification, FindsMalformedExpressions) {
  EXPECT_EQ(withProduct([](Node& node) { node.operands.pop_back(); }),
            "'*' must have the kind and the operands that ops.def gives it");
  EXPECT_EQ(withProduct([](Node& node) { node.operands[1] = nullptr; }), "'*' must have no null operand");
  EXPECT_EQ(withProduct([](Node& node) { node.operands[1] = index(2); }),
            "'*' must have operands of one type, and give that or a Truth");
  EXPECT_EQ(withProduct([&](Node& node) {
              node.operands[1] =
                  std::make_shared<const Node>(Node{.kind = Kind::Ref, .type = kInt, .variable = &a});
            }),
            "'a' must have an integer subscript for each dimension");
}

TEST_F(Verification, FindsMalformedStatements) {
  Block block = valid();
  std::swap(block[0].body[0], block[0].body[1]);
  EXPECT_EQ(firstViolation(block), "'t' must be declared before it is used");
  EXPECT_EQ(firstViolation(valid()[0].body), "'i' must be declared before it is used");
  block = valid();
  block[0].body[1].value = index(1);
  EXPECT_EQ(firstViolation(block), "'=' must have two sides of one type");
  EXPECT_EQ(firstViolation({scope(1, {}), exitScope(1)}), "'exit' must stand in the Scope that it leaves");
}

}  // namespace
}  // namespace xmp::ir
