#pragma once

#include "schedule/cpu/accumulators.h"

namespace xmp::ir {

/// A loop's body that runs `count` iterations, `distance` apart from `index` on, statement by statement.
/// They share the inner loops whose bounds they agree on, and so the loads that they have in common.
Block jam(Accumulators& accumulators, const Block& body, Variable* index, int count, const Expr& distance);

}  // namespace xmp::ir
