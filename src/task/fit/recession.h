/* Finds the face that the given cells lie on, as task/fit/boundary.h does, but without forming the
 * Hessian: its weights are a direction of recession of the dual, along which the potentials run
 * off.
 */
#ifndef MG_TASK_FIT_RECESSION_H
#define MG_TASK_FIT_RECESSION_H

#include "task/fit/chain.h"

/* As mg_find_face(). `point` has been fitted far enough to leave next to no mass off the face. It
 * takes memory linear in the cells, and about as many oracle calls as a few fits. */
margent_error mg_find_recession(const mg_dual *dual, const mg_point *point, const mg_chain *chain,
                                double **face);

#endif
