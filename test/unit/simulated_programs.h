#pragma once

#include <deque>
#include <ostream>

#include "balance/split.h"
#include "simulated_machine.h"

namespace xmp {

/// A node with GPUs that have an H100's speeds, and CPU threads whose speed follows from `lead`.
struct SimulatedNode {
  int threads = 15;
  double lead = 30;  ///< A full GPU's speed over that of all the threads.
  double noise = 0;
  unsigned seed = 0;
  double guess = 100;  ///< As in Worker. The runtime guesses this for any GPU.
  double filling = 1;  ///< The part of a GPU's resident threads that gets its full speed.
  int gpus = 1;
  int multiprocessors = 132;  ///< Of each GPU, whose speed is in proportion.

  friend std::ostream& operator<<(std::ostream& out, const SimulatedNode& node) {
    return out << node.threads << " threads, " << node.gpus << " GPUs of speed " << node.lead << ", noise "
               << node.noise << ", seed " << node.seed << ", guess " << node.guess << ", filling "
               << node.filling << ", " << node.multiprocessors << " multiprocessors";
  }
};

/// Loops that run in turn over shared arrays. The data starts on the host, and the result ends there.
class SimulatedProgram {
 public:
  using Make = SimulatedProgram (*)(const SimulatedNode&, Index);

  /// All pairs, 16 bodies to a thread's vectors, and then a light loop that moves them.
  static SimulatedProgram nbody(const SimulatedNode& node, Index bodies) {
    SimulatedProgram program(node, bodies);
    SimulatedMachine::Array* places = program.addArray(32);
    SimulatedMachine::Array* velocities = program.addArray(24);
    SimulatedMachine& forces = program.addLoop(1e12 / static_cast<double>(bodies), 1, 1024,
                                               {{places, true, false, bodies}, {velocities, true, true}});
    forces.grain = forces.lanes = 16;
    program.addLoop(kBytesPerSecond / 88, 1, 2048, {{places, true, true}, {velocities, true}});
    return program;
  }

  /// A thread packs all of the second matrix for each chunk, and computes six rows at once.
  static SimulatedProgram matmul(const SimulatedNode& node, Index rows) {
    SimulatedProgram program(node, rows);
    const auto side = static_cast<double>(rows);
    SimulatedMachine::Array* product = program.addArray(8 * rows);
    SimulatedMachine& loop = program.addLoop(20e12 / (2 * side * side), side / 32, 512,
                                             {{product, false, true},
                                              {program.addArray(8 * rows), true},
                                              {program.addArray(8 * rows), true, false, rows}});
    loop.grain = 24;
    loop.lanes = 6;
    loop.packSeconds = 8 * side * side / std::min(10e9, 300e9 / node.threads);
    return program;
  }

  /// A five-point stencil, and a loop that copies its result back.
  static SimulatedProgram jacobi(const SimulatedNode& node, Index rows) {
    SimulatedProgram program(node, rows);
    const auto side = static_cast<double>(rows);
    SimulatedMachine::Array* grid = program.addArray(8 * rows);
    SimulatedMachine::Array* next = program.addArray(8 * rows);
    program.addLoop(kBytesPerSecond / (16 * side), side / 4, 2048,
                    {{grid, true, false, 1}, {next, false, true}});
    program.addLoop(kBytesPerSecond / (24 * side), side / 4, 2048, {{grid, true, true}, {next, true}});
    return program;
  }

  /// The seconds under the balancer, or with a fixed share on the GPUs.
  double run(int steps, std::optional<double> ratio = std::nullopt) {
    std::deque<Balancer> balancers;
    for (SimulatedMachine& loop : loops_) balancers.emplace_back(loop.team);
    double seconds = 0;
    for (int step = 0; step < steps; ++step)
      for (size_t loop = 0; loop < loops_.size(); ++loop) {
        balancers[loop].join(balancers.front());
        loops_[loop].moveSeconds = moveSecondsOf(loops_[loop]);
        seconds += ratio ? loops_[loop].run({splitAtRatio(workload_, loops_[loop].team, *ratio)}, workload_)
                         : loops_[loop].run(balancers[loop], workload_);
      }
    return seconds + loops_.front().readOnHost(arrays_.front());
  }

 private:
  static constexpr double kBytesPerSecond = 2.5e12;

  SimulatedProgram(const SimulatedNode& node, Index count) : node_(node), workload_(count) {}

  SimulatedMachine::Array* addArray(Index rowBytes) {
    return &arrays_.emplace_back(workload_.count(), rowBytes);
  }

  /// `speed` is a full H100's, in iterations a second. `resident` is for each multiprocessor.
  SimulatedMachine& addLoop(double speed, double width, Index resident,
                            std::vector<SimulatedMachine::Use> uses) {
    speed *= node_.multiprocessors / 132.0;
    SimulatedMachine& loop = loops_.emplace_back(node_.threads, std::vector(node_.gpus, node_.lead),
                                                 speed / node_.lead / node_.threads);
    for (Worker& gpu : std::span(loop.team).last(node_.gpus))
      gpu = {gpu.device, gpu.latency, node_.guess, false, kGpuDoubt, node_.multiprocessors * resident};
    loop.noise = node_.noise;
    loop.threadNoise.seed((4 * node_.seed) + loops_.size());
    loop.deviceNoise.seed((4 * node_.seed) + loops_.size() + 2);
    loop.width = width;
    loop.filling = node_.filling * static_cast<double>(node_.multiprocessors * resident);
    loop.uses = std::move(uses);
    return loop;
  }

  double moveSecondsOf(const SimulatedMachine& loop) const {
    Index bytes = 0;
    for (const SimulatedMachine::Use& use : loop.uses)
      if (use.writes || use.array->writer != nullptr) bytes += use.array->rowBytes * workload_.count();
    return static_cast<double>(bytes) * SimulatedMachine::kSecondsPerByte;
  }

  SimulatedNode node_;
  Workload workload_;
  std::deque<SimulatedMachine::Array> arrays_;
  std::deque<SimulatedMachine> loops_;
};

}  // namespace xmp
