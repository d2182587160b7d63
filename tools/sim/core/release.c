/* Compiled once for each release. */
#include "rows.h"

const int sim_release = SIM_RELEASE;
