#pragma once

#include "graph/task.h"

namespace xmp {

/// The runtime's own kernel, from record_kernel.cu. It has no CPU form.
extern const xmp_rt_kernel kRecordKernel;

KernelCall callFor(const RecordCopy& copy);

}  // namespace xmp
