/* What a change to a cell costs: the norm, held cells, and the rule that shares out ties. */
#ifndef MG_TASK_REPAIR_SLOPES_H
#define MG_TASK_REPAIR_SLOPES_H

#include "task/repair/bracket.h"

/* Penalties whose minimum is the closest repair in the bracket's norm, once `steepness` is high
 * enough. That is the slope of a held cell, and no cell that stays is much steeper. The cell with
 * the largest sigma has a slope or a curvature of 1. False if a higher one would change nothing. */
bool mg_penalise_distance(mg_bracket *bracket, double steepness);

/* A steepness that is nearly always enough. */
double mg_ample_steepness(const mg_bracket *bracket);

/* The steepest slope among the witness's large changes, which is the least that can be enough. */
double mg_paid_steepness(const mg_bracket *bracket);
/* What any witness with its largest error pays. */
double mg_least_steepness(const mg_bracket *bracket);

/* Any steepness above this has the same closest l1 repairs, as the bracket's certificate shows. */
double mg_proved_steepness(const mg_bracket *bracket);

/* The witness's changes as shares of their cells, averaged over the distance; at most 1. */
double mg_relative_change(const mg_bracket *bracket);

/* Adds `strength` times the sum of change^2 / (sigma cell) to l1 penalties, which must be fresh
 * from mg_penalise_distance(). Below some strength the minimum is exactly that of this sum among
 * the closest repairs (Mangasarian and Meyer, "Nonlinear perturbation of linear programs", 1979).
 * The bracket's distance must be known. */
void mg_penalise_unevenness(mg_bracket *bracket, double strength);

#endif
