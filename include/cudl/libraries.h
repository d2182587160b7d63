/** @file
 * Raw calls of NVML and NVRTC, by name.
 *
 * Most programs call those libraries through cudl-sdk's <nvml.h> and <nvrtc.h>, whose functions are
 * built on these two. Each library is loaded at its first use, and stays loaded. Both calls are
 * thread-safe, and set `*address` to NULL when they fail.
 */
#ifndef CUDL_LIBRARIES_H
#define CUDL_LIBRARIES_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/**
 * Get the address of the NVML call with exactly this exported name, such as "nvmlInit_v2".
 *
 * The call is bridged if NVML has only an older version of it, and obeys CUDL_MAX_CUDA and
 * CUDL_TRACE. Fails with CUDL_ERROR_NO_DRIVER if there is no NVML, CUDL_ERROR_NOT_SUPPORTED if NVML
 * is too old for the call, and CUDL_ERROR_NOT_FOUND for an unknown name. "nvmlErrorString" is
 * always found. This does not load the CUDA driver.
 */
CUDL_API cudl_status cudl_nvml_get_address(const char *symbol, void **address);

/**
 * Get the address of the NVRTC call with this name, such as "nvrtcCompileProgram".
 *
 * The NVRTC is the one that cudl_toolkit_find() picks for the driver, or for no driver if there is
 * none. One whose PTX the driver takes as it is comes first. Fails like cudl_toolkit_find(), or
 * with CUDL_ERROR_NOT_SUPPORTED if that NVRTC lacks the call.
 */
CUDL_API cudl_status cudl_nvrtc_get_address(const char *symbol, void **address);

CUDL_END_DECLS

#endif
