// test/steal/races.test runs these under ThreadSanitizer too. Counts are relaxed, so that they hide no race.
#include <gtest/gtest.h>

#include <deque>
#include <random>
#include <thread>

#include "balance/steal/domain.h"
#include "balance/steal/task_pool.h"
#include "steal/protocol.h"

namespace xmp {
namespace {

constexpr Index kWords = 3;

/// A random forest, whose roots are the iterations, and the threads that run it as a kernel would.
class Forest {
 public:
  Forest(unsigned seed, Index nodes) : random_(seed), children_(nodes), runs_(nodes) {
    roots_ = pick(2) == 0 ? 1 : 1 + pick(nodes / 2);
    // From a chain, to one parent of all.
    const Index reach = std::array<Index, 3>{2, 50, nodes}[pick(3)];
    const bool isFlat = pick(4) == 0;
    for (Index node = roots_; node < nodes; ++node)
      children_[isFlat ? 0 : node - 1 - pick(std::min(node, reach))].push_back(node);

    const auto domains = static_cast<int>(1 + pick(3));
    memory_.resize(TaskPool::bytesFor(domains, kWords) / sizeof(long));
    pool_.emplace(memory_.data(), domains, kWords, pick(2) == 0);
    pool_->offer(static_cast<int>(pick(domains)), {0, roots_});
    for (int domain = 0; domain < domains; ++domain)
      domains_.emplace_back(DomainShape{1 + pick(3), XMP_QUEUE_TASKS, kWords},
                            DomainTerms{domain, 1, 1 + pick(4), domains > 1 ? 1 << pick(3) : 0}, 1 << 20);
  }

  void pauseEvery(Index rounds) {
    for (const Domain& domain : domains_) domain.head().rounds = rounds;
  }

  /// Returns the fewest nodes that had run when a group stopped.
  Index launch(bool allAtOnce) {
    std::deque<Index> seen;
    std::vector<std::jthread> threads;
    for (const Domain& domain : domains_)
      for (Index group = 0; group < domain.head().groups; ++group) {
        threads.emplace_back(
            [this, &domain, group, &own = seen.emplace_back()] { own = runGroup(domain, group); });
        if (!allAtOnce) threads.back().join();
      }
    threads.clear();
    return std::ranges::min(seen);
  }

  bool hasEnded() const { return reinterpret_cast<const xmp_pool*>(memory_.data())->state == XMP_ENDED; }

  void expectEachRanOnce() const {
    EXPECT_EQ(std::ranges::count_if(runs_, [](int runs) { return runs == 1; }), std::ssize(runs_));
    Index iterations = 0;
    Index tasks = 0;
    for (const Domain& domain : domains_) {
      iterations += domain.totals({0, domain.head().groups}).iterations;
      tasks += domain.totals({0, domain.head().groups}).tasks;
    }
    EXPECT_EQ(iterations, roots_);
    EXPECT_EQ(tasks, std::ssize(runs_) - roots_);
  }

 private:
  Index pick(Index count) { return static_cast<Index>(random_() % count); }

  Index runGroup(const Domain& domain, Index group) {
    xmp_worker worker{};
    xmp_steal_begin(&worker, 0, pointerTo(domain.headBytes().begin), pointerTo(pool_->bytes().begin), group);
    for (std::array<long, kWords> task{}; xmp_steal_next(&worker, 0, task.data(), kWords) != 0;)
      for (Index node = task[1]; node < task[2]; ++node) {
        if (node % 16 == 0) std::this_thread::yield();
        for (const Index child : children_[node])
          xmp_steal_push(&worker, std::array<long, kWords>{1, child, child + 1}.data(), kWords);
        runs_[node].fetch_add(1, std::memory_order_relaxed);
        done_.fetch_add(1, std::memory_order_relaxed);
      }
    return done_.fetch_add(0, std::memory_order_relaxed);
  }

  std::mt19937 random_;
  Index roots_ = 0;
  std::vector<std::vector<Index>> children_;
  std::vector<std::atomic<int>> runs_;
  std::atomic<Index> done_ = 0;
  std::vector<long> memory_;
  std::optional<TaskPool> pool_;
  std::deque<Domain> domains_;
};

TEST(Stealing, EveryTaskRunsOnceAndNoGroupStopsEarly) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const Index nodes = 2 + (seed * seed % 3000);
    Forest forest(seed, nodes);
    EXPECT_EQ(forest.launch(seed % 8 != 0), nodes);
    forest.expectEachRanOnce();
  }
}

TEST(Stealing, PausedGroupsGoOnInAnyOrder) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Forest forest(seed, 200);
    forest.pauseEvery(1 + (seed % 20));
    for (int launch = 0; launch < 1000 && !forest.hasEnded(); ++launch) forest.launch(launch % 2 == 0);
    EXPECT_TRUE(forest.hasEnded());
    forest.expectEachRanOnce();
  }
}

}  // namespace
}  // namespace xmp
