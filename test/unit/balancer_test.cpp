#include <gtest/gtest.h>

#include "random.h"
#include "simulated_machine.h"

namespace xmp {
namespace {

const Workload kLong(100'000'000);

double meanSeconds(SimulatedMachine& machine, Balancer& balancer, int calls,
                   const Workload& workload = kLong) {
  double total = 0;
  for (int call = 0; call < calls; ++call) {
    total += machine.run(balancer, workload);
    EXPECT_NEAR(machine.done, 1, 1e-9);
  }
  return total / calls;
}

void forEachMachine(const std::function<void(SimulatedMachine&)>& check) {
  for (const int threads : {1, 4, 128})
    for (const int count : {1, 2, 8})
      for (const double speed : {0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 50.0, 200.0}) {
        SCOPED_TRACE(testing::Message() << threads << " threads, " << count << " devices of speed " << speed);
        std::vector<double> devices(count);
        for (int device = 0; device < count; ++device) devices[device] = speed / (1 + (device % 3));
        SimulatedMachine machine(threads, devices);
        check(machine);
      }
}

TEST(Balancer, ConvergesInThreeCalls) {
  forEachMachine([](SimulatedMachine& machine) {
    Balancer balancer(machine.team);
    meanSeconds(machine, balancer, 2);
    EXPECT_LT(machine.run(balancer, kLong), 1.03 * machine.best(kLong));
  });
}

TEST(Balancer, StaysNearTheBestSplitInNoise) {
  forEachMachine([](SimulatedMachine& machine) {
    machine.noise = 0.1;
    Balancer balancer(machine.team);
    meanSeconds(machine, balancer, 2);
    EXPECT_LT(meanSeconds(machine, balancer, 300), 1.03 * machine.best(kLong));
  });
}

TEST(Balancer, CountsTheTransfersOfASlowLink) {
  for (const double cost : {0.1, 1.0, 10.0})
    for (const bool down : {false, true})
      forEachMachine([&](SimulatedMachine& machine) {
        const auto threads = static_cast<double>(std::ranges::count(machine.team, false, &Worker::isDevice));
        (down ? machine.downloadCost : machine.uploadCost) =
            cost / (threads * SimulatedMachine::kThreadSpeed);
        Balancer balancer(machine.team);
        meanSeconds(machine, balancer, 4);
        EXPECT_LT(meanSeconds(machine, balancer, 20), 1.03 * machine.best(kLong)) << cost << " " << down;
      });
}

TEST(Balancer, FollowsASpeedThatHalves) {
  for (const bool ofDevice : {false, true})
    forEachMachine([&](SimulatedMachine& machine) {
      machine.noise = 0.1;
      Balancer balancer(machine.team);
      meanSeconds(machine, balancer, 40);
      (ofDevice ? machine.speeds.back() : machine.speeds.front()) /= 2;
      meanSeconds(machine, balancer, 5);
      EXPECT_LT(meanSeconds(machine, balancer, 200), 1.03 * machine.best(kLong)) << ofDevice;
    });
}

TEST(Balancer, DoesNotChaseNoise) {
  SimulatedMachine machine(4, {2});
  machine.noise = 0.1;
  Balancer balancer(machine.team);
  meanSeconds(machine, balancer, 30);
  int moves = 0;
  for (int call = 0; call < 500; ++call) {
    const double before = machine.offloaded;
    machine.run(balancer, kLong);
    moves += std::abs(machine.offloaded - before) > 1e-6 ? 1 : 0;
  }
  EXPECT_LE(moves, 10);
}

TEST(Balancer, LeavesOutASideThatDoesNotPayAndProbesRarely) {
  for (const auto& [speed, count, ratio] :
       {std::tuple(50.0, 100'000'000, 1.0), {0.01, 100'000'000, 0.0}, {50.0, 10, 0.0}}) {
    SimulatedMachine machine(1, {speed});
    Balancer balancer(machine.team);
    int exceptions = 0;
    for (int call = 0; call < 1000; ++call) {
      machine.run(balancer, Workload(count));
      exceptions += machine.offloaded == ratio ? 0 : 1;
    }
    EXPECT_LE(exceptions, 5) << speed << " " << count;
  }
}

TEST(Balancer, AProbeFindsASideThatHasBecomeFaster) {
  SimulatedMachine machine(1, {0.01});
  Balancer balancer(machine.team);
  meanSeconds(machine, balancer, 10);
  machine.speeds.back() *= 100;
  meanSeconds(machine, balancer, 40);
  EXPECT_NEAR(machine.offloaded, 0.5, 0.02);
}

TEST(Balancer, BalancesALoopWithinItsFirstCall) {
  forEachMachine([](SimulatedMachine& machine) {
    Balancer balancer(machine.team);
    // The threads' first chunks are sized by a guess, which is far too low for the fastest devices.
    const double fastest = std::ranges::max(machine.speeds) / SimulatedMachine::kThreadSpeed;
    const Workload workload(kLong.count() * 100);
    EXPECT_LT(machine.run(balancer, workload), (fastest > 1000 ? 1.2 : 1.05) * machine.best(workload));
    EXPECT_LT(machine.chunks, 20 * std::ssize(machine.team));
  });
}

TEST(Balancer, LoopsThatShareArraysAgreeUnlessMovingIsCheap) {
  for (const double moveSeconds : {1000.0, 0.0}) {
    SimulatedMachine first(1, {1});
    SimulatedMachine second(1, {3});
    first.moveSeconds = second.moveSeconds = moveSeconds;
    Balancer one(first.team);
    Balancer other(second.team);
    other.join(one);
    for (int call = 0; call < 60; ++call) first.run(one, kLong), second.run(other, kLong);
    if (moveSeconds > 0) {
      EXPECT_EQ(first.offloaded, second.offloaded);
    } else {
      EXPECT_NEAR(first.offloaded, 0.5, 0.02);
      EXPECT_NEAR(second.offloaded, 0.75, 0.02);
    }
  }
}

TEST(Balancer, UnevenIterationsAreBalancedByCostOrByChunks) {
  constexpr Index kCount = 150'000;
  for (const bool rises : {true, false}) {
    std::vector<double> costs(kCount);
    for (Index at = 0; at < kCount; ++at)
      costs[rises ? at : kCount - 1 - at] = std::pow(1 + (16 * at / kCount), 3);
    const Workload costed(costs);
    for (const double speed : {0.2, 1.0, 20.0})
      for (const bool knowsCosts : {true, false}) {
        SimulatedMachine machine(4, {speed});
        const double ideal = machine.best(costed);
        machine.trueWork = [&](Interval chunk) { return costed.of(chunk); };
        Balancer balancer(machine.team);
        for (int call = 0; call < 3; ++call)
          EXPECT_LT(machine.run(balancer, knowsCosts ? costed : Workload(kCount), true),
                    ideal * (knowsCosts ? 1.03 : 1.1))
              << rises << " " << speed << " " << knowsCosts << " " << call;
      }
  }
}

TEST(ChunkScheduler, HandsOutEachIterationOnce) {
  Random random;
  for (int round = 0; round < 500; ++round) {
    const SimulatedMachine machine(random.between(1, 5), std::vector<double>(random.between(0, 3), 1));
    const Workload workload(random.between(1, 400));
    const Plan plan = Balancer(machine.team).plan({workload, 0, 1, true});
    ChunkScheduler scheduler(workload, machine.team, plan,
                             {random.between(1, 9), random.between(1, 6), random.coin()});
    std::vector<Interval> chunks;
    for (int turn = 0; turn < 300; ++turn) {
      const int worker = random.between(0, static_cast<int>(machine.team.size()) - 1);
      chunks.push_back(scheduler.take(worker, turn * 1e-4));
      if (chunks.back().empty() || random.between(0, 30) > 0) continue;
      scheduler.giveBack(worker);
      chunks.pop_back();
    }
    std::ranges::copy(scheduler.leftovers(), std::back_inserter(chunks));
    std::vector<int> runs(workload.count());
    for (const Interval chunk : chunks)
      for (Index at = chunk.begin; at < chunk.end; ++at) ++runs.at(at);
    ASSERT_EQ(std::ranges::count(runs, 1), workload.count());
  }
}

}  // namespace
}  // namespace xmp
