// Package engine decides what to do next for one environment. [Decide] moves a revision on, and [Teardown] a deletion.
// Both are pure, and see nodes, never Flux's types.
//
// The terms:
//
//   - A [Node] is one thing to deliver, such as a HelmRelease or a Secret. A [Plan] is the nodes that a revision wants.
//     To release a node is to write it at the plan's spec.
//   - A [Stage] orders nodes beyond their edges: access, preconditions, logins, sources, releases.
//   - An [Entry] is a node that may exist outside, with the write that is pending for it. The [Inventory] has all entries.
//   - A [Receipt] is a driver's proof that it accepted a write.
//   - An [Observation] is what a driver sees of an entry, and its [Status] says how that is doing.
//     A [Condition] is a status with a message and, where the cause is known, a [Problem].
//   - [Progress] is what one revision remembers of one node. The revision's verdict is Ready, Failed or TimedOut.
//
// The engine relies on its caller for two things:
//
//   - A decision's inventory is stored before any of its writes is carried out. A write stays pending
//     until its driver has accepted it, so a crash at any point only repeats a write.
//   - An observation names the receipt that it is known to follow. One that follows an older write is ignored,
//     so what was true of an earlier spec, even an equal one, never counts for the present one.
package engine
