#include "ir/polynomial.h"

#include <gtest/gtest.h>

#include "ir/build.h"
#include "random.h"

namespace xmp::ir {
namespace {

class Polynomials : public testing::Test {
 protected:
  Expr randomExpr(int depth) {
    if (depth == 0) return random.coin() ? index(random.between(-3, 3)) : ref(random.coin() ? &i : &n);
    const Expr left = randomExpr(depth - 1);
    return binary(std::array{Op::Add, Op::Sub, Op::Mul}[random.between(0, 2)], left, randomExpr(depth - 1));
  }

  Random random;
  Variable i{"i", kIndex, Role::Index};
  Variable n{"n", kIndex, Role::Value};
};

TEST_F(Polynomials, KeepTheExpressionsValue) {
  for (int round = 0; round < 500; ++round) {
    const Expr expr = randomExpr(3);
    const Rewriter evaluate =
        substituting({{&i, index(random.between(-9, 9))}, {&n, index(random.between(-9, 9))}});
    EXPECT_EQ(constantOf(rewrite(Polynomial(expr).toExpr(), evaluate)).value(),
              constantOf(rewrite(expr, evaluate)));
  }
}

TEST_F(Polynomials, HaveASlopeOnlyWhereLinear) {
  EXPECT_EQ(Polynomial((ref(&i) + index(1)) * ref(&n)).slope(&i), Polynomial(ref(&n)));
  EXPECT_EQ(Polynomial(ref(&n) - (index(2) * ref(&i))).stride(&i), -2);
  EXPECT_FALSE(Polynomial(ref(&i) * ref(&i)).slope(&i));
  EXPECT_FALSE(Polynomial(binary(Op::Div, ref(&i), index(2))).slope(&i));
  EXPECT_FALSE(Polynomial(cast({Scalar::U8}, ref(&i))).slope(&i));
}

}  // namespace
}  // namespace xmp::ir
