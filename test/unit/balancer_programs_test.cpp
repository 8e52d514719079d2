#include <gtest/gtest.h>

#include "random.h"
#include "simulated_programs.h"

namespace xmp {
namespace {

struct Family {
  const char* name;
  SimulatedProgram::Make make;
  double smallest, largest;
};
const Family kNbody{"N-body", SimulatedProgram::nbody, 65'536, 4'000'000};
const Family kMatmul{"matmul", SimulatedProgram::matmul, 1500, 32'000};
const Family kJacobi{"Jacobi", SimulatedProgram::jacobi, 2048, 20'000};

/// Evenly on a logarithmic scale.
double scaleBetween(Random& random, double least, double most) {
  return least * std::pow(most / least, random.between(0, 1000) / 1000.0);
}

/// Half of them have the runtime's guess, and the others one that is up to 50 times too low or too high.
SimulatedNode fastNode(Random& random) {
  SimulatedNode node{static_cast<int>(std::lround(scaleBetween(random, 15, 127))),
                     scaleBetween(random, 25, 40), 0.05 * random.between(0, 2),
                     static_cast<unsigned>(random.between(0, 1 << 20))};
  if (random.coin()) node.guess = node.threads * node.lead * scaleBetween(random, 1 / 50.0, 50);
  if (random.coin()) node.filling = scaleBetween(random, 0.25, 1);
  return node;
}

/// A small GPU, which the runtime's guess overrates.
SimulatedNode evenNode(Random& random) {
  SimulatedNode node = fastNode(random);
  node.threads /= 4;
  node.lead = scaleBetween(random, 0.3, 4);
  node.guess = 100;
  node.multiprocessors = 2 + static_cast<int>(node.lead * node.threads / 3);
  return node;
}

/// Checks the balancer's speed over that of the best of some fixed ratios, and prints its range.
void expectSpeed(const Family& family, SimulatedNode (*makeNode)(Random&), int steps, int rounds,
                 double least) {
  Random random;
  std::vector<double> speeds;
  for (int round = 0; round < rounds; ++round) {
    const SimulatedNode node = makeNode(random);
    const Index size = std::lround(scaleBetween(random, family.smallest, family.largest));
    double best = family.make(node, size).run(steps, 1);
    if (makeNode == evenNode)
      for (const double ratio : {0.0, node.lead / (1 + node.lead)})
        best = std::min(best, family.make(node, size).run(steps, ratio));
    speeds.push_back(best / family.make(node, size).run(steps));
    EXPECT_GE(speeds.back(), least) << family.name << " of " << size << ", " << steps << " steps, " << node;
  }
  std::ranges::sort(speeds);
  std::printf("%s, %d steps: least %.3f, median %.3f\n", family.name, steps, speeds.front(),
              speeds[speeds.size() / 2]);
}

TEST(BesideAFastGpu, LoopsThatAreCalledOnceLoseLittle) {
  for (const Family& family : {kNbody, kMatmul, kJacobi}) expectSpeed(family, fastNode, 1, 200, 0.9);
}

TEST(BesideAFastGpu, NbodyAndMatmulKeepUpFromTwoSteps) {
  for (const Family& family : {kNbody, kMatmul}) {
    expectSpeed(family, fastNode, 2, 200, 0.98);
    expectSpeed(family, fastNode, 50, 40, 0.98);
  }
}

// Its first step is bound by the upload, so the CPU threads take much of it. That is lost if more follow.
TEST(BesideAFastGpu, JacobiKeepsUpOnceItsDataHasMoved) {
  expectSpeed(kJacobi, fastNode, 100, 40, 0.9);
  expectSpeed(kJacobi, fastNode, 500, 20, 0.98);
}

TEST(BesideAFastGpu, ThreadsAddToALongLoop) {
  for (const int threads : {15, 127}) {
    const SimulatedNode node{threads, 25};
    EXPECT_GT(SimulatedProgram::nbody(node, 4'000'000).run(10, 1),
              1.025 * SimulatedProgram::nbody(node, 4'000'000).run(10));
  }
}

TEST(BesideAFastGpu, ALoopThatCannotFillItStaysOnTheThreads) {
  const SimulatedNode node{63, 30};
  EXPECT_LT(SimulatedProgram::nbody(node, 256).run(100),
            1.25 * SimulatedProgram::nbody(node, 256).run(100, 0));
}

TEST(BesideASmallGpu, BothSidesAreUsed) {
  for (const Family& family : {kNbody, kMatmul, kJacobi}) {
    // A matmul's threads lose time to packing while they find out their speed.
    expectSpeed(family, evenNode, 1, 100, family.make == SimulatedProgram::matmul ? 0.5 : 0.8);
    expectSpeed(family, evenNode, 50, 40, 0.95);
  }
}

}  // namespace
}  // namespace xmp
