/** @file
 * All of cudl.
 */
#ifndef CUDL_H
#define CUDL_H

#include <cudl/diagnosis.h>
#include <cudl/loader.h>
#include <cudl/log.h>
#include <cudl/status.h>
#include <cudl/table.h>
#include <cudl/types.h>

#endif
