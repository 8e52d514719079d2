#include "ir/addresses.h"

#include <algorithm>

#include "ir/build.h"

namespace xmp::ir {

std::vector<Step> stepsOf(const Node& reference) {
  std::vector<Step> steps;
  auto subscript = reference.operands.begin();
  long offset = 0;
  const auto add = [&](const std::vector<Dimension>& dimensions, Type element) {
    for (auto dimension = dimensions.begin(); dimension != dimensions.end(); ++dimension, ++subscript) {
      Expr stride = index(element.bytes());
      for (auto inner = dimension + 1; inner != dimensions.end(); ++inner) stride = stride * inner->extent;
      steps.push_back(
          {dimension->lower ? *subscript - dimension->lower : *subscript, dimension->extent, stride, offset});
    }
  };
  if (reference.variable->dimensions.empty())
    steps.push_back({index(0), index(1), index(reference.variable->type.bytes())});
  add(reference.variable->dimensions, reference.variable->type);
  for (const Field* field : reference.fields) {
    std::vector<Dimension> dimensions(field->extents.size());
    std::ranges::transform(field->extents, dimensions.begin(),
                           [](long extent) { return Dimension{index(extent)}; });
    offset += field->offset;
    add(dimensions, field->type);
  }
  return steps;
}

Expr byteOffsetOf(const Node& reference) {
  Expr offset = index(0);
  for (const Step& step : stepsOf(reference)) offset = offset + (step.subscript * step.stride);
  for (const Field* field : reference.fields) offset = offset + index(field->offset);
  return offset;
}

}  // namespace xmp::ir
