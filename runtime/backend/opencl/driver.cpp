#include <CL/cl_ext.h>
#include <fmt/core.h>

#include <deque>
#include <map>

#include "backend/discovery.h"
#include "backend/opencl_info.h"
#include "base/messages.h"

namespace xmp {
namespace {

class OpenClDriver : public Driver {
 public:
  explicit OpenClDriver(int device) : number_(device) {
    starpu_opencl_get_device(device, &id_);
    starpu_opencl_get_context(device, &context_);
    starpu_opencl_get_queue(device, &queueOf(Stream::Kernels).handle);
    for (const Stream stream : {Stream::Uploads, Stream::Downloads, Stream::Housekeeping})
      queueOf(stream).handle = makeQueue();
    isCpu_ = isCpu(id_);
  }

  std::string build(const xmp_rt_kernel& kernel) override {
    if (*kernel.opencl == 0) return "it was compiled without OpenCL";
    if (!programs_.contains(kernel.opencl)) programs_[kernel.opencl] = compile(kernel.opencl, "");
    Program program = programs_[kernel.opencl];
    // The fault may lie in another of the file's kernels.
    if (program.handle == nullptr)
      program = compile(kernel.opencl, fmt::format(" -DXMP_ALONE -DXMP_WITH_{}", kernel.name));
    if (program.handle == nullptr) return program.error;
    cl_kernel handle = kernels_[&kernel] = clCreateKernel(program.handle, kernel.name, nullptr);
    size_t mostThreads = 0;
    clGetKernelWorkGroupInfo(handle, id_, CL_KERNEL_WORK_GROUP_SIZE, sizeof mostThreads, &mostThreads,
                             nullptr);
    return kernel.task_words != 0 || mostThreads >= static_cast<size_t>(kernel.group_threads)
               ? ""
               : fmt::format("the device cannot run its kernel in groups of {}", kernel.group_threads);
  }

  std::string launch(const KernelCall& call) override {
    cl_kernel kernel = kernels_.at(call.kernel);
    cl_int status = CL_SUCCESS;
    cl_uint position = 0;
    const auto pass = [&](const void* value, size_t bytes) {
      if (status == CL_SUCCESS) status = clSetKernelArg(kernel, position++, bytes, value);
    };
    for (const std::string& value : call.values) pass(value.data(), value.size());
    for (const auto& [buffer, offset] : call.pointers) {
      pass(&buffer, sizeof buffer);
      pass(&offset, sizeof offset);
    }
    pass(&call.indices.begin, sizeof(Index));
    pass(&call.indices.end, sizeof(Index));
    pass(&call.earlier, sizeof(Index));
    if (call.kernel->task_words != 0) {
      const Index offset = call.mappedPool != nullptr ? 0 : call.pool.offset;
      pass(&call.domains.buffer, sizeof call.domains.buffer);
      if (call.mappedPool == nullptr) pass(&call.pool.buffer, sizeof call.pool.buffer);
      if (call.mappedPool != nullptr && status == CL_SUCCESS)
        status = clSetKernelArgSVMPointer(kernel, position++, call.mappedPool);
      pass(&offset, sizeof offset);
    }

    std::array<size_t, 2> local{};
    std::array<size_t, 2> global{};
    for (size_t axis = 0; axis < local.size(); ++axis) {
      local[axis] = call.grid.threads[axis];
      global[axis] = local[axis] * call.grid.groups[axis];
    }
    if (status != CL_SUCCESS) return errorOf(status);
    return enqueue(Stream::Kernels, [&](cl_command_queue queue, cl_event* event) {
      return clEnqueueNDRangeKernel(queue, kernel, local.size(), nullptr, global.data(), local.data(), 0,
                                    nullptr, event);
    });
  }

