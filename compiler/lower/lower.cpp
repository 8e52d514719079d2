#include "lower/lower.h"
#include "lower/nest.h"
#include "sema/spawns.h"

namespace xmp {

LoweredLoop lowerLoop(const Program& program, const Mapping& mapping, Reporter& reporter, const Loop& loop,
                      const LoweringChoices& choices) {
  const Placed& placed = loop.placed;
  const auto lower = [&](bool inPieces) {
    auto kernel = std::make_unique<ir::Kernel>();
    Builder builder{*kernel};
    Types types(placed.context, mapping, *kernel, inPieces);
    Inputs inputs(placed, builder, types);
    LastValues lastValues(loop.nest, choices, builder, inputs);
    Objects objects(placed, mapping, choices, builder, types, inputs, lastValues);
    DistributedArrays arrays(placed, loop.nest, mapping, builder, types, inputs);
    BodyLowering body(program, placed, mapping, choices, reporter, builder, types, inputs, objects, arrays);
    Tasks tasks(placed, builder, objects, body);
    objects.aliased = [&](const clang::VarDecl* alias) {
      return alias->getType()->isReferenceType() ? body.place(alias->getAnyInitializer())
                                                 : body.pointer(alias->getAnyInitializer());
    };
    body.spawn = std::bind_front(&Tasks::spawn, &tasks);
    NestLowering(placed, loop.nest, mapping, choices, builder, types, inputs, lastValues, objects, arrays,
                 body, tasks)
        .run(findSpawn(program, placed.body) != nullptr);
    inputs.result.kernel = std::move(kernel);
    return std::move(inputs.result);
  };
  try {
    return lower(false);
  } catch (const NotAKernel&) {
    return lower(true);
  }
}

}  // namespace xmp
