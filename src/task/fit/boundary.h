/* Finds the face of the marginal polytope that the given cells lie on.
 *
 * On the boundary the potentials run off to infinity, and the model ends with no variance in that
 * direction. So the part of the potentials that lies in the Hessian's null space is constant on the
 * face and lower off it. */
#ifndef MG_TASK_FIT_BOUNDARY_H
#define MG_TASK_FIT_BOUNDARY_H

#include "task/fit/hessian.h"

/* `point` has been fitted as far as rounding allows, and the Hessian is its own. If some
 * assignments are forced to 0 beyond the stated zeros, sets *face, which the caller frees, to
 * weights of at most 1 in size whose maximum the given cells reach. The oracle must have
 * `maximise`. */
margent_error mg_find_face(const mg_dual *dual, const mg_point *point, mg_hessian *hessian,
                           double **face);

#endif