  std::string transfer(Stream stream, const Transfer& transfer) override {
    return enqueue(stream, [&](cl_command_queue queue, cl_event* event) {
      const auto give = [&](auto command) {
        return command(queue, std::bit_cast<cl_mem>(transfer.there.buffer), CL_FALSE, transfer.there.offset,
                       transfer.bytes, transfer.host, 0, nullptr, event);
      };
      return transfer.isUpload ? give(clEnqueueWriteBuffer) : give(clEnqueueReadBuffer);
    });
  }

  std::string copy(Stream stream, std::span<const BlockCopy> blocks) override {
    const auto triple = [](Index x, Index y, Index z) {
      return std::array{static_cast<size_t>(x), static_cast<size_t>(y), static_cast<size_t>(z)};
    };
    for (const BlockCopy& block : blocks) {
      const Strided& source = block.source;
      const Strided& target = block.target;
      auto* const from = std::bit_cast<cl_mem>(block.from);
      auto* const to = std::bit_cast<cl_mem>(block.to);
      std::string error = enqueue(stream, [&](cl_command_queue queue, cl_event* event) {
        if (source.isContiguous())
          return clEnqueueCopyBuffer(queue, from, to, source.begin, target.begin, source.width, 0, nullptr,
                                     event);
        return clEnqueueCopyBufferRect(
            queue, from, to, triple(source.begin, 0, 0).data(), triple(target.begin, 0, 0).data(),
            triple(source.width, source.rows, source.planes).data(), source.rowPitch, source.planePitch,
            target.rowPitch, target.planePitch, 0, nullptr, event);
      });
      if (!error.empty()) return error;
    }
    return "";
  }

  std::string mark(Stream stream) override {
    Queue& queue = queueOf(stream);
    queue.commands.back().isMarked = true;
    return errorOf(clFlush(queue.handle));
  }

