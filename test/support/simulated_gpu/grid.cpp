#include "grid.h"

#include <fmt/core.h>
#include <sched.h>

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <list>
#include <ranges>
#include <utility>

#include "machine.h"
#include "memory.h"

namespace simulated_gpu {
namespace {

namespace context = boost::context;

constexpr size_t kResidentBlocks = 3;
/// CUDA gives a thread 512 KiB of local memory at most.
constexpr size_t kStackBytes = 576 << 10;
constexpr int kNotWaiting = -1;

/// Keeps the stacks of a host thread's fibers for the next ones.
struct StackPool {
  static inline thread_local std::vector<context::stack_context> spare;

  static context::stack_context allocate() {
    if (!spare.empty()) {
      const context::stack_context stack = spare.back();
      spare.pop_back();
      return stack;
    }
    // Stacks that start on page boundaries would all compete for the same few cache sets.
    static thread_local size_t made = 0;
    context::stack_context stack = context::protected_fixedsize_stack(kStackBytes).allocate();
    const size_t skew = ++made % 64 * 64;
    stack.sp = static_cast<char*>(stack.sp) - skew;
    stack.size -= skew;
    return stack;
  }
  static void deallocate(const context::stack_context& stack) { spare.push_back(stack); }
};

struct Thread {
  uint3 index{};
  context::fiber fiber{};  ///< Empty before its start and after its end.
  bool hasEnded = false;
  int barrier = kNotWaiting;
  const char* stackTop = nullptr;
};

struct Block {
  uint3 index{};
  std::vector<Thread> threads;
  std::vector<char> shared{};
  bool runsBackwards = false;
};

uint3 indexIn(dim3 shape, size_t number) {
  return {static_cast<unsigned>(number % shape.x), static_cast<unsigned>(number / shape.x % shape.y),
          static_cast<unsigned>(number / shape.x / shape.y)};
}

size_t sizeOf(dim3 shape) { return size_t{shape.x} * shape.y * shape.z; }

class Scheduler {
 public:
  explicit Scheduler(const Launch& launch)
      : launch(launch), peers_(Machine::get().device(launch.device).peers | 1U << launch.device) {}

  void run() {
    std::list<Block> resident;
    for (size_t left = sizeOf(launch.grid); left > 0 || !resident.empty();) {
      while (left > 0 && resident.size() < kResidentBlocks) resident.push_back(makeBlock(--left));
      resident.remove_if([this](Block& each) { return fault_ == cudaSuccess && advance(each); });
      if (std::exchange(isSleepy, false)) sched_yield();
      if (fault_ == cudaSuccess) continue;
      // Destroying a fiber would unwind it, and kernels have no tables for that.
      new std::list<Block>(std::move(resident));
      refuse(fault_, reason_);
    }
  }

  /// From the running thread, back to run().
  void suspend() { scheduler_ = std::move(scheduler_).resume(); }

  void* access(void* address, size_t bytes, size_t alignment) {
    const Place place = locate(address, bytes);
    const bool isAligned = (reinterpret_cast<uintptr_t>(address) & (alignment - 1)) == 0;
    if (isAligned && place.kind == Place::Device && (peers_ >> place.device & 1) != 0) return place.bytes;
    const auto isIn = [&](const char* begin, size_t size) {
      return begin <= place.bytes && place.bytes + bytes <= begin + size;
    };
    if (bytes == 0 ||
        (isAligned && (place.kind == Place::Mapped || isIn(thread->stackTop - kStackBytes, kStackBytes) ||
                       isIn(block->shared.data(), block->shared.size()))))
      return address;
    const char* what = !isAligned                     ? "misaligned"
                       : place.kind == Place::Invalid ? "outside every allocation"
                       : place.kind == Place::Device  ? "another device's, with no peer access"
                                                      : "host memory that is not mapped";
    fail(isAligned ? cudaErrorIllegalAddress : cudaErrorMisalignedAddress,
         fmt::format("uses {} bytes at {}, which are {}", bytes, address, what));
    suspend();
    return nullptr;
  }

  const Launch& launch;
  Block* block = nullptr;
  Thread* thread = nullptr;
  bool isSleepy = false;

 private:
  Block makeBlock(size_t number) const {
    Block made{indexIn(launch.grid, number), std::vector<Thread>(sizeOf(launch.block))};
    for (size_t each = 0; each < made.threads.size(); ++each)
      made.threads[each].index = indexIn(launch.block, each);
    made.runsBackwards = number % 2 == 0;
    return made;
  }

  void fail(cudaError_t code, const std::string& deed) {
    fault_ = code;
    reason_ = fmt::format("in {}, thread ({}, {}) of block ({}, {}) {}", launch.name, thread->index.x,
                          thread->index.y, block->index.x, block->index.y, deed);
  }

  void resume(Thread& each) {
    thread = &each;
    if (!each.fiber)
      each.fiber = context::fiber(std::allocator_arg, StackPool(), [this](context::fiber&& caller) {
        scheduler_ = std::move(caller);
        thread->stackTop = static_cast<const char*>(__builtin_frame_address(0));
        launch.body();
        return std::move(scheduler_);
      });
    each.fiber = std::move(each.fiber).resume();
    each.hasEnded = !each.fiber;
  }

  /// Runs each thread until it waits, yields or ends. Returns whether all have ended.
  bool advance(Block& each) {
    block = &each;
    const size_t count = each.threads.size();
    bool haveAllArrived = true;
    for (size_t turn = 0; turn < count && fault_ == cudaSuccess; ++turn) {
      Thread& next = each.threads[each.runsBackwards ? count - 1 - turn : turn];
      if (!next.hasEnded && next.barrier == kNotWaiting) resume(next);
      haveAllArrived &= next.hasEnded || next.barrier != kNotWaiting;
    }
    if (!haveAllArrived || fault_ != cudaSuccess) return false;
    const int site = each.threads.front().barrier;
    for (Thread& next : each.threads) {
      thread = &next;
      if (std::exchange(next.barrier, kNotWaiting) != site)
        fail(cudaErrorLaunchFailure, "is not at the same barrier as the block's first thread");
    }
    each.runsBackwards = !each.runsBackwards;
    return site == kNotWaiting && fault_ == cudaSuccess;
  }

  unsigned peers_;
  context::fiber scheduler_;
  cudaError_t fault_ = cudaSuccess;
  std::string reason_;
};

[[gnu::tls_model("initial-exec")]] thread_local Scheduler* running = nullptr;

}  // namespace

void runGrid(const Launch& launch) {
  Scheduler scheduler(launch);
  running = &scheduler;
  scheduler.run();
}

}  // namespace simulated_gpu

using simulated_gpu::running;

uint3 simulatedGpuIndex(simulated_gpu::Index which) {
  using enum simulated_gpu::Index;
  if (which == Thread) return running->thread->index;
  if (which == Block) return running->block->index;
  return which == BlockSize ? running->launch.block : running->launch.grid;
}

void simulatedGpuBarrier(int site) {
  running->thread->barrier = site;
  running->suspend();
}

void simulatedGpuYield(bool sleeps) {
  running->isSleepy |= sleeps;
  running->suspend();
}

void* simulatedGpuShared(size_t bytes) {
  running->block->shared.resize(bytes, static_cast<char>(simulated_gpu::kPoison));
  return running->block->shared.data();
}

void* simulatedGpuAccess(void* address, size_t bytes, size_t alignment) {
  return running->access(address, bytes, alignment);
}
