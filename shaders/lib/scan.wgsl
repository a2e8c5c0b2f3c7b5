// What the innovation scan's kernels share. They work on unit residuals, a column for each.

// The rows in a block.
const BLOCK = 16u;
// Within a block, a residual counts as at most this many deviations, so that one spike cannot fill a long window.
const CLIP = 4.0;
// Beyond this it alarms by itself and is left out of blocks, so that a wild reading is forgotten at once.
const WILD = 100.0;

// The rows of `scales`: the variance of a scaled sum of four residuals, the heaviness of their tails, and then a
// discount for each kind of test.
const SLOW = 0u;
const BURST = 1u;
const DISCOUNTS = 2u;

// The parts of `evidence`: the best test within one block, the best of all, and the log likelihood ratios that what
// the long windows found is still going on, and that it has ended.
const NEAR = 0u;
const FAR = 1u;
const GOING = 2u;
const ENDED = 3u;