  std::optional<std::string> passMark(Stream stream) override {
    std::deque<Command>& commands = queueOf(stream).commands;
    while (true) {
      const Command oldest = commands.front();
      cl_int status = CL_COMPLETE;
      clGetEventInfo(oldest.event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
      if (status > CL_COMPLETE) return std::nullopt;
      std::string error = errorOf(status);
      clReleaseEvent(oldest.event);
      commands.pop_front();
      if (oldest.isMarked || !error.empty()) return error;
    }
  }

  /// A GPU's driver may take milliseconds to call back. Polling a CPU would take a core from its kernels.
  bool notifyAtMark(Stream stream, const std::function<void()>& notify) override {
    if (!isCpu_) return false;
    Command& oldest = queueOf(stream).commands.front();
    const auto callBack = [](cl_event, cl_int, void* given) {
      (*static_cast<std::function<void()>*>(given))();
    };
    oldest.notifies =
        oldest.notifies || clSetEventCallback(oldest.event, CL_COMPLETE, callBack,
                                              const_cast<std::function<void()>*>(&notify)) == CL_SUCCESS;
    return oldest.notifies;
  }

  uintptr_t allocate(Index bytes) override {
    cl_mem buffer = clCreateBuffer(context_, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
    if (buffer == nullptr) return 0;
    // A device finds out only at a buffer's first use that it has no room.
    const char any = 0;
    cl_event event = nullptr;
    cl_int status = clEnqueueWriteBuffer(queueOf(Stream::Housekeeping).handle, buffer, CL_FALSE, 0, 1, &any,
                                         0, nullptr, &event);
    if (status == CL_SUCCESS) status = clWaitForEvents(1, &event);
    const bool fits = status == CL_SUCCESS;
    if (event != nullptr) clReleaseEvent(event);
    if (!fits) clReleaseMemObject(buffer);
    return fits ? std::bit_cast<uintptr_t>(buffer) : 0;
  }
  /// OpenCL has no call for it, but a kernel can tell.
  uintptr_t addressOf(uintptr_t buffer) override {
    if (locator_ == nullptr) {
      const char* source =
          "__kernel void locate(__global char* buffer, __global ulong* to) { *to = (ulong)buffer; }";
      locator_ = clCreateKernel(compile(source, "").handle, "locate", nullptr);
      located_ = allocate(sizeof(cl_ulong));
    }
    cl_command_queue queue = queueOf(Stream::Housekeeping).handle;
    const size_t one = 1;
    cl_ulong address = 0;
    if (clSetKernelArg(locator_, 0, sizeof buffer, &buffer) != CL_SUCCESS ||
        clSetKernelArg(locator_, 1, sizeof located_, &located_) != CL_SUCCESS ||
        clEnqueueNDRangeKernel(queue, locator_, 1, nullptr, &one, &one, 0, nullptr, nullptr) != CL_SUCCESS ||
        clEnqueueReadBuffer(queue, std::bit_cast<cl_mem>(located_), CL_TRUE, 0, sizeof address, &address, 0,
                            nullptr, nullptr) != CL_SUCCESS)
      return 0;
    return address;
  }
  void free(uintptr_t buffer, Index /*bytes*/) override { clReleaseMemObject(std::bit_cast<cl_mem>(buffer)); }

  void* allocatePinned(Index bytes) override {
    cl_mem buffer = clCreateBuffer(context_, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, nullptr);
    return buffer == nullptr
               ? nullptr
               : clEnqueueMapBuffer(queueOf(Stream::Housekeeping).handle, buffer, CL_TRUE,
                                    CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr, nullptr);
  }

  ThreadGrid residentGrid(const xmp_rt_kernel& kernel) override {
    constexpr Index kGroupsOfGpuUnit = 8;
    std::array<size_t, 3> threads{};
    clGetKernelWorkGroupInfo(kernels_.at(&kernel), id_, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof threads,
                             threads.data(), nullptr);
    if (kernel.task_words == 0) threads[0] = kernel.group_threads;
    const Index units = deviceInfo<cl_uint>(id_, CL_DEVICE_MAX_COMPUTE_UNITS);
    return {{static_cast<Index>(threads[0]), 1}, {units * (isCpu(id_) ? 1 : kGroupsOfGpuUnit), 1}};
  }

  void* allocateMapped(Index bytes) override {
    return clSVMAlloc(context_, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, bytes,
                      0);
  }

 private:
  struct Command {
    cl_event event = nullptr;
    bool isMarked = false, notifies = false;
  };
  struct Queue {
    cl_command_queue handle = nullptr;
    std::deque<Command> commands;
  };
  struct Program {
    cl_program handle = nullptr;
    std::string error;
  };

  Program compile(const char* source, const std::string& definitions) const {
    const bool roundsCorrectly = (deviceInfo<cl_device_fp_config>(id_, CL_DEVICE_SINGLE_FP_CONFIG) &
                                  CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    std::string options = roundsCorrectly ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    // PoCL 3.1 miscounts its references, and aborts, when two of its devices run one binary at once.
    if (isCpu(id_)) options += fmt::format(" -DXMP_DEVICE={}", number_);
    if (mapsHost(id_)) options += " -DXMP_MAPS_HOST";
    // The version reads "OpenCL 2.1 ..." or the like. Before 2.0, the language has no fence among groups.
    const char version = deviceInfo<std::array<char, 1024>>(id_, CL_DEVICE_VERSION)[sizeof "OpenCL"];
    if (mapsHost(id_) || (version >= '2' && !isCpu(id_))) options += fmt::format(" -cl-std=CL{}.0", version);
    options += definitions;
    cl_program program = clCreateProgramWithSource(context_, 1, &source, nullptr, nullptr);
    if (clBuildProgram(program, 1, &id_, options.c_str(), nullptr, nullptr) == CL_SUCCESS)
      return {program, ""};
    size_t length = 0;
    clGetProgramBuildInfo(program, id_, CL_PROGRAM_BUILD_LOG, 0, nullptr, &length);
    std::vector<char> log(length + 1);
    clGetProgramBuildInfo(program, id_, CL_PROGRAM_BUILD_LOG, length, log.data(), nullptr);
    clReleaseProgram(program);
    return {nullptr, fmt::format("its kernel did not build: {}", log.data())};
  }

  Queue& queueOf(Stream stream) { return queues_[static_cast<int>(stream)]; }

  cl_command_queue makeQueue() const {
    cl_command_queue queue = clCreateCommandQueue(context_, id_, 0, nullptr);
    if (queue == nullptr) fail(nullptr, "the device opencl:{} has no command queue to give", number_);
    return queue;
  }

  /// `give` enqueues one command, with its event.
  template <class Give>
  std::string enqueue(Stream stream, const Give& give) {
    Queue& queue = queueOf(stream);
    cl_event event = nullptr;
    const cl_int status = give(queue.handle, &event);
    if (status == CL_SUCCESS) queue.commands.push_back({event});
    return errorOf(status);
  }

  static std::string errorOf(cl_int status) {
    return status == CL_SUCCESS ? "" : starpu_opencl_error_string(status);
  }

  int number_;
  cl_device_id id_ = nullptr;
  cl_context context_ = nullptr;
  bool isCpu_ = false;
  std::array<Queue, kStreams> queues_;
  cl_kernel locator_ = nullptr;
  uintptr_t located_ = 0;
  std::map<const char*, Program> programs_;
  std::map<const xmp_rt_kernel*, cl_kernel> kernels_;
};

/// StarPU gives each device a context of its own, and a shared buffer belongs to one context.
HostMapping mappingOf(cl_device_id id) {
  if (!mapsHost(id)) return HostMapping::None;
  const auto sharing = deviceInfo<cl_device_svm_capabilities>(id, CL_DEVICE_SVM_CAPABILITIES);
  return isCpu(id) || (sharing & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0 ? HostMapping::Any : HostMapping::Own;
}

std::string pciAddressOf(cl_device_id id) {
  const auto [domain, bus, device, function] =
      deviceInfo<cl_device_pci_bus_info_khr>(id, CL_DEVICE_PCI_BUS_INFO_KHR);
  return bus == 0 ? "" : fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device, function);
}

Device describe(cl_device_id id, int index) {
  constexpr double kOpenClCoreSpeed = 0.25;  // A driver for the CPU is slower on a core than our own kernels.
  constexpr cl_uint kNvidia = 0x10de;
  return {{DeviceKind::OpenCl, index},
          deviceInfo<std::array<char, 1024>>(id, CL_DEVICE_NAME).data(),
          isCpu(id),
          deviceInfo<cl_uint>(id, CL_DEVICE_VENDOR_ID) == kNvidia,
          static_cast<Index>(deviceInfo<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE)),
          static_cast<Index>(deviceInfo<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
          isCpu(id) ? kOpenClCoreSpeed * deviceInfo<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS) : kGpuSpeed,
          mappingOf(id),
          mapsHost(id),
          [index] { return std::make_unique<OpenClDriver>(index); },
          id,
          pciAddressOf(id)};
}

}  // namespace

/// Walks the platforms in StarPU's order.
void addOpenClDevices(std::vector<Device>& devices) {
  std::array<cl_platform_id, 4> platforms{};
  cl_uint platformCount = 0;
  if (clGetPlatformIDs(platforms.size(), platforms.data(), &platformCount) != CL_SUCCESS) return;
  int index = 0;
  for (size_t platform = 0; platform < std::min<size_t>(platformCount, platforms.size()); ++platform) {
    std::array<cl_device_id, STARPU_MAXOPENCLDEVS> ids{};
    clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR,
                   ids.size(), ids.data(), nullptr);
    for (cl_device_id id : ids)
      if (id != nullptr && index < STARPU_MAXOPENCLDEVS) devices.push_back(describe(id, index++));
  }
}

}  // namespace xmp
