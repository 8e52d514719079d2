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

/// Of a fast GPU over all the threads.
constexpr double kLeastLead = 25;

/// Evenly on a logarithmic scale.
double scaleBetween(Random& random, double least, double most) {
  return least * std::pow(most / least, random.between(0, 1000) / 1000.0);
}

/// Half of them have the runtime's guess, and the others one that is up to 50 times too low or too high.
SimulatedNode fastNode(Random& random) {
  SimulatedNode node{static_cast<int>(std::lround(scaleBetween(random, 15, 127))),
                     scaleBetween(random, kLeastLead, 40), 0.05 * random.between(0, 2),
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

template <SimulatedNode (*kMake)(Random&)>
SimulatedNode withSeveralGpus(Random& random) {
  SimulatedNode node = kMake(random);
  node.gpus = random.between(2, 4);
  return node;
}

struct Steps {
  int fewest, most;
};

/// Checks the balancer's speed over that of the best of some fixed ratios, and prints its range.
void expectSpeed(const Family& family, SimulatedNode (*makeNode)(Random&), Steps range, int rounds,
                 double least, double median = 0) {
  Random random;
  std::vector<double> speeds;
  for (int round = 0; round < rounds; ++round) {
    const SimulatedNode node = makeNode(random);
    const Index size = std::lround(scaleBetween(random, family.smallest, family.largest));
    const auto steps = static_cast<int>(
        std::lround(range.fewest * std::pow(1.0 * range.most / range.fewest, round / (rounds - 1.0))));
    double best = family.make(node, size).run(steps, 1);
    if (node.lead < kLeastLead)
      for (const double ratio : {0.0, node.gpus * node.lead / (1 + (node.gpus * node.lead))})
        best = std::min(best, family.make(node, size).run(steps, ratio));
    speeds.push_back(best / family.make(node, size).run(steps));
    EXPECT_GE(speeds.back(), least) << family.name << " of " << size << ", " << steps << " steps, " << node;
  }
  std::ranges::sort(speeds);
  EXPECT_GE(speeds[speeds.size() / 2], median) << family.name;
  std::printf("%s, %d to %d steps: least %.3f, median %.3f\n", family.name, range.fewest, range.most,
              speeds.front(), speeds[speeds.size() / 2]);
}

TEST(BesideAFastGpu, LoopsThatAreCalledOnceLoseLittle) {
  for (const Family& family : {kNbody, kMatmul, kJacobi})
    expectSpeed(family, fastNode, {1, 1}, 150, 0.9, 0.99);
}

TEST(BesideAFastGpu, ProgramsKeepUpFromTwoSteps) {
  for (const Family& family : {kNbody, kMatmul, kJacobi}) {
    expectSpeed(family, fastNode, {2, 2}, 150, 0.98);
    expectSpeed(family, fastNode, {3, 50}, 60, 0.98);
  }
  expectSpeed(kJacobi, fastNode, {51, 1000}, 20, 0.98);
}

TEST(BesideAFastGpu, TheSmallestJacobiKeepsUpBesideTheMostThreads) {
  const SimulatedNode node{127, 40};
  for (int steps = 1; steps <= 12; ++steps)
    EXPECT_GE(SimulatedProgram::jacobi(node, 2048).run(steps, 1),
              0.98 * SimulatedProgram::jacobi(node, 2048).run(steps))
        << steps;
}

// This GPU reads too slowly to rule the threads out before they have run.
TEST(BesideAFastGpu, ThreadsThatTurnOutFarSlowerLeaveAnUploadToTheGpu) {
  SimulatedNode node{31, 30};
  node.multiprocessors = 24;
  EXPECT_GE(SimulatedProgram::jacobi(node, 8192).run(5, 1),
            0.98 * SimulatedProgram::jacobi(node, 8192).run(5));
}

TEST(BesideAFastGpu, ThreadsAreCalledBackIfTheUploadRecurs) {
  const Workload workload(8192);
  SimulatedMachine machine(15, {30}, 40'000);
  machine.team.back() = {0, 20e-6, 100, false, kGpuDoubt, 128};
  Balancer balancer(machine.team);
  std::vector<double> seconds;
  for (int call = 0; call < 10; ++call) {
    SimulatedMachine::Array fresh(workload.count(), 65'536);
    machine.uses = {{&fresh, true}};
    seconds.push_back(machine.run(balancer, workload));
    EXPECT_TRUE(call > 0 || machine.offloaded == 1);
  }
  EXPECT_LT(seconds.back(), 0.5 * seconds.front());
}

TEST(BesideASlowLink, ThreadsRunMostOfAFirstCall) {
  const Workload workload(8192);
  SimulatedMachine machine(15, {30}, 40'000);
  machine.team.back() = {0, 20e-6, 100, false, kGpuDoubt, 16};
  SimulatedMachine::Array array(workload.count(), 65'536);
  machine.uses = {{&array, true}};
  machine.uploadCost = 65'536 / 1e9;
  Balancer balancer(machine.team);
  machine.run(balancer, workload);
  EXPECT_LT(machine.offloaded, 0.1);
}

TEST(BesideSeveralGpus, FastOnesKeepTheirRows) {
  for (const Family& family : {kNbody, kMatmul, kJacobi}) {
    expectSpeed(family, withSeveralGpus<fastNode>, {1, 1}, 60, 0.97, 0.99);
    expectSpeed(family, withSeveralGpus<fastNode>, {2, 50}, 40, 0.98, 0.99);
  }
  expectSpeed(kJacobi, withSeveralGpus<fastNode>, {51, 1000}, 10, 0.98);
}

TEST(BesideSeveralGpus, TheyTradeRowsThatDifferInCost) {
  const Workload workload(100'000);
  SimulatedMachine machine(15, {30, 30, 30, 30}, 10'000);
  for (Worker& gpu : std::span(machine.team).last(4)) gpu = {gpu.device, 20e-6, 100, false, kGpuDoubt, 1024};
  SimulatedMachine::Array array(workload.count(), 65'536);
  machine.uses = {{&array, true, false, workload.count()}};
  machine.grain = 24;
  machine.trueWork = [](Interval chunk) {
    return 1e-4 * static_cast<double>(chunk.size() * (chunk.begin + chunk.end));
  };
  Balancer balancer(machine.team);
  const Plan equalParts{splitAtRatio(workload, machine.team, 1)};
  machine.run(equalParts, workload);
  const double equal = machine.run(equalParts, workload);
  EXPECT_LT(machine.run(balancer, workload), 0.95 * equal);
}

TEST(BesideSeveralGpus, SmallOnesShareWithTheThreads) {
  for (const Family& family : {kNbody, kMatmul, kJacobi}) {
    expectSpeed(family, withSeveralGpus<evenNode>, {1, 1}, 40, 0.55, 0.95);
    expectSpeed(family, withSeveralGpus<evenNode>, {50, 50}, 10, 0.88, 0.97);
  }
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
  for (const Family& family : {kNbody, kMatmul, kJacobi}) expectSpeed(family, evenNode, {50, 50}, 30, 0.98);
  expectSpeed(kNbody, evenNode, {1, 1}, 100, 0.8, 1);
  // The threads lose time to packing while they find out their speed.
  expectSpeed(kMatmul, evenNode, {1, 1}, 100, 0.5, 0.88);
  // Nothing tells the balancer that the GPU's rows will be downloaded at once.
  expectSpeed(kJacobi, evenNode, {1, 1}, 100, 0.75, 1);
}

TEST(BesideASlowDevice, AThreadThatPacksTakesFewChunks) {
  const Workload workload(1400);
  SimulatedMachine machine(1, {1}, 11'000);
  machine.team.back().guess = 0.25;
  machine.grain = 24;
  machine.lanes = 6;
  machine.packSeconds = 1.6e-3;
  Balancer balancer(machine.team);
  EXPECT_GT(machine.best(workload), 0.92 * machine.run(balancer, workload));
}

}  // namespace
}  // namespace xmp
