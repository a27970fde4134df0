// Package engine decides what to do next for one environment.
//
// [Decide] and [Teardown] are pure. They see nodes, never Flux types, and rely
// on their caller for two things:
//
//   - A decision's inventory is stored before any of its steps is carried out.
//     A step stays due in the inventory until its driver has accepted it, so a
//     crash at any point only repeats a step.
//   - An observation names the receipt that it is known to follow. One that
//     follows an older write is ignored, so what was true of an earlier spec,
//     even an equal one, never counts for the present one.
package engine
