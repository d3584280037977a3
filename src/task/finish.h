/* The last step of a task, once its tables are known to be consistent or have been repaired. */
#ifndef MG_TASK_FINISH_H
#define MG_TASK_FINISH_H

#include "task/inquiry.h"
#include "task/result.h"

/* Makes what the task asks for from the inquiry's witness: weights, a small support, a population
 * or bounds. It checks that too, and so may change the inquiry's verdict. */
margent_error mg_finish(mg_inquiry *inquiry, margent_result *result);

#endif
