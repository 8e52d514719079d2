// Each question that is put to isl, against the answer from trying every index.
#include <gtest/gtest.h>

#include <set>

#include "ir/bounds.h"
#include "ir/build.h"
#include "ir/coverage.h"
#include "ir/dependences.h"
#include "random.h"

namespace xmp::ir {
namespace {

class AffineQuestions : public testing::Test {
 protected:
  Expr randomSubscript(Variable* counter) {
    const Expr scaled = index(random.between(-3, 3)) * ref(counter);
    return scaled + index(random.between(30, 36));
  }

  static long valueAt(const Expr& expr, const Variable* counter, long value) {
    return constantOf(rewrite(expr, substituting({{counter, index(value)}}))).value();
  }

  static std::set<long> valuesOf(const Expr& expr, const Variable* counter, long count) {
    std::set<long> values;
    for (long value = 0; value < count; ++value) values.insert(valueAt(expr, counter, value));
    return values;
  }

  static Stmt loop(Variable* counter, long count, Stmt body) {
    return forLoop(counter, index(0), index(count), index(1), {std::move(body)});
  }

  Random random;
  Variable i{"i", kIndex, Role::Index};
  Variable j{"j", kIndex, Role::Index};
  Variable t{"t", kInt};
  Variable a{"a", kInt, Role::Memory, {{index(100)}}};
};

TEST_F(AffineQuestions, BoundsAreExact) {
  for (int round = 0; round < 100; ++round) {
    const Expr first = randomSubscript(&i);
    const Expr expr = first - randomSubscript(&i);
    const long count = random.between(1, 9);
    Bounds bounds;
    bounds.assume(&i, index(0), index(count - 1));
    const std::set<long> values = valuesOf(expr, &i, count);
    EXPECT_EQ(bounds.of(expr).lowest, *values.begin());
    EXPECT_EQ(bounds.of(expr).highest, *values.rbegin());
  }
  EXPECT_FALSE(Bounds().of(ref(&i)).lowest);
}

TEST_F(AffineQuestions, ADependenceIsFoundExactlyWhereSubscriptsMeet) {
  for (int round = 0; round < 100; ++round) {
    const Expr written = randomSubscript(&i);
    const Expr read = randomSubscript(&i);
    bool meet = false;
    for (long one = 0; one < 8; ++one)
      for (long other = 0; other < 8; ++other)
        meet |= one != other && (valueAt(written, &i, one) == valueAt(read, &i, other) ||
                                 valueAt(written, &i, one) == valueAt(written, &i, other));
    EXPECT_EQ(mayCarryDependence(loop(&i, 8, assign(ref(&a, {written}), ref(&a, {read}))), {&i}), meet);
  }
}

TEST_F(AffineQuestions, AReadIsExposedUnlessEveryElementWasWritten) {
  int covered = 0;
  for (int round = 0; round < 300; ++round) {
    const Expr written = randomSubscript(&i);
    const Expr read = randomSubscript(&j);
    const long reads = random.between(1, 3);
    const Block block{loop(&i, 9, assign(ref(&a, {written}), constant(kInt, 1))),
                      loop(&j, reads, assign(ref(&t), ref(&a, {read})))};
    const bool isCovered = std::ranges::includes(valuesOf(written, &i, 9), valuesOf(read, &j, reads));
    EXPECT_EQ(exposedRead(block, &a) == nullptr, isCovered);
    covered += isCovered ? 1 : 0;
  }
  EXPECT_GT(covered, 20);
}

}  // namespace
}  // namespace xmp::ir
