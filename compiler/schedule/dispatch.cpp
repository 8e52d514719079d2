#include "schedule/dispatch.h"

#include <fmt/core.h>

#include "ir/build.h"
#include "steal/memory.h"

namespace xmp::ir {

Block inDispatchLoop(Kernel& kernel, Block body) {
  const auto word = [&](int number) {
    return ref(kernel.add({fmt::format("task.iterations[{}]", number), kIndex, Role::Task}));
  };
  rewrite(body, substituting({{kernel.first, word(1)}, {kernel.end, word(2)}}));
  Block tasks;
  if (!kernel.tasks.empty())
    std::erase_if(body.front().body, [&](const Stmt& each) {
      if (kernel.isTask(each)) tasks.push_back(each);
      return kernel.isTask(each);
    });
  Block turn{ifThen(binary(Op::Eq, ref(kernel.taskKind), constant(kInt, XMP_ITERATIONS)), std::move(body))};
  for (Stmt& task : tasks) turn = {ifThen(task.value, std::move(task.body), std::move(turn))};
  turn.push_back(effect(intrinsic(Op::EndTask, kInt)));
  return {whileLoop(intrinsic(Op::NextTask, kTruth), std::move(turn))};
}

std::string describeStealing(const Kernel& kernel) {
  return kernel.tasks.empty() ? "Workers steal iterations from each other."
                              : "Spawned calls are tasks, which workers steal from each other.";
}

}  // namespace xmp::ir
