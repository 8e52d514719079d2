#include <fmt/core.h>

#include <map>

#include "backend/discovery.h"
#include "backend/opencl_info.h"
#include "backend/remote/session.h"

namespace xmp {
namespace {

class OpenClDriver : public Driver {
 public:
  explicit OpenClDriver(int device) : number_(device) {
    starpu_opencl_get_device(device, &id_);
    starpu_opencl_get_context(device, &context_);
    starpu_opencl_get_current_queue(&queue_);
  }
  OpenClDriver(int device, Session& remote)
      : number_(device),
        id_(remote.device()),
        context_(remote.context()),
        queue_(remote.queue()),
        remote_(&remote) {}

  std::string build(const xmp_rt_kernel& kernel) override {
    if (*kernel.opencl == 0) return "it was compiled without OpenCL";
    if (!programs_.contains(kernel.opencl)) programs_[kernel.opencl] = compile(kernel.opencl, "");
    Program program = programs_[kernel.opencl];
    // The fault may lie in another of the file's kernels.
    if (program.handle == nullptr)
      program = compile(kernel.opencl, fmt::format(" -DXMP_ALONE -DXMP_WITH_{}", kernel.name));
    if (remote_ != nullptr) remote_->requireConnected();
    if (program.handle == nullptr) return program.error;
    cl_kernel handle = kernels_[&kernel] = clCreateKernel(program.handle, kernel.name, nullptr);
    size_t mostThreads = 0;
    clGetKernelWorkGroupInfo(handle, id_, CL_KERNEL_WORK_GROUP_SIZE, sizeof mostThreads, &mostThreads,
                             nullptr);
    return kernel.task_words != 0 || mostThreads >= static_cast<size_t>(kernel.group_threads)
               ? ""
               : fmt::format("the device cannot run its kernel in groups of {}", kernel.group_threads);
  }

  std::string run(const KernelCall& call) override {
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
    cl_event event = nullptr;
    if (status == CL_SUCCESS)
      status = clEnqueueNDRangeKernel(queue_, kernel, local.size(), nullptr, global.data(), local.data(), 0,
                                      nullptr, remote_ != nullptr ? &event : nullptr);
    if (remote_ != nullptr) return remote_->await(status, event);
    return status == CL_SUCCESS && call.isFollowed ? "" : finish(status);
  }

  std::string copy(std::span<const BlockCopy> blocks) override {
    const auto triple = [](Index x, Index y, Index z) {
      return std::array{static_cast<size_t>(x), static_cast<size_t>(y), static_cast<size_t>(z)};
    };
    cl_int status = CL_SUCCESS;
    for (const auto& [from, to, source, target] : blocks)
      if (status == CL_SUCCESS)
        status = clEnqueueCopyBufferRect(
            queue_, std::bit_cast<cl_mem>(from), std::bit_cast<cl_mem>(to), triple(source.begin, 0, 0).data(),
            triple(target.begin, 0, 0).data(), triple(source.width, source.rows, source.planes).data(),
            source.rowPitch, source.planePitch, target.rowPitch, target.planePitch, 0, nullptr, nullptr);
    return finish(status);
  }

  ThreadGrid residentGrid(const xmp_rt_kernel& kernel) override {
    constexpr Index kGroupsOfGpuUnit = 8;
    std::array<size_t, 3> threads{};
    clGetKernelWorkGroupInfo(kernels_.at(&kernel), id_, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof threads,
                             threads.data(), nullptr);
    // PoCL's remote driver does not tell what steal/dialects.h has chosen.
    if (remote_ != nullptr) threads[0] = isCpu(id_) ? 1 : 32;
    if (kernel.task_words == 0) threads[0] = kernel.group_threads;
    const Index units = deviceInfo<cl_uint>(id_, CL_DEVICE_MAX_COMPUTE_UNITS);
    return {{static_cast<Index>(threads[0]), 1}, {units * (isCpu(id_) ? 1 : kGroupsOfGpuUnit), 1}};
  }

  void* allocateMapped(Index bytes) override {
    return clSVMAlloc(context_, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, bytes,
                      0);
  }

  bool reach(int /*device*/) override { return false; }

 private:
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

  std::string finish(cl_int status) const {
    if (status == CL_SUCCESS) status = clFinish(queue_);
    if (remote_ != nullptr) remote_->requireConnected();
    return status == CL_SUCCESS ? "" : starpu_opencl_error_string(status);
  }

  int number_;
  cl_device_id id_ = nullptr;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  Session* remote_ = nullptr;
  std::map<const char*, Program> programs_;
  std::map<const xmp_rt_kernel*, cl_kernel> kernels_;
};

/// StarPU gives each device a context of its own, and a shared buffer belongs to one context.
HostMapping mappingOf(cl_device_id id) {
  if (!mapsHost(id)) return HostMapping::None;
  const auto sharing = deviceInfo<cl_device_svm_capabilities>(id, CL_DEVICE_SVM_CAPABILITIES);
  return isCpu(id) || (sharing & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0 ? HostMapping::Any : HostMapping::Own;
}

Device describe(cl_device_id id, int index) {
  constexpr double kOpenClCoreSpeed = 0.25;  // A driver for the CPU is slower on a core than our own kernels.
  constexpr cl_uint kNvidia = 0x10de;
  return {{DeviceKind::OpenCl, index},
          deviceInfo<std::array<char, 1024>>(id, CL_DEVICE_NAME).data(),
          isCpu(id),
          deviceInfo<cl_uint>(id, CL_DEVICE_VENDOR_ID) == kNvidia,
          static_cast<Index>(deviceInfo<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
          isCpu(id) ? kOpenClCoreSpeed * deviceInfo<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS) : kGpuSpeed,
          mappingOf(id),
          mapsHost(id),
          [index] { return std::make_unique<OpenClDriver>(index); }};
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

std::vector<Device> connectRemoteDevices(std::span<const RemoteDevice> named, int index) {
  std::vector<Device> devices;
  for (const std::shared_ptr<Session>& session : Session::open(named)) {
    Device device = describe(session->device(), index);
    device.name += " at " + named[devices.size()].address();
    device.mapping = HostMapping::None;
    device.makeDriver = [number = index++, session] {
      return std::make_unique<OpenClDriver>(number, *session);
    };
    device.memory = session;
    device.isRemote = true;
    devices.push_back(std::move(device));
  }
  return devices;
}

}  // namespace xmp
