/* The whole public API. docs/c-api.md is the guide to it. */
#ifndef MARGENT_MARGENT_H
#define MARGENT_MARGENT_H

#include "margent/batch.h"
#include "margent/context.h"
#include "margent/frame.h"
#include "margent/infer.h"
#include "margent/ising.h"
#include "margent/keywords.h"
#include "margent/model.h"
#include "margent/options.h"
#include "margent/oracle.h"
#include "margent/problem.h"
#include "margent/result.h"
#include "margent/solve.h"
#include "margent/workspace.h"

#endif
