#include "api/dispatch.h"

#include "runtime/base/opencl.h"
// Needs the version macros above.
#include <CL/cl_icd.h>

#include <cstddef>
#include <tuple>

#include "api/extensions.h"
#include "api/platform.h"

namespace heddle::api {
namespace {

/// Fills the slot of an extension that Heddle lacks. The loader calls these without asking.
template <class Result, class... Parameters>
void leave_out(Result(CL_API_CALL*& slot)(Parameters...)) {
  slot = [](Parameters... arguments) -> Result {
    const cl_int code = api_call("an interoperability call", [](Call&) {
      throw Error(CL_INVALID_OPERATION, "Heddle does not have this extension");
    });
    if constexpr (std::is_pointer_v<Result>) {
      if (cl_int* errcode_ret = std::get<sizeof...(arguments) - 1>(std::tuple(arguments...))) *errcode_ret = code;
      return nullptr;
    } else {
      (static_cast<void>(arguments), ...);
      return code;
    }
  };
}

void add_core(cl_icd_dispatch& table) {
  table.clGetPlatformIDs = clGetPlatformIDs;
  table.clGetPlatformInfo = clGetPlatformInfo;
  table.clGetDeviceIDs = clGetDeviceIDs;
  table.clGetDeviceInfo = clGetDeviceInfo;
  table.clCreateContext = clCreateContext;
  table.clCreateContextFromType = clCreateContextFromType;
  table.clRetainContext = clRetainContext;
  table.clReleaseContext = clReleaseContext;
  table.clGetContextInfo = clGetContextInfo;
  table.clCreateCommandQueue = clCreateCommandQueue;
  table.clRetainCommandQueue = clRetainCommandQueue;
  table.clReleaseCommandQueue = clReleaseCommandQueue;
  table.clGetCommandQueueInfo = clGetCommandQueueInfo;
  table.clSetCommandQueueProperty = clSetCommandQueueProperty;
  table.clCreateBuffer = clCreateBuffer;
  table.clCreateImage2D = clCreateImage2D;
  table.clCreateImage3D = clCreateImage3D;
  table.clRetainMemObject = clRetainMemObject;
  table.clReleaseMemObject = clReleaseMemObject;
  table.clGetSupportedImageFormats = clGetSupportedImageFormats;
  table.clGetMemObjectInfo = clGetMemObjectInfo;
  table.clGetImageInfo = clGetImageInfo;
  table.clCreateSampler = clCreateSampler;
  table.clRetainSampler = clRetainSampler;
  table.clReleaseSampler = clReleaseSampler;
  table.clGetSamplerInfo = clGetSamplerInfo;
  table.clCreateProgramWithSource = clCreateProgramWithSource;
  table.clCreateProgramWithBinary = clCreateProgramWithBinary;
  table.clRetainProgram = clRetainProgram;
  table.clReleaseProgram = clReleaseProgram;
  table.clBuildProgram = clBuildProgram;
  table.clUnloadCompiler = clUnloadCompiler;
  table.clGetProgramInfo = clGetProgramInfo;
  table.clGetProgramBuildInfo = clGetProgramBuildInfo;
  table.clCreateKernel = clCreateKernel;
  table.clCreateKernelsInProgram = clCreateKernelsInProgram;
  table.clRetainKernel = clRetainKernel;
  table.clReleaseKernel = clReleaseKernel;
  table.clSetKernelArg = clSetKernelArg;
  table.clGetKernelInfo = clGetKernelInfo;
  table.clGetKernelWorkGroupInfo = clGetKernelWorkGroupInfo;
  table.clWaitForEvents = clWaitForEvents;
  table.clGetEventInfo = clGetEventInfo;
  table.clRetainEvent = clRetainEvent;
  table.clReleaseEvent = clReleaseEvent;
  table.clGetEventProfilingInfo = clGetEventProfilingInfo;
  table.clFlush = clFlush;
  table.clFinish = clFinish;
  table.clEnqueueReadBuffer = clEnqueueReadBuffer;
  table.clEnqueueWriteBuffer = clEnqueueWriteBuffer;
  table.clEnqueueCopyBuffer = clEnqueueCopyBuffer;
  table.clEnqueueReadImage = clEnqueueReadImage;
  table.clEnqueueWriteImage = clEnqueueWriteImage;
  table.clEnqueueCopyImage = clEnqueueCopyImage;
  table.clEnqueueCopyImageToBuffer = clEnqueueCopyImageToBuffer;
  table.clEnqueueCopyBufferToImage = clEnqueueCopyBufferToImage;
  table.clEnqueueMapBuffer = clEnqueueMapBuffer;
  table.clEnqueueMapImage = clEnqueueMapImage;
  table.clEnqueueUnmapMemObject = clEnqueueUnmapMemObject;
  table.clEnqueueNDRangeKernel = clEnqueueNDRangeKernel;
  table.clEnqueueTask = clEnqueueTask;
  table.clEnqueueNativeKernel = clEnqueueNativeKernel;
  table.clEnqueueMarker = clEnqueueMarker;
  table.clEnqueueWaitForEvents = clEnqueueWaitForEvents;
  table.clEnqueueBarrier = clEnqueueBarrier;
  table.clGetExtensionFunctionAddress = clGetExtensionFunctionAddress;
  table.clSetEventCallback = clSetEventCallback;
  table.clCreateSubBuffer = clCreateSubBuffer;
  table.clSetMemObjectDestructorCallback = clSetMemObjectDestructorCallback;
  table.clCreateUserEvent = clCreateUserEvent;
  table.clSetUserEventStatus = clSetUserEventStatus;
  table.clEnqueueReadBufferRect = clEnqueueReadBufferRect;
  table.clEnqueueWriteBufferRect = clEnqueueWriteBufferRect;
  table.clEnqueueCopyBufferRect = clEnqueueCopyBufferRect;
  table.clCreateSubDevices = clCreateSubDevices;
  table.clRetainDevice = clRetainDevice;
  table.clReleaseDevice = clReleaseDevice;
  table.clCreateImage = clCreateImage;
  table.clCreateProgramWithBuiltInKernels = clCreateProgramWithBuiltInKernels;
  table.clCompileProgram = clCompileProgram;
  table.clLinkProgram = clLinkProgram;
  table.clUnloadPlatformCompiler = clUnloadPlatformCompiler;
  table.clGetKernelArgInfo = clGetKernelArgInfo;
  table.clEnqueueFillBuffer = clEnqueueFillBuffer;
  table.clEnqueueFillImage = clEnqueueFillImage;
  table.clEnqueueMigrateMemObjects = clEnqueueMigrateMemObjects;
  table.clEnqueueMarkerWithWaitList = clEnqueueMarkerWithWaitList;
  table.clEnqueueBarrierWithWaitList = clEnqueueBarrierWithWaitList;
  table.clGetExtensionFunctionAddressForPlatform = clGetExtensionFunctionAddressForPlatform;
  table.clCreateCommandQueueWithProperties = clCreateCommandQueueWithProperties;
  table.clCreatePipe = clCreatePipe;
  table.clGetPipeInfo = clGetPipeInfo;
  table.clSVMAlloc = clSVMAlloc;
  table.clSVMFree = clSVMFree;
  table.clEnqueueSVMFree = clEnqueueSVMFree;
  table.clEnqueueSVMMemcpy = clEnqueueSVMMemcpy;
  table.clEnqueueSVMMemFill = clEnqueueSVMMemFill;
  table.clEnqueueSVMMap = clEnqueueSVMMap;
  table.clEnqueueSVMUnmap = clEnqueueSVMUnmap;
  table.clCreateSamplerWithProperties = clCreateSamplerWithProperties;
  table.clSetKernelArgSVMPointer = clSetKernelArgSVMPointer;
  table.clSetKernelExecInfo = clSetKernelExecInfo;
  table.clCloneKernel = clCloneKernel;
  table.clCreateProgramWithIL = clCreateProgramWithIL;
  table.clEnqueueSVMMigrateMem = clEnqueueSVMMigrateMem;
  table.clGetDeviceAndHostTimer = clGetDeviceAndHostTimer;
  table.clGetHostTimer = clGetHostTimer;
  table.clGetKernelSubGroupInfo = clGetKernelSubGroupInfo;
  table.clSetDefaultDeviceCommandQueue = clSetDefaultDeviceCommandQueue;
  table.clSetProgramReleaseCallback = clSetProgramReleaseCallback;
  table.clSetProgramSpecializationConstant = clSetProgramSpecializationConstant;
  table.clCreateBufferWithProperties = clCreateBufferWithProperties;
  table.clCreateImageWithProperties = clCreateImageWithProperties;
  table.clSetContextDestructorCallback = clSetContextDestructorCallback;
}

void add_extensions(cl_icd_dispatch& table) {
  table.clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo;
  table.clCreateFromGLBuffer = clCreateFromGLBuffer;
  table.clCreateFromGLTexture2D = clCreateFromGLTexture2D;
  table.clCreateFromGLTexture3D = clCreateFromGLTexture3D;
  table.clCreateFromGLRenderbuffer = clCreateFromGLRenderbuffer;
  table.clGetGLObjectInfo = clGetGLObjectInfo;
  table.clGetGLTextureInfo = clGetGLTextureInfo;
  table.clEnqueueAcquireGLObjects = clEnqueueAcquireGLObjects;
  table.clEnqueueReleaseGLObjects = clEnqueueReleaseGLObjects;
  table.clGetGLContextInfoKHR = clGetGLContextInfoKHR;
  table.clCreateEventFromGLsyncKHR = clCreateEventFromGLsyncKHR;
  table.clCreateFromGLTexture = clCreateFromGLTexture;
  table.clCreateFromEGLImageKHR = clCreateFromEGLImageKHR;
  table.clEnqueueAcquireEGLObjectsKHR = clEnqueueAcquireEGLObjectsKHR;
  table.clEnqueueReleaseEGLObjectsKHR = clEnqueueReleaseEGLObjectsKHR;
  leave_out(table.clCreateSubDevicesEXT);
  leave_out(table.clRetainDeviceEXT);
  leave_out(table.clReleaseDeviceEXT);
  leave_out(table.clCreateEventFromEGLSyncKHR);
}

void* find_function(std::string_view name) {
  const ExtensionFunction promoted[] = {
      extension_function("clIcdGetPlatformIDsKHR", clIcdGetPlatformIDsKHR),
      extension_function("clGetPlatformInfo", clGetPlatformInfo),
      extension_function("clCreateCommandQueueWithPropertiesKHR", clCreateCommandQueueWithProperties),
      extension_function("clCreateProgramWithILKHR", clCreateProgramWithIL),
      extension_function("clGetKernelSubGroupInfoKHR", clGetKernelSubGroupInfo),
      extension_function("clGetKernelSuggestedLocalWorkSizeKHR", clGetKernelSuggestedLocalWorkSizeKHR),
      extension_function("clGetKernelSuggestedLocalWorkSize", clGetKernelSuggestedLocalWorkSizeKHR)};
  const ExtensionFunction sharing[] = {
      extension_function("clCreateFromGLBuffer", clCreateFromGLBuffer),
      extension_function("clCreateFromGLTexture2D", clCreateFromGLTexture2D),
      extension_function("clCreateFromGLTexture3D", clCreateFromGLTexture3D),
      extension_function("clCreateFromGLRenderbuffer", clCreateFromGLRenderbuffer),
      extension_function("clGetGLObjectInfo", clGetGLObjectInfo),
      extension_function("clGetGLTextureInfo", clGetGLTextureInfo),
      extension_function("clEnqueueAcquireGLObjects", clEnqueueAcquireGLObjects),
      extension_function("clEnqueueReleaseGLObjects", clEnqueueReleaseGLObjects),
      extension_function("clGetGLContextInfoKHR", clGetGLContextInfoKHR),
      extension_function("clCreateEventFromGLsyncKHR", clCreateEventFromGLsyncKHR),
      extension_function("clCreateFromGLTexture", clCreateFromGLTexture),
      extension_function("clCreateFromEGLImageKHR", clCreateFromEGLImageKHR),
      extension_function("clEnqueueAcquireEGLObjectsKHR", clEnqueueAcquireEGLObjectsKHR),
      extension_function("clEnqueueReleaseEGLObjectsKHR", clEnqueueReleaseEGLObjectsKHR)};
  for (const auto& functions :
       {std::span<const ExtensionFunction>(promoted), std::span<const ExtensionFunction>(sharing),
        command_buffer_functions(), unified_memory_functions(), host_variable_functions()})
    for (const ExtensionFunction& function : functions)
      if (function.name == name) return function.address;
  return nullptr;
}

}  // namespace

const void* build_dispatch_table() {
  static struct {
    cl_icd_dispatch known;
    void* room_for_3_1;
  } table;
  add_core(table.known);
  add_extensions(table.known);
  // OpenCL 3.1 appends one slot, which older headers do not name.
  const auto suggest = &clGetKernelSuggestedLocalWorkSizeKHR;
  const size_t offset = offsetof(cl_icd_dispatch, clSetContextDestructorCallback) + sizeof(void*);
  std::memcpy(reinterpret_cast<char*>(&table) + offset, static_cast<const void*>(&suggest), sizeof suggest);
  return &table;
}

}  // namespace heddle::api

[[gnu::visibility("default")]] void* CL_API_CALL clGetExtensionFunctionAddress(const char* name) {
  return name ? heddle::api::find_function(name) : nullptr;
}

void* CL_API_CALL clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char* name) {
  return heddle::api::try_unwrap<heddle::api::Platform>(platform) ? clGetExtensionFunctionAddress(name) : nullptr;
}
